//! Actions and refusals.

use worldkeep_world::{
    action::{Action, Destination, MAX_STEPS, NewItem, Placement, Step},
    content::Origin,
    ids::{AssetId, ItemId},
    item::{MAX_STATE_BYTES, State},
    player::Pose,
    refusal::Refusal,
};

use super::{
    Invalid, entity, known,
    player::{cell, garment, page, rotation},
    pose, region, required, vector,
};
use crate::{
    names,
    v1::{self, action::Kind},
};

/// What a `v1::Action` asks for.
#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    /// `key` is empty unless the action must succeed only once.
    Rule {
        action: Action,
        key: String,
    },
    Teleport(Pose),
}

pub fn read_action(action: Option<&v1::Action>) -> Result<Request, Invalid> {
    let mut key = String::new();
    let container = action.and_then(|action| action.container);
    let action = match required("action", action.and_then(|action| action.kind.as_ref()))? {
        Kind::Take(take) => {
            Action::Take { region: region(take.region)?, item: ItemId(take.item), to: destination(take.to)? }
        }
        Kind::Drop(drop) => Action::Drop {
            item: ItemId(drop.item),
            amount: part(drop.amount),
            landing: drop.landing.map(|point| vector("landing", Some(point))).transpose()?,
        },
        Kind::Move(step) => {
            Action::Move { item: ItemId(step.item), amount: part(step.amount), to: destination(step.to)? }
        }
        Kind::Swap(swap) => Action::Swap {
            first: ItemId(swap.first),
            first_rotation: rotation(swap.first_rotation)?,
            second: ItemId(swap.second),
            second_rotation: rotation(swap.second_rotation)?,
        },
        Kind::Merge(merge) => Action::Merge { item: ItemId(merge.item), onto: ItemId(merge.onto) },
        Kind::Wear(wear) => Action::Wear { item: ItemId(wear.item) },
        Kind::TakeOff(take_off) => Action::TakeOff { garment: garment(take_off.garment)? },
        Kind::Transact(transact) => {
            if !transact.key.is_empty() {
                names::check_text("key", &transact.key)?;
                key.clone_from(&transact.key);
            }
            Action::Transact { steps: steps(&transact.steps)? }
        }
        Kind::Die(die) => Action::Die { pvp: die.pvp },
        Kind::Respawn(respawn) => Action::Respawn { at: respawn.pose.map(|at| pose(Some(at))).transpose()? },
        Kind::SetStatus(set) => {
            Action::SetStatus { arrested: set.arrested, hands_busy: set.hands_busy, group: set.group }
        }
        Kind::Teleport(teleport) => return Ok(Request::Teleport(pose(teleport.pose)?)),
        Kind::SetSkins(set) => Action::SetSkins { skins: entity::skins(&set.skins)? },
        Kind::Place(place) => entity::place(place)?,
        Kind::CreateBarricade(create) => Action::Create(entity::new_barricade(create)?),
        Kind::CreateVehicle(create) => Action::Create(entity::new_vehicle(create)?),
        Kind::Use(each) => {
            Action::Use { target: entity::target(each.target)?, verb: entity::verb(each.verb.as_ref())? }
        }
        Kind::Close(_) => Action::Close,
    };
    let action = at_container(action, container)?;
    Ok(Request::Rule { action, key })
}

fn at_container(action: Action, container: Option<v1::Target>) -> Result<Action, Invalid> {
    match (&action, container) {
        (
            Action::Take { to: Destination::Container(_), .. }
            | Action::Move { to: Destination::Container(_), .. },
            None,
        ) => Err(Invalid::new("an action on PAGE_CONTAINER must name its container")),
        (_, None) => Ok(action),
        (
            Action::Take { .. }
            | Action::Drop { .. }
            | Action::Move { .. }
            | Action::Swap { .. }
            | Action::Merge { .. }
            | Action::Wear { .. },
            Some(_),
        ) => Ok(Action::AtContainer { container: entity::target(container)?, action: Box::new(action) }),
        _ => Err(Invalid::new("only a take, drop, move, swap, merge or wear can name a container")),
    }
}

fn steps(steps: &[v1::Step]) -> Result<Vec<Step>, Invalid> {
    if !(1..=MAX_STEPS).contains(&steps.len()) {
        return Err(Invalid(format!("a transaction must have 1 to {MAX_STEPS} steps, not {}", steps.len())));
    }
    let numbered = |(index, each)| step(each).map_err(|cause| Invalid(format!("steps[{index}]: {cause}")));
    steps.iter().enumerate().map(numbered).collect()
}

