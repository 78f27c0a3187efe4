//! The bots of `dev --bots`.

use std::{io, net::SocketAddr, time::Duration};

use worldkeep_bots::{Config, Swarm};
use worldkeep_client::{Client, Tls};
use worldkeep_runtime::shutdown;

use crate::{output, services::Services};

/// Not that of `worldkeep bots`, which may run at the same time.
const PREFIX: &str = "npc";
const PACE: Duration = Duration::from_secs(1);
const FOR_EVER: Duration = Duration::from_secs(10 * 365 * 24 * 3600);

/// Has them play until the process is asked to stop. If they cannot, the world is served without them.
pub fn start(
    services: &Services,
    operator: Client,
    address: SocketAddr,
    tls: Option<Tls>,
    map: &str,
    count: u16,
) -> io::Result<()> {
    let config = Config {
        address: address.to_string(),
        tls,
        secret: Some(services.secret.clone()),
        map: map.to_owned(),
        prefix: PREFIX.to_owned(),
        players: count.into(),
        duration: FOR_EVER,
        pace: PACE,
        seed: rand::random(),
    };
    let stop = shutdown::requested()?;
    services.host.spawn(async move {
        match Swarm::prepare_residents(&operator, &config).await {
            // Only writing the record can fail, and there is none.
            Ok(swarm) => drop(swarm.run(io::sink(), stop).await),
            Err(error) => {
                output::remark("warning", output::explain(&anyhow::Error::new(error).context("no bots play")))
            }
        }
    });
    Ok(())
}
