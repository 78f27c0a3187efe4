//! A TCP proxy whose wire a test can cut.

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{
        TcpListener, TcpStream,
        tcp::{ReadHalf, WriteHalf},
    },
    sync::watch,
    task::JoinSet,
};

#[derive(Clone, Copy, Default)]
struct Wire {
    is_cut: bool,
    /// Tells a connection of a cut that was mended before it looked.
    cuts: u64,
    holds_requests: bool,
    holds_replies: bool,
}

pub struct Proxy {
    pub address: String,
    wire: watch::Sender<Wire>,
    target: watch::Sender<String>,
    _accepting: JoinSet<()>,
}

impl Proxy {
    pub async fn to(target: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let (wire, state) = watch::channel(Wire::default());
        let (target, destination) = watch::channel(target.to_owned());
        let accepting = async move {
            let mut connections = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                while connections.try_join_next().is_some() {}
                connections.spawn(relay(client, destination.borrow().clone(), state.clone()));
            }
        };
        Self { address, wire, target, _accepting: JoinSet::from_iter([accepting]) }
    }

    /// Sends new connections elsewhere, as a load balancer would.
    pub fn redirect(&self, target: &str) {
        self.target.send_replace(target.to_owned());
    }

    /// Closes every connection, and each new one, until [`Proxy::mend`]. What was held is lost.
    pub fn cut(&self) {
        self.wire.send_modify(|wire| (wire.is_cut, wire.cuts) = (true, wire.cuts + 1));
    }

    /// Keeps connections open, but carries nothing.
    pub fn stall(&self) {
        self.wire.send_modify(|wire| (wire.holds_requests, wire.holds_replies) = (true, true));
    }

    /// Carries requests to the target, but nothing back.
    pub fn hold_replies(&self) {
        self.wire.send_modify(|wire| wire.holds_replies = true);
    }

    pub fn mend(&self) {
        self.wire.send_modify(|wire| *wire = Wire { cuts: wire.cuts, ..Wire::default() });
    }
}

async fn relay(mut client: TcpStream, target: String, wire: watch::Receiver<Wire>) -> Option<()> {
    let cuts = wire.borrow().cuts;
    let mut server = TcpStream::connect(target).await.ok()?;
    client.set_nodelay(true).and(server.set_nodelay(true)).ok()?;
    let ((from_client, to_client), (from_server, to_server)) = (client.split(), server.split());
    let mut cutting = wire.clone();
    tokio::select! {
        biased;
        _ = cutting.wait_for(|wire| wire.is_cut || wire.cuts != cuts) => None,
        ended = carry(from_client, to_server, wire.clone(), |wire| !wire.holds_requests) => ended,
        ended = carry(from_server, to_client, wire, |wire| !wire.holds_replies) => ended,
    }
}

async fn carry(
    mut from: ReadHalf<'_>,
    mut to: WriteHalf<'_>,
    mut wire: watch::Receiver<Wire>,
    is_open: fn(&Wire) -> bool,
) -> Option<()> {
    let mut buffer = vec![0; 16 << 10];
    loop {
        let length = from.read(&mut buffer).await.ok().filter(|&length| length > 0)?;
        wire.wait_for(is_open).await.ok()?;
        to.write_all(&buffer[..length]).await.ok()?;
    }
}
