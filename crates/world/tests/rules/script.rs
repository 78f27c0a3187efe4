//! Hooks that record what they are asked, and answer as a test has set them to.

use worldkeep_world::hooks::*;

use crate::fixture::*;

#[derive(Clone, Debug, PartialEq)]
pub enum Asked {
    Spawn(AssetId, Cause),
    Take(ItemId, RegionId, Destination),
    Open { quick_grab: bool },
    State(Vec<u8>),
    Drop { allowed: bool },
    Place(Placing),
    Move(AssetId, End, End),
}

#[derive(Default)]
pub struct Script {
    pub asked: Vec<Asked>,
    /// The player and entity of the last question.
    pub scene: (Option<PlayerId>, Option<EntityId>),
    pub veto: Option<fn(&Asked) -> bool>,
    /// Added to the position of spawns and barricades.
    pub shift: Vec3,
    pub allow_drop: Option<bool>,
    pub virtual_storage: Option<VirtualStorage>,
    pub new_owner: Option<(PlayerId, u64)>,
    pub wants_state: bool,
    /// Whether each question adds a byte to the scene's hook data.
    pub keeps_tally: bool,
}

impl Script {
    /// The moves asked about since the last call.
    pub fn moves(&mut self) -> Vec<Asked> {
        self.asked.drain(..).filter(|asked| matches!(asked, Asked::Move(..))).collect()
    }

    fn hear(&mut self, Scene { player, entity, .. }: Scene, asked: Asked) -> Result<(), Veto> {
        self.scene =
            (player.as_ref().map(|player| player.id.clone()), entity.as_ref().map(|entity| entity.id));
        if self.keeps_tally {
            player.into_iter().for_each(|player| player.hook_data.push(1));
            entity.into_iter().for_each(|entity| entity.hook_data.push(1));
        }
        let is_vetoed = self.veto.is_some_and(|veto| veto(&asked));
        self.asked.push(asked);
        if is_vetoed { Err(Veto) } else { Ok(()) }
    }
}

impl Hooks for Script {
    fn before_spawn(&mut self, scene: Scene, item: &Item, cause: Cause, at: &mut Vec3) -> Result<(), Veto> {
        *at += self.shift;
        self.hear(scene, Asked::Spawn(item.asset, cause))
    }

    fn before_take(
        &mut self,
        scene: Scene,
        item: &Item,
        region: RegionId,
        to: Destination,
    ) -> Result<(), Veto> {
        self.hear(scene, Asked::Take(item.id, region, to))
    }

    fn before_open(&mut self, scene: Scene, quick_grab: bool) -> Result<Option<VirtualStorage>, Veto> {
        self.hear(scene, Asked::Open { quick_grab }).map(|()| self.virtual_storage.clone())
    }

    fn wants_state(&self) -> bool {
        self.wants_state
    }

    fn state_rebuilt(&mut self, scene: Scene, packed: &[u8]) {
        self.hear(scene, Asked::State(packed.to_vec())).ok();
    }

    fn before_drop(&mut self, scene: Scene, _: &Item, allowed: bool) -> Result<bool, Veto> {
        self.hear(scene, Asked::Drop { allowed }).map(|()| self.allow_drop.unwrap_or(allowed))
    }

    fn before_place(&mut self, scene: Scene, placing: &mut Placing) -> Result<(), Veto> {
        self.hear(scene, Asked::Place(placing.clone()))?;
        placing.transform.position += self.shift;
        if let Some(ownership) = self.new_owner.clone() {
            (placing.owner, placing.group) = ownership;
        }
        Ok(())
    }

    fn before_move(&mut self, scene: Scene, item: &Item, from: &End, to: &End) -> Result<(), Veto> {
        self.hear(scene, Asked::Move(item.asset, from.clone(), to.clone()))
    }
}