fn step(step: &v1::Step) -> Result<Step, Invalid> {
    Ok(match required("kind", step.kind.as_ref())? {
        v1::step::Kind::Spawn(spawn) => Step::Spawn {
            item: new_item(spawn.item.as_ref())?,
            position: vector("position", spawn.position)?,
            placement: match known("placement", spawn.placement)? {
                v1::Placement::Unspecified => Placement::Narrow,
                v1::Placement::Wide => Placement::Wide,
                v1::Placement::Exact => Placement::Exact,
            },
            play_effect: spawn.play_effect,
        },
        v1::step::Kind::Grant(v1::Grant { to: Some(to), .. }) if to.page() == v1::Page::Container => {
            return Err(Invalid::new("a grant cannot go to a container"));
        }
        v1::step::Kind::Grant(grant) => Step::Grant {
            item: new_item(grant.item.as_ref())?,
            to: destination(grant.to)?,
            drop_if_full: grant.drop_if_full,
        },
        v1::step::Kind::Consume(consume) => {
            Step::Consume { item: ItemId(consume.item), amount: part(consume.amount) }
        }
        v1::step::Kind::Change(change) => Step::Change {
            item: ItemId(change.item),
            amount: change.amount,
            quality: change.quality.map(quality).transpose()?,
            state: change.state.as_deref().map(state).transpose()?,
        },
    })
}

fn new_item(item: Option<&v1::NewItem>) -> Result<NewItem, Invalid> {
    let item = required("item", item)?;
    Ok(NewItem {
        asset: AssetId(item.asset),
        origin: match known("origin", item.origin)? {
            v1::Origin::World => Origin::World,
            v1::Origin::Admin => Origin::Admin,
            v1::Origin::Unspecified | v1::Origin::Craft => Origin::Craft,
        },
        amount: item.amount,
        quality: item.quality.map(quality).transpose()?,
        state: item.state.as_deref().map(state).transpose()?,
    })
}

fn destination(to: Option<v1::Destination>) -> Result<Destination, Invalid> {
    let to = to.unwrap_or_default();
    if to.page() == v1::Page::Container {
        return Ok(Destination::Container(to.cell.map(cell).transpose()?));
    }
    match (page(to.page)?, to.cell) {
        (None, None) => Ok(Destination::Automatic),
        (None, Some(_)) => Err(Invalid::new("a destination with a cell needs a page")),
        (Some(page), None) => Ok(Destination::Page(page)),
        (Some(page), Some(at)) => Ok(Destination::Cell(page, cell(at)?)),
    }
}

/// An amount of 0 stands for the whole item.
fn part(amount: u32) -> Option<u32> {
    (amount > 0).then_some(amount)
}

fn quality(quality: u32) -> Result<u8, Invalid> {
    if quality <= 100 {
        Ok(quality as u8)
    } else {
        Err(Invalid(format!("quality must be 0 to 100, not {quality}")))
    }
}

fn state(bytes: &[u8]) -> Result<State, Invalid> {
    if bytes.len() > MAX_STATE_BYTES {
        return Err(Invalid(format!("state must be at most {MAX_STATE_BYTES} bytes, not {}", bytes.len())));
    }
    Ok(bytes.into())
}

impl From<Refusal> for v1::Refusal {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::NoSuchItem => Self::NoSuchItem,
            Refusal::TooFar => Self::TooFar,
            Refusal::NoSpace => Self::NoSpace,
            Refusal::WrongSlot => Self::WrongSlot,
            Refusal::Dead => Self::Dead,
            Refusal::NotDead => Self::NotDead,
            Refusal::Arrested => Self::Arrested,
            Refusal::UnknownAsset => Self::UnknownAsset,
            Refusal::Cosmetic => Self::Cosmetic,
            Refusal::DropForbidden => Self::DropForbidden,
            Refusal::OutsideWorld => Self::OutsideWorld,
            Refusal::OtherRegion => Self::OtherRegion,
            Refusal::NotClothing => Self::NotClothing,
            Refusal::SameItem => Self::SameItem,
            Refusal::NotStackable => Self::NotStackable,
            Refusal::BadAmount => Self::BadAmount,
            Refusal::InventoryTooLarge => Self::InventoryTooLarge,
            Refusal::NoSuchEntity => Self::NoSuchEntity,
            Refusal::WrongKind => Self::WrongKind,
            Refusal::CannotBeOpened => Self::CannotBeOpened,
            Refusal::UsingTrunk => Self::UsingTrunk,
            Refusal::NoLineOfSight => Self::NoLineOfSight,
            Refusal::NoAccess => Self::NoAccess,
            Refusal::Busy => Self::Busy,
            Refusal::NotOpen => Self::NotOpen,
            Refusal::Unchanged => Self::Unchanged,
            Refusal::Vetoed => Self::Vetoed,
            Refusal::TooManyEntities => Self::TooManyEntities,
            Refusal::DoorLocked => Self::DoorLocked,
            Refusal::WrongKey => Self::WrongKey,
            Refusal::CloseFirst => unreachable!("a shard closes the container, and runs the action again"),
        }
    }
}

impl v1::ActResponse {
    /// A refusal of the request, which leaves its sequence number unused.
    pub fn not_run(sequence: u64, refusal: v1::Refusal) -> Self {
        Self {
            outcome: Some(v1::Outcome { sequence, refusal: refusal.into(), ..Default::default() }),
            ..Default::default()
        }
    }
}
