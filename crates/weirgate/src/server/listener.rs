//! Accepts connections, times out slow clients, and drains on request.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_io_timeout::TimeoutWriter;

use crate::app::App;

const BACKLOG_CONNECTIONS: u32 = 4_096;
const BUFFER_BYTES: usize = 64 << 10;
const ACCEPT_FAILURE_PAUSE: Duration = Duration::from_millis(100);
const LINGER: Duration = Duration::from_secs(2);

pub async fn bind(address: &str) -> std::io::Result<TcpListener> {
    let address = tokio::net::lookup_host(address)
        .await?
        .next()
        .ok_or(std::io::ErrorKind::AddrNotAvailable)?;
    let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG_CONNECTIONS)
}

/// Serves until `stop`, lets running calls finish for the drain time, and then ends the rest.
pub async fn serve(listener: TcpListener, app: &Arc<App>, stop: impl Future<Output = ()>) {
    let (router, settings) = (crate::routes::router(Arc::clone(app)), &app.config.server);
    let (draining, _) = watch::channel(());
    let (mut connections, mut stop) = (JoinSet::new(), pin!(stop));
    loop {
        tokio::select! {
            () = &mut stop => break,
            Some(_) = connections.join_next() => {}
            accepted = listener.accept(), if connections.len() < settings.max_connections.get() => match accepted {
                Ok((stream, _)) => {
                    let connection = Connection { router: router.clone(), client_timeout: settings.client_timeout };
                    connections.spawn(connection.serve(stream, draining.subscribe()));
                }
                Err(error) => {
                    tracing::warn!("cannot accept a connection: {error}");
                    tokio::time::sleep(ACCEPT_FAILURE_PAUSE).await;
                }
            },
        }
    }
    tracing::info!("stopping once {} running calls have finished", app.settler.unsettled_calls());
    app.begin_draining();
    drop(listener);
    draining.send_replace(());
    let _ =
        timeout(settings.drain, async { while connections.join_next().await.is_some() {} }).await;
    connections.shutdown().await;
}

struct Connection {
    router: Router,
    client_timeout: Duration,
}

impl Connection {
    async fn serve(self, mut stream: TcpStream, mut draining: watch::Receiver<()>) {
        let _ = stream.set_nodelay(true);
        {
            let mut writer = TimeoutWriter::new(&mut stream);
            writer.set_timeout(Some(self.client_timeout));
            let connection = http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(self.client_timeout)
                .max_buf_size(BUFFER_BYTES)
                .serve_connection(
                    TokioIo::new(Box::pin(writer)),
                    TowerToHyperService::new(self.router),
                );
            let mut connection = pin!(connection);
            tokio::select! {
                _ = &mut connection => {}
                _ = draining.changed() => {
                    connection.as_mut().graceful_shutdown();
                    let _ = connection.await;
                    return;
                }
            }
        }
        // Closing with unread input resets the connection, and a client that is still sending a
        // refused body would then never see the refusal.
        let _ = stream.shutdown().await;
        let _ = timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
    }
}
