//! SIGTERM and SIGHUP. Both are listened for at once, so that neither ends a server that is
//! starting.

use futures_util::Stream;

#[cfg(unix)]
use tokio::signal::unix::{SignalKind, signal};

#[cfg(unix)]
pub fn stop() -> std::io::Result<impl Future<Output = ()>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(unix)]
pub fn reloads() -> std::io::Result<impl Stream<Item = ()>> {
    let mut hangup = signal(SignalKind::hangup())?;
    Ok(futures_util::stream::poll_fn(move |context| hangup.poll_recv(context)))
}

#[cfg(not(unix))]
pub fn stop() -> std::io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}

#[cfg(not(unix))]
pub fn reloads() -> std::io::Result<impl Stream<Item = ()>> {
    Ok(futures_util::stream::empty())
}
