//! The gateway: sessions, tokens, rate limits, positions, routing and fan-out.
//!
//! `rpc` checks who is calling and what they sent. `hub` holds all state and does no I/O. `link` connects
//! it to the shards. A gateway stores nothing, so its clients can resume on any other.

mod catalogues;
mod hub;
mod levels;
mod link;
mod live_map;
mod news;
mod revocations;
mod rpc;
mod shared;
mod upkeep;
mod workshop;

use std::sync::Arc;

use tonic::service::Routes;
use worldkeep_api::gateway::{
    admin_service_server, editor_service_server, instance_service_server, world_service_server,
};
use worldkeep_runtime::{Host, auth::Secret, bulletin::Bulletin, gate, jwks::Jwks, peers};

use crate::{hub::Hub, rpc::Gateway, shared::Shared};

pub const SERVICE_NAMES: [&str; 4] = [
    world_service_server::SERVICE_NAME,
    editor_service_server::SERVICE_NAME,
    admin_service_server::SERVICE_NAME,
    instance_service_server::SERVICE_NAME,
];

#[derive(Clone, Debug)]
pub struct Config {
    pub secret: Secret,
    /// The keys of a studio's login service, whose tokens are players'.
    pub jwks: Option<Jwks>,
    /// The address of persistence.
    pub persistence: String,
    /// Whether a caller on loopback with no token is a game server and operator. Only for `dev`.
    pub trust_loopback: bool,
    /// Multiplies the per-player rate limits.
    pub rate_scale: f32,
    /// How fast a player's own reports may move them, in metres a second.
    pub max_speed: f32,
    /// How often one player may log in, on all gateways that share the bulletin.
    pub logins_per_minute: u32,
    pub bulletin: Bulletin,
}

pub fn start(host: Host, config: Config) -> Routes {
    let persistence = peers::persistence(&host, &config.secret, &config.persistence);
    let limits = hub::Limits { rate_scale: config.rate_scale, max_speed: config.max_speed };
    let hub = Shared::new(Hub::new(host.random_id(), limits));
    host.spawn(hub.clone().tick_forever());
    host.spawn(link::follow_routes(host.clone(), config.secret.clone(), persistence.clone(), hub.clone()));
    host.spawn(news::post_presence(config.bulletin.clone(), hub.clone()));
    host.spawn(news::hear_of_logins(config.bulletin.clone(), hub.clone()));
    let objects = peers::level(&host, &config.secret, &config.persistence);
    let feeder =
        levels::Feeder { host: host.clone(), persistence: persistence.clone(), objects, hub: hub.clone() };
    host.spawn(feeder.feed_forever());
    let catalogues = catalogues::Catalogues::new(host.clone(), persistence.clone());
    let live_map = live_map::LiveMap::new(host.clone(), persistence.clone());
    let history = peers::history(&host, &config.secret, &config.persistence);
    let level = peers::level(&host, &config.secret, &config.persistence);
    let maps = peers::maps(&host, &config.secret, &config.persistence);
    let workshop = workshop::Workshop::new(host.clone(), persistence.clone(), maps.clone());
    let moderation = peers::moderation(&host, &config.secret, &config.persistence);
    let gateway = Arc::new(Gateway {
        moderation,
        sanctions: Default::default(),
        host,
        config,
        hub,
        persistence,
        history,
        level,
        maps,
        workshop,
        catalogues,
        live_map,
        power: Default::default(),
    });
    gateway.host.spawn(upkeep::run(Arc::downgrade(&gateway)));
    rpc::Sanctions::enforce(&gateway);
    let routes = Routes::new(world_service_server::WorldServiceServer::from_arc(gateway.clone()))
        .add_service(editor_service_server::EditorServiceServer::from_arc(gateway.clone()))
        .add_service(instance_service_server::InstanceServiceServer::new(rpc::Instances(gateway.clone())))
        .add_service(admin_service_server::AdminServiceServer::from_arc(gateway.clone()));
    gate::behind(rpc::Access(gateway), routes)
}
