//! A port that hands out connections, with or without TLS.

use std::{
    collections::VecDeque,
    convert::Infallible,
    future,
    io::{self, IoSlice},
    pin::Pin,
    task::{Context, Poll},
    time::Duration,
};

use http::{Request, Response, StatusCode, header::CONTENT_TYPE};
use hyper::{body::Incoming, service::service_fn};
use hyper_util::{
    rt::{TokioExecutor, TokioIo},
    server::conn::auto,
};
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::{TcpListener, TcpStream},
    task::{AbortHandle, JoinSet},
    time,
};
use tokio_rustls::TlsAcceptor;
use tonic::{
    Status,
    body::Body,
    transport::server::{Connected, TcpConnectInfo},
};

use super::Identity;
use crate::peers::Outage;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// One more ends the oldest, so clients that stall cannot shut others out.
const MAX_HANDSHAKES: usize = 4096;
/// The usual cause is a lack of file descriptors, which trying again at once would not mend.
const ACCEPT_RETRY: Duration = Duration::from_millis(100);
const TASK: &str = "accept a connection";
/// The first byte that a TLS client sends.
const HANDSHAKE_RECORD: u8 = 22;
const ADVICE: &str = "this port speaks only TLS: connect with https:// or --tls-ca";

/// With TLS it offers HTTP/2 and HTTP/1.1, so a server that browsers or probes reach must speak both.
pub struct Listener {
    tcp: TcpListener,
    tls: Option<TlsAcceptor>,
    handshakes: JoinSet<Option<Connection>>,
    oldest_first: VecDeque<AbortHandle>,
    outage: Outage,
}

impl From<TcpListener> for Listener {
    fn from(tcp: TcpListener) -> Self {
        Self::new(tcp, None)
    }
}

impl Listener {
    pub fn new(tcp: TcpListener, identity: Option<Identity>) -> Self {
        let tls = identity.map(Identity::acceptor);
        Self {
            tcp,
            tls,
            handshakes: JoinSet::new(),
            oldest_first: VecDeque::new(),
            outage: Outage::default(),
        }
    }

    /// The next connection that is ready for use. Each handshake has a task of its own.
    pub async fn accept(&mut self) -> Connection {
        loop {
            let accepted = tokio::select! {
                biased;
                Some(ended) = self.handshakes.join_next() => match ended {
                    Ok(Some(connection)) => return connection,
                    _ => continue,
                },
                accepted = self.tcp.accept() => accepted,
            };
            match accepted {
                Ok((stream, _)) => {
                    self.outage.ended(TASK);
                    let _ = stream.set_nodelay(true);
                    match self.tls.clone() {
                        Some(tls) => self.begin_handshake(tls, stream),
                        None => {
                            let peer = stream.connect_info();
                            return Connection { peer, stream: Box::new(stream), is_encrypted: false };
                        }
                    }
                }
                Err(error) => {
                    self.outage.failed(TASK, &error.into());
                    time::sleep(ACCEPT_RETRY).await;
                }
            }
        }
    }

    fn begin_handshake(&mut self, tls: TlsAcceptor, stream: TcpStream) {
        if self.oldest_first.len() >= MAX_HANDSHAKES {
            self.oldest_first.retain(|handshake| !handshake.is_finished());
        }
        if self.oldest_first.len() >= MAX_HANDSHAKES
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            oldest.abort();
        }
        self.oldest_first.push_back(self.handshakes.spawn(async move {
            let peer = stream.peer_addr().ok()?;
            let ended = time::timeout(HANDSHAKE_TIMEOUT, handshake(tls, stream)).await;
            let ended = ended.unwrap_or_else(|elapsed| Err(elapsed.into()));
            ended.inspect_err(|error| tracing::debug!("no TLS handshake with {peer}: {error}")).ok()
        }));
    }
}

async fn handshake(tls: TlsAcceptor, stream: TcpStream) -> io::Result<Connection> {
    let (peer, mut first) = (stream.connect_info(), [0]);
    if stream.peek(&mut first).await? == 1 && first != [HANDSHAKE_RECORD] {
        let mut builder = auto::Builder::new(TokioExecutor::new());
        builder.http1().keep_alive(false);
        let service = service_fn(|request| future::ready(Ok::<_, Infallible>(advise(&request))));
        let _ = builder.serve_connection(TokioIo::new(stream), service).await;
        return Err(io::Error::other("it spoke plaintext"));
    }
    Ok(Connection { peer, stream: Box::new(tls.accept(stream).await?), is_encrypted: true })
}

/// A plaintext client could make nothing of a TLS alert.
fn advise(request: &Request<Incoming>) -> Response<Body> {
    if request
        .headers()
        .get(CONTENT_TYPE)
        .is_some_and(|kind| kind.as_bytes().starts_with(b"application/grpc"))
    {
        return Status::unavailable(ADVICE).into_http();
    }
    let mut response = Response::new(Body::new(format!("{ADVICE}\n")));
    *response.status_mut() = StatusCode::BAD_REQUEST;
    response
}

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

pub struct Connection {
    stream: Box<dyn Stream>,
    peer: TcpConnectInfo,
    is_encrypted: bool,
}

impl Connection {
    pub fn is_encrypted(&self) -> bool {
        self.is_encrypted
    }
}

impl Connected for Connection {
    type ConnectInfo = TcpConnectInfo;

    fn connect_info(&self) -> TcpConnectInfo {
        self.peer.clone()
    }
}

impl AsyncRead for Connection {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        into: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(cx, into)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write_vectored(cx, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
