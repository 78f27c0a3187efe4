//! What time does to the entities of a region.

use super::draft::Draft;
use crate::{
    Context, Map,
    effects::Effects,
    entities::Entities,
    entity::Target,
    ids::EntityId,
    level::{Model, Step},
    refusal::Refusal,
    region::Region,
    space::RegionId,
    time::MapTime,
};

/// Of two that are due at once, the earlier kind comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Chore {
    /// POWER-4.
    RunDry(EntityId),
    /// POWER-5, for the vehicle that carries this consumer.
    Rewire(EntityId),
    Decay(EntityId),
}

impl Chore {
    /// A region's next chore, and when it is due.
    pub fn next(map: &Map, entities: &Entities, region: RegionId) -> Option<(MapTime, Self)> {
        let roster = entities.roster(region)?;
        let decay = [false, true].into_iter().filter_map(|structure| {
            let (active, id) = roster.longest_unused(structure)?;
            Some((active + map.decay_time(structure)?, Self::Decay(id)))
        });
        decay
            .chain(roster.next_to_run_dry().map(|(at, id)| (at, Self::RunDry(id))))
            .chain(roster.next_unwired().map(|id| (MapTime(0), Self::Rewire(id))))
            .min()
    }

    pub fn run(self, context: &mut Context, region: &mut Region) -> Effects {
        let (Self::RunDry(id) | Self::Rewire(id) | Self::Decay(id)) = self;
        let target = Target { region: region.id(), id };
        let effects = without_player(context, region, |draft| {
            draft.select(target)?;
            match self {
                Self::RunDry(_) => draft.store_generator(draft.generator()?),
                Self::Rewire(_) => draft.rewire_carrier(),
                Self::Decay(_) => draft.demolish(),
            }
            Ok(())
        });
        effects.expect("a roster lists only what is in its region")
    }
}

/// Does nothing in a region that is full.
pub(crate) fn take_birth(context: &mut Context, region: &mut Region, model: &Model) -> Effects {
    without_player(context, region, |draft| draft.take_birth(model)).unwrap_or_default()
}

pub(crate) fn take_step(context: &mut Context, region: &mut Region, id: EntityId, step: Step) -> Effects {
    without_player(context, region, |draft| draft.take_step(id, step)).expect("the entity is in the region")
}

fn without_player(
    context: &mut Context,
    region: &mut Region,
    work: impl FnOnce(&mut Draft) -> Result<(), Refusal>,
) -> Result<Effects, Refusal> {
    let mut draft = Draft::new(context, None, Some(region));
    work(&mut draft)?;
    Ok(draft.finish().commit(context, None, Some(region)))
}
