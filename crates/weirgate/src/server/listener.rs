//! Accepts connections, times out slow clients, and drains on request.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use parking_lot::RwLock;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_io_timeout::TimeoutWriter;
use tokio_rustls::TlsAcceptor;
use tower::Service;

use crate::app::App;
use crate::http::client::Peer;

const BACKLOG_CONNECTIONS: u32 = 4_096;
const BUFFER_BYTES: usize = 64 << 10;
const ACCEPT_FAILURE_PAUSE: Duration = Duration::from_millis(100);
const LINGER: Duration = Duration::from_secs(2);

/// `None` for plain HTTP.
pub type Tls = RwLock<Option<TlsAcceptor>>;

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

/// Serves until `stop` and for the notice that it gives, lets running calls finish for the drain
/// time, and then ends the rest.
pub async fn serve(
    listener: TcpListener,
    tls: &Tls,
    app: &Arc<App>,
    stop: impl Future<Output = Duration>,
) {
    let door = Door { listener, tls, app, draining: watch::Sender::new(()) };
    let stop = async {
        let notice = stop.await;
        app.begin_draining();
        if !notice.is_zero() {
            tracing::info!("no longer ready, and taking calls for another {notice:?}");
            tokio::time::sleep(notice).await;
        }
    };
    let mut connections = door.admit_until(crate::http::router(Arc::clone(app)), stop).await;
    tracing::info!(
        "stopping once {} running calls have finished",
        app.gate.settler.unsettled_calls()
    );
    door.draining.send_replace(());
    let drained = async {
        let _ = timeout(app.config.server.drain, async {
            while connections.join_next().await.is_some() {}
        })
        .await;
    };
    // Meanwhile a load balancer can still learn that it must go elsewhere.
    drop(door.admit_until(crate::http::draining_router(Arc::clone(app)), drained).await);
    if !connections.is_empty() {
        tracing::warn!("`drain` has passed, so {} connections are ended", connections.len());
    }
    app.gate.close();
    connections.shutdown().await;
}

struct Door<'a> {
    listener: TcpListener,
    tls: &'a Tls,
    app: &'a App,
    draining: watch::Sender<()>,
}

impl Door<'_> {
    /// Returns the connections that are still open.
    async fn admit_until(&self, router: Router, stop: impl Future<Output = ()>) -> JoinSet<()> {
        let mut connections = JoinSet::new();
        let mut stop = pin!(stop);
        let settings = &self.app.config.server;
        loop {
            tokio::select! {
                () = &mut stop => return connections,
                Some(_) = connections.join_next() => {}
                accepted = self.listener.accept(),
                    if connections.len() < settings.max_connections.get() => match accepted {
                    Ok((stream, address)) => {
                        let router = router.clone();
                        let peer = Peer(address.ip());
                        let draining = self.draining.subscribe();
                        let connection = Connection {
                            router, peer, client_timeout: settings.client_timeout, draining
                        };
                        connections.spawn(connection.open(stream, self.tls.read().clone()));
                    }
                    Err(error) => {
                        tracing::warn!("cannot accept a connection: {error}");
                        tokio::time::sleep(ACCEPT_FAILURE_PAUSE).await;
                    }
                },
            }
        }
    }
}

struct Connection {
    router: Router,
    peer: Peer,
    client_timeout: Duration,
    draining: watch::Receiver<()>,
}

impl Connection {
    async fn open(self, stream: TcpStream, tls: Option<TlsAcceptor>) {
        let _ = stream.set_nodelay(true);
        let Some(tls) = tls else { return self.serve(stream).await };
        // Boxed, so that a plain connection does not carry the room for it.
        Box::pin(async {
            if let Ok(Ok(stream)) = timeout(self.client_timeout, tls.accept(stream)).await {
                self.serve(stream).await;
            }
        })
        .await;
    }

    async fn serve(mut self, mut stream: impl AsyncRead + AsyncWrite + Unpin + Send) {
        {
            let mut writer = TimeoutWriter::new(&mut stream);
            writer.set_timeout(Some(self.client_timeout));
            let service = hyper::service::service_fn(|mut request: hyper::Request<_>| {
                request.extensions_mut().insert(self.peer);
                self.router.clone().call(request)
            });
            let connection = http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(self.client_timeout)
                .max_buf_size(BUFFER_BYTES)
                .serve_connection(TokioIo::new(Box::pin(writer)), service);
            let mut connection = pin!(connection);
            tokio::select! {
                _ = &mut connection => {}
                _ = self.draining.changed() => {
                    connection.as_mut().graceful_shutdown();
                    let _ = connection.await;
                    return;
                }
            }
        }
        // Closing with unread input resets the connection, and a client that is still sending a
        // refused body would then never see the refusal.
        let linger = async {
            stream.shutdown().await?;
            tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
        };
        let _ = timeout(LINGER, linger).await;
    }
}
