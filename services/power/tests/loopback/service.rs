use std::time::Duration;

use futures::future::BoxFuture;
use glam::Vec3;
use tokio::time::sleep;
use tokio_util::sync::{CancellationToken, DropGuard};
use tonic::{Code, Status};
use worldkeep_api::{internal, v1};
use worldkeep_power::Config;
use worldkeep_runtime::{Host, Live, Platform, Transport, auth::Secret, peers};

use crate::cluster::{Cluster, MAP, at, eventually, generator, lamp, listen, region_at, secret, serve};

/// A machine whose tasks all end at once.
struct Mortal(CancellationToken);

impl Platform for Mortal {
    fn connect(&self, address: &str) -> Transport {
        Live.connect(address)
    }

    fn spawn(&self, task: BoxFuture<'static, ()>) {
        tokio::spawn(self.0.clone().run_until_cancelled_owned(task));
    }

    fn compute(&self, work: Box<dyn FnOnce() + Send>) {
        Live.compute(work);
    }

    fn since_unix_epoch(&self) -> Duration {
        Live.since_unix_epoch()
    }

    fn random(&self) -> u64 {
        Live.random()
    }
}

/// A power service, which dies when this is dropped.
struct Replica {
    address: String,
    _life: DropGuard,
}

impl Replica {
    async fn start(cluster: &Cluster) -> Self {
        let (life, (listener, address)) = (CancellationToken::new(), listen().await);
        let host = Host::new(Mortal(life.clone()));
        let persistence = cluster.state().address.clone();
        let config = Config { secret: secret(), persistence, advertise: address.clone() };
        host.spawn(serve(listener, worldkeep_power::start(host.clone(), config)));
        Self { address, _life: life.drop_guard() }
    }

    async fn ask_with(&self, secret: &Secret, point: Vec3) -> Result<v1::GetPowerResponse, Status> {
        let request = internal::GetPowerRequest { map_id: MAP, position: Some(point.into()) };
        let response = peers::power(&Host::new(Live), secret, &self.address).get_power(request).await?;
        Ok(response.into_inner().power.unwrap())
    }

    async fn ask(&self, point: Vec3) -> Result<v1::GetPowerResponse, Status> {
        self.ask_with(&secret(), point).await
    }

    async fn until_ready(&self) {
        eventually("an answer", async || self.ask(at(0.0)).await.is_ok()).await;
    }

    async fn until_unavailable(&self, cause: &str) {
        let names_it =
            |status: Status| status.code() == Code::Unavailable && status.message().contains(cause);
        eventually(cause, async || self.ask(at(0.0)).await.is_err_and(names_it)).await;
    }
}

impl Cluster {
    async fn with(entities: impl IntoIterator<Item = v1::Entity>) -> Self {
        let cluster = Self::start().await;
        entities.into_iter().for_each(|entity| cluster.state().put(entity));
        cluster
    }

    async fn until_lit(&self, ids: &[u64]) {
        self.until(&format!("exactly {ids:?} lit"), |state| state.lit().iter().eq(ids)).await;
    }

    /// What was corrected since the last call. A repeat, which a slow machine may cause, counts once.
    fn corrected(&self) -> Vec<(u64, bool)> {
        let mut corrections = std::mem::take(&mut self.state().corrections);
        corrections.sort();
        corrections.dedup();
        corrections
    }
}

#[tokio::test]
async fn power_5_a_first_state_a_toggle_and_a_change_of_fuel_each_rewire() {
    let cluster = Cluster::with([lamp(1, 5.0), generator(9, 1.0, 8.0, true, 50)]).await;
    let _replica = Replica::start(&cluster).await;
    cluster.until_lit(&[1]).await;
    for (on, fuel, lit) in [(false, 50, &[][..]), (true, 50, &[1]), (true, 0, &[]), (true, 1, &[1])] {
        cluster.state().put(generator(9, 1.0, 8.0, on, fuel));
        cluster.until_lit(lit).await;
    }
}

