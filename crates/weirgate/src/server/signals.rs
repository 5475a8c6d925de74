//! SIGTERM and SIGHUP. Both are listened for at once, so that neither ends a server that is
//! starting.

use std::time::Duration;

use futures_util::Stream;

#[cfg(unix)]
use tokio::signal::unix::{SignalKind, signal};

/// Gives `notice` after SIGTERM. Whoever presses Ctrl-C has no balancer to wait for.
#[cfg(unix)]
pub fn stop(notice: Duration) -> std::io::Result<impl Future<Output = Duration>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => notice,
            _ = interrupt.recv() => Duration::ZERO,
        }
    })
}

#[cfg(unix)]
pub fn reloads() -> std::io::Result<impl Stream<Item = ()>> {
    let mut hangup = signal(SignalKind::hangup())?;
    Ok(futures_util::stream::poll_fn(move |context| hangup.poll_recv(context)))
}

#[cfg(not(unix))]
pub fn stop(_: Duration) -> std::io::Result<impl Future<Output = Duration>> {
    Ok(async {
        let _ = tokio::signal::ctrl_c().await;
        Duration::ZERO
    })
}

#[cfg(not(unix))]
pub fn reloads() -> std::io::Result<impl Stream<Item = ()>> {
    Ok(futures_util::stream::empty())
}
