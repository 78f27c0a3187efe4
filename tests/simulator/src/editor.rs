//! A map maker, who moves two buildables among the four regions, removes them, and undoes that.

use std::{cell::Cell, time::Duration};

use tokio::time::{sleep, timeout};
use tonic::{Code, Status};
use worldkeep_api::v1::{self, edit::Kind};
use worldkeep_runtime::auth::Role;

use crate::{
    Cluster,
    island::{self, CHEST, CORNERS, CRATE},
    script::{Deed, transform},
};

const PATIENCE: Duration = Duration::from_secs(5);

pub struct Editor<'a> {
    cluster: &'a Cluster,
    /// While this is set it starts nothing new.
    pub resting: Cell<bool>,
    pub busy: Cell<bool>,
    /// Where the chest stands after the last step that was answered.
    pub chest: Cell<Option<v1::Vector>>,
    steps: Cell<u64>,
}

impl<'a> Editor<'a> {
    pub fn new(cluster: &'a Cluster) -> Self {
        let resting = Cell::new(!cluster.plan.deeds.contains(&Deed::Edit));
        Self { cluster, resting, busy: Cell::default(), chest: Cell::default(), steps: Cell::default() }
    }

    /// Never ends. Players use the crate, so that it may stop following at any moment.
    pub async fn play(&self) {
        let Cluster { plan, network, .. } = self.cluster;
        let (mut ids, mut place) = (Vec::new(), v1::Vector::default());
        while !self.resting.get() {
            self.busy.set(true);
            let mut standing = true;
            if ids.is_empty() {
                place = self.somewhere();
                ids = self.step(Some([CHEST, CRATE].map(|asset| add(asset, place)).into())).await;
            } else if self.chest.get().is_none() {
                self.step(None).await;
            } else if network.random(4) == 0 {
                standing = false;
                let remove = |&id: &u64| Kind::Remove(v1::RemoveObject { id, version: 0 });
                self.step(Some(ids.iter().map(remove).collect())).await;
            } else {
                place = self.somewhere();
                let shift = |&id: &u64| v1::ChangeObject { id, position: Some(place), ..Default::default() };
                self.step(Some(ids.iter().map(shift).map(Kind::Change).collect())).await;
            }
            self.chest.set(standing.then_some(place));
            self.busy.set(false);
            sleep(network.up_to(plan.think)).await;
        }
        std::future::pending().await
    }

    fn somewhere(&self) -> v1::Vector {
        let network = &self.cluster.network;
        island::point(network.pick(&CORNERS).unwrap(), 3.0 + network.random(4096) as f32 / 1024.0)
    }

    /// Sends a step, or with `None` an undo, under one key until it is answered. Returns its ids.
    async fn step(&self, edits: Option<Vec<Kind>>) -> Vec<u64> {
        let (network, key) = (&self.cluster.network, self.steps.replace(self.steps.get() + 1).to_string());
        loop {
            let gateway = network.pick(&Cluster::GATEWAYS).unwrap();
            let mut editor = self.cluster.client("editor", Role::Editor, gateway).editor();
            let (map, key) = (String::new(), key.clone());
            let call = async {
                Ok::<_, Status>(match &edits {
                    Some(edits) => {
                        let edits = edits.iter().map(|kind| v1::Edit { kind: Some(kind.clone()) }).collect();
                        editor.edit(v1::EditRequest { map, edits, key }).await?.into_inner().result
                    }
                    None => editor.undo(v1::UndoRequest { map, key }).await?.into_inner().result,
                })
            };
            match timeout(PATIENCE, call).await {
                Ok(Ok(Some(v1::StepResult { refusal: None, ids, .. }))) => return ids,
                Ok(Err(status)) if matches!(status.code(), Code::Unavailable | Code::ResourceExhausted) => {}
                Ok(other) => network.fail(format!("the editor got {other:?}")),
                Err(_) => {}
            }
            sleep(network.up_to(Duration::from_millis(100))).await;
        }
    }
}

fn add(id: u32, position: v1::Vector) -> Kind {
    let asset = Some(v1::ObjectAsset { id, buildable: true, ..Default::default() });
    Kind::Add(v1::AddObject { asset, transform: Some(transform(position)), ..Default::default() })
}