#[tokio::test]
async fn power_6_a_generator_reaches_199_of_its_200_metres_into_another_shard_but_not_201() {
    let cluster = Cluster::with([lamp(1, 189.0), lamp(2, 191.0), generator(9, -10.0, 200.0, true, 1)]).await;
    let _replica = Replica::start(&cluster).await;
    cluster.until_lit(&[1]).await;
    assert_eq!(cluster.corrected(), [(1, true)]);
}

#[tokio::test]
async fn power_8_nothing_on_a_vehicle_powers_the_world_or_is_powered_by_it() {
    let carried = |entity| v1::Entity { vehicle: 77, ..entity };
    let near_the_world_generator =
        [generator(8, 100.0, 8.0, true, 1), lamp(1, 101.0), carried(lamp(2, 101.0))];
    let near_the_carried_one = [carried(generator(9, 1.0, 8.0, true, 1)), lamp(3, 2.0)];
    let cluster = Cluster::with(near_the_world_generator.into_iter().chain(near_the_carried_one)).await;
    let replica = Replica::start(&cluster).await;
    cluster.until_lit(&[1]).await;
    assert_eq!(cluster.corrected(), [(1, true)]);
    assert!(!replica.ask(at(2.0)).await.unwrap().powered);
}

#[tokio::test]
async fn power_9_global_electricity_comes_and_goes_with_the_content() {
    let cluster = Cluster::with([lamp(1, 5.0), lamp(2, -900.0), generator(9, 1.0, 8.0, true, 1)]).await;
    cluster.state().global = true;
    let replica = Replica::start(&cluster).await;
    cluster.until_lit(&[1, 2]).await;
    let global = v1::GetPowerResponse { powered: true, global: true, generators: Vec::new() };
    assert_eq!(replica.ask(at(5.0)).await.unwrap(), global);
    cluster.state().global = false;
    cluster.state().content_version += 1;
    cluster.until_lit(&[1]).await;
}

#[tokio::test]
async fn power_11_destroying_a_generator_darkens_what_only_it_reached() {
    let generators = [generator(8, -1.0, 8.0, true, 1), generator(9, 10.0, 8.0, true, 1)];
    let cluster = Cluster::with([lamp(1, -5.0), lamp(2, 5.0)].into_iter().chain(generators)).await;
    let _replica = Replica::start(&cluster).await;
    cluster.until_lit(&[1, 2]).await;
    cluster.state().destroy(8);
    cluster.until_lit(&[2]).await;
    assert!(!cluster.corrected().contains(&(2, false)));
}

#[tokio::test]
async fn nothing_is_decided_until_the_last_region_and_the_content_are_in() {
    let lit = v1::Entity { power: Some(v1::Power { covered: true, ..Default::default() }), ..lamp(1, 5.0) };
    for (content_withheld, cause) in
        [(false, "4095 of 4096 regions, and the"), (true, "4096 regions, and not")]
    {
        let cluster = Cluster::with([lit.clone(), lamp(2, 5.0), generator(9, -1.0, 8.0, true, 1)]).await;
        cluster.state().content_withheld = content_withheld;
        cluster.state().withheld.extend((!content_withheld).then(|| region_at(-1.0)));
        let replica = Replica::start(&cluster).await;
        replica.until_unavailable(cause).await;
        // Time for a wrong decision to arrive.
        sleep(Duration::from_millis(300)).await;
        assert_eq!(cluster.corrected(), []);
        cluster.state().content_withheld = false;
        cluster.state().withheld.clear();
        cluster.until_lit(&[1, 2]).await;
        assert_eq!(cluster.corrected(), [(2, true)]);
    }
}

#[tokio::test]
async fn a_restart_on_a_settled_world_corrects_nothing() {
    let lamps = [lamp(1, -5.0), lamp(2, 5.0), lamp(3, 50.0)];
    let cluster = Cluster::with(lamps.into_iter().chain([generator(9, 1.0, 8.0, true, 1)])).await;
    let first = Replica::start(&cluster).await;
    cluster.until_lit(&[1, 2]).await;
    drop(first);
    cluster.until("no links", |state| state.links.is_empty()).await;
    cluster.corrected();
    cluster.state().lead = None;
    let second = Replica::start(&cluster).await;
    second.until_ready().await;
    // Any correction of the old lamps would reach each shard before these.
    [lamp(4, -5.0), lamp(5, 5.0)].into_iter().for_each(|lamp| cluster.state().put(lamp));
    cluster.until_lit(&[1, 2, 4, 5]).await;
    assert_eq!(cluster.corrected(), [(4, true), (5, true)]);
}

