//! Opening, using and closing containers, trunks and virtual storage (STORE-3 to STORE-12).

use super::{
    draft::{Draft, Loose},
    pages::AnyPage,
};
use crate::{
    action::Action,
    content::Size,
    effects::{Cause, CloseReason, Place},
    entity::{Body, Display, MAX_SKIN_TEXT_BYTES, Skin, Storage, Target},
    grid::Footprint,
    hooks::{End, MAX_VIRTUAL_NAME_BYTES, MAX_VIRTUAL_SIDE, MAX_VIRTUAL_STORAGES, VirtualStorage},
    ids::{AssetId, ItemId},
    player::{MAX_SKINS, Open},
    refusal::Refusal,
};

/// A display's rotation is three quarter turns of two bits each (STORE-11).
const DISPLAY_ROTATIONS: u8 = 64;

impl Draft<'_> {
    pub fn open(&mut self, target: Target, quick_grab: bool) -> Result<(), Refusal> {
        self.require_may_try_to_open()?;
        if self.player.open.is_some() {
            return Err(Refusal::CloseFirst);
        }
        self.require_access()?;
        self.require_not_busy()?;
        let virtual_storage = self.ask(|hooks, scene| hooks.before_open(scene, quick_grab))?;
        self.note_use();
        if let Some(storage) = virtual_storage {
            let virtual_storage = Some(self.provide(storage)?);
            self.player.open = Some(Open { target, is_trunk: false, virtual_storage });
            return Ok(());
        }
        self.evict_other_opener();
        if quick_grab && self.display().is_some() {
            return self.quick_grab();
        }
        let is_trunk = self.subject().is_vehicle();
        self.player.open = Some(Open { target, is_trunk, virtual_storage: None });
        self.staged.locked = Some(target.id);
        Ok(())
    }

    pub fn close(&mut self) {
        let Some(open) = self.player.open.take() else { return };
        let closed = self.entities.closing(open.target.id, CloseReason::Released);
        self.effects.closed.extend(closed.filter(|closed| closed.player == self.player.id));
    }

    /// Runs an action that may use page 7.
    pub fn run_at_container(&mut self, container: Target, action: &Action) -> Result<(), Refusal> {
        use Action::{Drop, Merge, Move, Swap, Take, Wear};
        if !matches!(
            action,
            Take { .. } | Drop { .. } | Move { .. } | Swap { .. } | Merge { .. } | Wear { .. }
        ) {
            return Err(Refusal::WrongKind);
        }
        self.enter(container)?;
        let region = action.region(self.player.pose)?;
        if matches!(action, Take { .. }) && region != Some(container.region) {
            return Err(Refusal::OtherRegion);
        }
        let shown = self.shown_item();
        self.run(action)?;
        if self.shown_item() != shown {
            self.dress_display();
        }
        self.note_use();
        Ok(())
    }

    pub fn rotate_display(&mut self, rotation: u8) -> Result<(), Refusal> {
        self.require_alive()?;
        self.require_near()?;
        self.display().ok_or(Refusal::WrongKind)?.rotation = rotation;
        self.require_access()?;
        if rotation >= DISPLAY_ROTATIONS {
            return Err(Refusal::BadAmount);
        }
        self.note_use();
        Ok(())
    }

    pub fn set_skins(&mut self, skins: &[(AssetId, Skin)]) -> Result<(), Refusal> {
        let is_long = |skin: &Skin| skin.tags.len().max(skin.properties.len()) > MAX_SKIN_TEXT_BYTES;
        if skins.len() > MAX_SKINS || skins.iter().any(|(_, skin)| is_long(skin)) {
            return Err(Refusal::BadAmount);
        }
        self.player.skins = skins.iter().cloned().collect();
        Ok(())
    }

    /// STORE-3, STORE-8: only another player's live lock, held from nearby, is in the way.
    pub fn require_not_busy(&self) -> Result<(), Refusal> {
        let id = self.subject().id;
        let is_anothers = self.entities.opener(id).is_some_and(|opener| *opener != self.player.id);
        if is_anothers && self.entities.staleness(id, self.now).is_none() {
            Err(Refusal::Busy)
        } else {
            Ok(())
        }
    }

    /// STORE-6, then STORE-4.
    fn require_may_try_to_open(&self) -> Result<(), Refusal> {
        let subject = self.subject();
        subject.contents().ok_or(Refusal::WrongKind)?;
        if self.map.storage_kind_of(subject).is_some_and(|kind| !kind.players_can_open) {
            return Err(Refusal::CannotBeOpened);
        }
        self.require_alive()?;
        if self.player.open.as_ref().is_some_and(|open| open.is_trunk) {
            return Err(Refusal::UsingTrunk);
        }
        self.require_free()?;
        self.require_near()?;
        self.require_seen()
    }

    fn evict_other_opener(&mut self) {
        let id = self.subject().id;
        let closed =
            self.entities.staleness(id, self.now).and_then(|reason| self.entities.closing(id, reason));
        self.effects.closed.extend(closed.filter(|closed| closed.player != self.player.id));
    }

    /// Makes the open container the subject, and page 7 reachable.
    fn enter(&mut self, container: Target) -> Result<(), Refusal> {
        self.select(container)?;
        let player = &self.player;
        let open =
            player.open.as_ref().filter(|open| open.target.id == container.id).ok_or(Refusal::NotOpen)?;
        player.container(self.entities).ok_or(Refusal::NotOpen)?;
        if open.virtual_storage.is_some() {
            self.require_near()?;
        } else {
            match self.entities.check_lock(self.map, container.id, &player.id, player.pose.position, self.now)
            {
                Ok(()) => self.staged.locked = Some(container.id),
                Err(CloseReason::OutOfRange) => return Err(Refusal::TooFar),
                Err(_) => return Err(Refusal::NotOpen),
            }
        }
        // A vehicle may have taken it to another region.
        self.player.open.iter_mut().for_each(|open| open.target = container);
        self.at_container = true;
        Ok(())
    }

    /// Makes or resizes a hook's storage, and returns its name. It never shrinks past an item.
    fn provide(&mut self, VirtualStorage { name, size }: VirtualStorage) -> Result<String, Refusal> {
        if !(1..=MAX_VIRTUAL_NAME_BYTES).contains(&name.len())
            || size.width.max(size.height) > MAX_VIRTUAL_SIDE
        {
            return Err(Refusal::Vetoed);
        }
        let pages = &mut self.player.virtual_storage;
        if !pages.contains_key(&name) && pages.len() >= MAX_VIRTUAL_STORAGES {
            pages.retain(|_, page| !page.items.is_empty());
            if pages.len() >= MAX_VIRTUAL_STORAGES {
                return Err(Refusal::InventoryTooLarge);
            }
        }
        let page = pages.entry(name.clone()).or_default();
        let all_fit =
            page.items.iter().all(|placed| Footprint::of(placed, self.map.catalogue()).is_inside(size));
        let least = if all_fit { size } else { page.size };
        page.size = Size { width: size.width.max(least.width), height: size.height.max(least.height) };
        Ok(name)
    }

    /// STORE-7.
    fn quick_grab(&mut self) -> Result<(), Refusal> {
        let (id, _) = self.shown_item().ok_or(Refusal::NoSuchItem)?;
        let item = self.page_mut(AnyPage::Open).items.remove(0).item;
        let spot = self.forced_spot(&item)?;
        self.ask_to_move(&item, &End::Container, &self.end_of_forced(spot))?;
        self.display().into_iter().for_each(|display| display.skin = Skin::default());
        self.put_or_spill(Loose::new(item, Place::Container(self.subject().id), Cause::Moved), spot);
        self.effects.subjects.push(id);
        Ok(())
    }

    /// STORE-10: the skin is looked up once, when the first item changes.
    pub fn dress_display(&mut self) {
        let skin = self.shown_item().and_then(|(_, asset)| {
            let shared = self.map.catalogue().items.get(&asset).map(|kind| kind.skin_lookup);
            self.player.skins.get(&shared.filter(|&shared| shared != AssetId(0)).unwrap_or(asset)).cloned()
        });
        if let Some(display) = self.display() {
            display.skin = skin.unwrap_or_default();
        }
    }

    fn shown_item(&self) -> Option<(ItemId, AssetId)> {
        self.subject().shown_item().map(|item| (item.id, item.asset))
    }

    fn display(&mut self) -> Option<&mut Display> {
        match &mut self.subject_mut().body {
            Body::Storage(Storage { display, .. }) => display.as_mut(),
            _ => None,
        }
    }
}
