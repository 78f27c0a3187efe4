//! Actions. Each runs on a [`Draft`], which is kept only if the whole action succeeds.

mod building;
mod carrying;
pub(crate) mod chores;
mod clothing;
mod commit;
pub mod confiscation;
mod doors;
mod draft;
mod ground;
mod life;
mod modelling;
mod pages;
mod placing;
mod power;
mod stacks;
mod storage;
mod transact;
mod using;
mod wrecking;

use self::draft::Draft;
use crate::{Context, action::Action, effects::Effects, player::Player, refusal::Refusal, region::Region};

/// Runs one action. A refusal changes nothing: not the player, the region, the entities, the ids or the generator.
///
/// `region` is the one that [`Action::region`] names. Any other, or none, is [`Refusal::OtherRegion`].
///
/// # Panics
/// If the action needs more ids than are left. [`MAX_NEW_ITEMS`](crate::action::MAX_NEW_ITEMS) is enough.
pub fn act(
    context: &mut Context,
    player: &mut Player,
    region: Option<&mut Region>,
    action: &Action,
) -> Result<Effects, Refusal> {
    let region = match action.region(player.pose)? {
        Some(needed) => Some(region.filter(|region| region.id() == needed).ok_or(Refusal::OtherRegion)?),
        None => None,
    };
    let by_player = action.needs_player();
    let mut draft = Draft::new(context, by_player.then_some(player), region.as_deref());
    draft.run(action)?;
    draft.check_sizes(player)?;
    draft.note_change();
    Ok(draft.finish().commit(context, by_player.then_some(player), region))
}

impl Draft<'_> {
    fn run(&mut self, action: &Action) -> Result<(), Refusal> {
        match *action {
            Action::Take { item, to, .. } => self.take(item, to),
            Action::Drop { item, amount, landing } => self.drop_by_hand(item, amount, landing),
            Action::Move { item, amount, to } => self.move_item(item, amount, to),
            Action::Swap { first, first_rotation, second, second_rotation } => {
                self.swap(first, first_rotation, second, second_rotation)
            }
            Action::Merge { item, onto } => self.merge(item, onto),
            Action::Wear { item } => self.wear(item),
            Action::TakeOff { garment } => self.take_off(garment),
            Action::Die { pvp } => self.die(pvp),
            Action::Respawn { at } => self.respawn(at),
            Action::SetStatus { arrested, hands_busy, group } => {
                self.set_status(arrested, hands_busy, group);
                Ok(())
            }
            Action::Transact { ref steps } => self.transact(steps),
            Action::SetSkins { ref skins } => self.set_skins(skins),
            Action::AtContainer { container, ref action } => self.run_at_container(container, action),
            Action::Place { item, transform, vehicle } => self.build(item, transform, vehicle),
            Action::Create(ref new) => self.create_entity(new),
            Action::Use { target, ref verb } => self.use_entity(target, verb),
            Action::Close => {
                self.close();
                Ok(())
            }
        }
    }
}