#[tokio::test]
async fn a_standby_links_to_nothing_until_the_lead_is_its_own_and_lets_go_when_it_is_not() {
    let cluster = Cluster::with([lamp(1, 5.0), generator(9, 1.0, 8.0, true, 1)]).await;
    let other = Some(internal::PowerLead { replica: 1, address: String::new() });
    cluster.state().lead = other.clone();
    let standby = Replica::start(&cluster).await;
    // Time to read the routes, and to act on them wrongly.
    sleep(Duration::from_millis(500)).await;
    standby.until_unavailable("does not lead").await;
    assert!(cluster.state().linked.is_empty());
    cluster.state().lead = None;
    cluster.until_lit(&[1]).await;
    cluster.state().lead = other;
    standby.until_unavailable("does not lead").await;
    cluster.until("no links", |state| state.links.is_empty()).await;
}

#[tokio::test]
async fn a_generator_stands_while_its_shard_is_away_and_what_it_missed_counts_afterwards() {
    let cluster = Cluster::with([lamp(1, 5.0), generator(9, -1.0, 8.0, true, 1)]).await;
    let _replica = Replica::start(&cluster).await;
    cluster.until_lit(&[1]).await;
    cluster.state().withheld.insert(region_at(-1.0));
    cluster.state().links.clear();
    cluster.state().destroy(9);
    cluster.state().put(lamp(2, 5.0));
    cluster.until_lit(&[1, 2]).await;
    cluster.state().withheld.clear();
    cluster.until_lit(&[]).await;
}

#[tokio::test]
async fn a_cover_that_is_lost_is_sent_again() {
    let cluster = Cluster::with([lamp(1, 5.0), generator(9, 1.0, 8.0, true, 1)]).await;
    cluster.state().ignores_covers = true;
    let _replica = Replica::start(&cluster).await;
    cluster.until("a cover", |state| !state.corrections.is_empty()).await;
    cluster.state().ignores_covers = false;
    cluster.until_lit(&[1]).await;
}

#[tokio::test]
async fn after_the_database_goes_back_in_time_the_map_is_read_afresh() {
    let cluster = Cluster::with([lamp(1, 5.0), generator(9, -1.0, 8.0, true, 1)]).await;
    let replica = Replica::start(&cluster).await;
    cluster.until_lit(&[1]).await;
    cluster.state().regions.get_mut(&region_at(-1.0)).unwrap().entities.clear();
    cluster.state().withheld.insert(region_at(900.0));
    cluster.state().timeline += 1;
    replica.until_unavailable("4095 of 4096").await;
    cluster.state().withheld.clear();
    cluster.until_lit(&[]).await;
}

#[tokio::test]
async fn get_power_names_the_nearest_thousand_generators_and_refuses_bad_calls() {
    let row = (0..1010).map(|id| generator(id, -(id as f32), 1500.0, true, 1));
    let cluster = Cluster::with(row.chain([generator(2000, 1.0, 8.0, false, 1)])).await;
    let replica = Replica::start(&cluster).await;
    replica.until_ready().await;
    let target = |id| v1::Target { region: Some(region_at(-(id as f32)).into()), id };
    let generators = (0..1000).map(target).collect();
    assert_eq!(
        replica.ask(at(1.0)).await.unwrap(),
        v1::GetPowerResponse { powered: true, global: false, generators }
    );
    assert_eq!(replica.ask(at(1500.0)).await.unwrap(), v1::GetPowerResponse::default());
    assert_eq!(replica.ask(Vec3::NAN).await.unwrap_err().code(), Code::InvalidArgument);
    let stranger = Secret::new(&[8; 32]).unwrap();
    assert_eq!(replica.ask_with(&stranger, at(1.0)).await.unwrap_err().code(), Code::Unauthenticated);
}
