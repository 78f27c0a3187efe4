//! The Rust client of Worldkeep.
//!
//! A [`Client`] makes the calls of the public API with a token. A [`Mirror`] turns the events of a stream
//! into the regions and players that they describe.
//!
//! ```no_run
//! use worldkeep_client::{Client, Mirror, v1};
//!
//! # async fn follow(token: &str) -> Result<(), Box<dyn std::error::Error>> {
//! let mut world = Client::connect("127.0.0.1:7400").await?.with_token(token)?.world();
//! let session = world.login(v1::LoginRequest::default()).await?.into_inner().session;
//!
//! let players = vec![v1::Follow { session, ..Default::default() }];
//! let mut stream = world.watch(v1::WatchRequest { players, ..Default::default() }).await?.into_inner();
//! let mut mirror = Mirror::new();
//! while let Some(batch) = stream.message().await? {
//!     batch.events.into_iter().try_for_each(|event| mirror.apply(event))?;
//!     println!("{} items in sight", mirror.regions().flat_map(|region| region.items()).count());
//! }
//! # Ok(())
//! # }
//! ```

#![warn(missing_docs)]

mod client;
mod mirror;

pub use client::{AdminClient, Bearer, Client, ConnectError, EditorClient, InvalidToken, WorldClient};
pub use mirror::{EntityRegion, Gap, Mirror, RegionState};
pub use worldkeep_api::v1;
