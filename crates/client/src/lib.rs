//! The Rust SDK of Worldkeep.
//!
//! - A [`Session`] keeps one player logged in and connected, and runs their actions exactly once.
//! - A [`scene::Driver`] turns a session's world into an engine's models, a little each frame.
//! - A [`Client`] makes any call of the public API, and a [`Mirror`] adds up the events of any stream. They
//!   are for tools, and for game servers that carry many players on one stream.
//!
//! The messages in [`v1`] gain fields and variants as the API grows. Build them with `..Default::default()`,
//! and match them with `..` and a `_` arm.
//!
//! ```no_run
//! use worldkeep_client::{Session, SessionOptions, Update};
//!
//! # async fn play(token: String) -> Result<(), Box<dyn std::error::Error>> {
//! let mut session = Session::start(SessionOptions::new(["127.0.0.1:7400"]), token)?;
//! loop {
//!     if let Update::Changed = session.next().await? {
//!         println!("{} items in sight", session.mirror().item_regions().flat_map(|region| region.items()).count());
//!     }
//! }
//! # }
//! ```

#![warn(missing_docs)]

mod client;
mod mirror;
pub mod scene;
mod session;
mod tls;

pub use client::{
    AdminClient, Bearer, Client, ConnectError, EditorClient, InstanceClient, InvalidToken, WorldClient,
};
pub use mirror::{EntityRegion, Gap, ItemRegion, Mirror, ObjectRegion};
pub use session::{ActError, Ended, Session, SessionOptions, Ticket, TokenSource, Update};
pub use tls::{InvalidCertificate, Tls};
pub use tonic::{Code, Status};
pub use worldkeep_api::v1;
