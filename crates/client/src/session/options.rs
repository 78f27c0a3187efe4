//! What a session is started with.

use crate::Tls;

/// Where a [`Session`](crate::Session) connects, and what it asks for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SessionOptions {
    /// Gateways, each as `HOST:PORT` or `https://HOST[:PORT]`. Each failure moves on to the next.
    pub addresses: Vec<String>,
    /// With this, every connection is encrypted. Without it, those to `https://` addresses are.
    pub tls: Option<Tls>,
    /// Who to log in, with a game server's token. Empty for a player's token.
    pub player: String,
    /// Where a new player starts. It may be empty where the cluster has one map.
    pub map: String,
    /// How many regions away level objects are streamed: at most 16. The default, 0, streams none.
    pub object_range: u32,
    /// Whether to fetch the map's catalogue, which the scene driver needs. True by default.
    pub fetch_catalogue: bool,
}

impl SessionOptions {
    /// The defaults, with these gateways.
    pub fn new(addresses: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            addresses: addresses.into_iter().map(Into::into).collect(),
            tls: None,
            player: String::new(),
            map: String::new(),
            object_range: 0,
            fetch_catalogue: true,
        }
    }
}
