//! A watcher who sees only [`Effects`], and checks that they tell the whole truth about a game.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::*;

#[derive(Default)]
pub struct Model {
    /// The latest line for every id ever seen.
    ledger: BTreeMap<ItemId, ItemMove>,
    ground: BTreeMap<ItemId, GroundItem>,
    entities: BTreeMap<EntityId, (RegionId, Entity)>,
    /// Each of the player's items, and where it was, when last checked.
    owned: BTreeMap<ItemId, (Item, Option<(PageId, Cell)>)>,
}

impl Model {
    pub fn follow(&mut self, effects: &Effects, game: &Game) {
        self.book(&effects.moves);
        effects.ground.iter().for_each(|change| self.replay(change));
        let lying = game.region.items().chain(game.west.items()).map(|ground| (ground.item.id, ground));
        assert!(
            self.ground.values().eq(lying.collect::<BTreeMap<_, _>>().into_values()),
            "replaying gives another ground"
        );
        self.follow_entities(&effects.entities, game);
        self.check_places(game);
        self.check_nothing_changed_silently(game);
    }

    fn book(&mut self, moves: &[ItemMove]) {
        let mut restacked = 0;
        for line in moves {
            let expected = match self.ledger.insert(line.item, *line) {
                None => (1, Place::Nowhere, 0, line.asset),
                Some(last) => {
                    assert_ne!(last.to, Place::Nowhere, "an id came back: {line:?}");
                    (last.number + 1, last.to, last.amount, last.asset)
                }
            };
            assert_eq!((line.number, line.from, line.amount_before, line.asset), expected);
            let gain = i64::from(line.amount) - i64::from(line.amount_before);
            let made = line.from == Place::Nowhere;
            let destroyed = line.to == Place::Nowhere && line.amount == 0;
            let justified = match line.cause {
                Cause::Split | Cause::Merged => {
                    restacked += gain;
                    gain != 0
                }
                Cause::Loot
                | Cause::Spawned
                | Cause::Granted
                | Cause::Salvaged
                | Cause::Stocked
                | Cause::Imported => made,
                Cause::Despawned | Cause::Cleared | Cause::Built | Cause::MapEnded => destroyed,
                Cause::Taken | Cause::Dropped | Cause::Moved | Cause::Spilled => gain == 0,
                Cause::Confiscated => gain == 0 && line.to == Place::Confiscated,
                Cause::Returned => gain == 0 && line.from == Place::Confiscated,
                Cause::Death => gain == 0 || (destroyed && line.asset == KEY),
                Cause::Consumed => gain < 0 || destroyed,
                Cause::Changed => line.from == line.to,
            };
            assert!(justified, "{line:?}");
        }
        assert_eq!(restacked, 0, "{moves:?}");
    }

    fn replay(&mut self, change: &GroundChange) {
        match change {
            GroundChange::Added { item, .. } => {
                assert_eq!(self.ground.insert(item.item.id, item.clone()), None)
            }
            GroundChange::Removed { item, .. } => assert!(self.ground.remove(item).is_some()),
            GroundChange::Cleared { items } => assert!(std::mem::take(&mut self.ground).keys().eq(items)),
        }
    }

    /// Reading again only the entities that the changes name, once each, gives them all.
    fn follow_entities(&mut self, changes: &[EntityChange], game: &Game) {
        assert_eq!(changes.iter().map(|change| change.id).collect::<BTreeSet<_>>().len(), changes.len());
        for change in changes {
            assert_eq!(self.entities.remove(&change.id).map(|(region, _)| region), change.from);
            self.entities
                .extend(change.to.map(|region| (change.id, (region, game.entity(change.id).clone()))));
        }
        assert_eq!(self.entities.len(), game.all_entities().count());
        for (region, entity) in game.all_entities() {
            assert_eq!(self.entities[&entity.id], (region, entity.clone()));
            let carrier = game.entity(entity.vehicle.unwrap_or(entity.id));
            assert_eq!(RegionId::containing(carrier.transform.position), Some(region));
        }
    }

    /// Each item is in exactly the one place where the ledger has it.
    fn check_places(&self, game: &Game) {
        let on_ground = [&game.region, &game.west].into_iter().flat_map(|region| {
            region.items().map(|ground| {
                assert_eq!(RegionId::containing(ground.position), Some(region.id()));
                (&ground.item, Place::Ground(ground.position))
            })
        });
        let owned = game.others.iter().chain([&game.player]).flat_map(|player| {
            let banked =
                player.virtual_storage.values().flat_map(|page| &page.items).map(|placed| &placed.item);
            player.inventory.items().chain(banked).map(|item| (item, Place::Player))
        });
        let stored = game.all_entities().flat_map(|(_, entity)| {
            let items = entity.contents().into_iter().flat_map(|page| &page.items);
            items.map(|placed| (&placed.item, Place::Container(entity.id)))
        });
        let mut found: Vec<_> = on_ground
            .chain(owned)
            .chain(stored)
            .map(|(item, place)| (item.id, item.moves, item.amount, place))
            .collect();
        found.sort_by_key(|&(id, ..)| id);
        let present = self.ledger.values().filter(|line| line.to != Place::Nowhere);
        assert_eq!(
            found,
            present.map(|line| (line.item, line.number, line.amount, line.to)).collect::<Vec<_>>()
        );
    }

    fn check_nothing_changed_silently(&mut self, game: &Game) {
        let now = game.player.inventory.items().map(|item| (item.id, (item.clone(), game.place_of(item.id))));
        for (id, before) in std::mem::replace(&mut self.owned, now.collect()) {
            let unmoved = self.owned.get(&id).filter(|after| after.0.moves == before.0.moves);
            assert!(unmoved.is_none_or(|after| *after == before), "{before:?} became {unmoved:?}");
        }
    }
}

/// Pages have their garments' sizes, and no cell is covered twice or lies outside its page.
pub fn check_layout(game: &Game) {
    let (inventory, kinds) = (&game.player.inventory, &game.map.content().catalogue.items);
    let garments: BTreeMap<_, _> =
        inventory.worn.iter().map(|worn| (worn.garment, worn.item.asset)).collect();
    assert_eq!(garments.len(), inventory.worn.len());
    for (garment, page) in [(Garment::Backpack, Backpack), (Garment::Shirt, Shirt), (Garment::Pants, Pants)] {
        let given = garments.get(&garment).map(|asset| kinds[asset].clothing.unwrap().page);
        assert_eq!(inventory.page(page).size, given.unwrap_or_default());
    }
    assert!(inventory.pages[..2].iter().all(|holster| holster.items.len() <= 1));
    let containers = game.all_entities().filter_map(|(_, entity)| entity.contents());
    for page in inventory.pages[2..].iter().chain(containers).chain(game.player.virtual_storage.values()) {
        let mut covered = BTreeSet::new();
        for Placed { item, cell } in &page.items {
            let Size { width, height } = kinds[&item.asset].size;
            for (across, down) in (0..width).flat_map(|x| (0..height).map(move |y| (x, y))) {
                let (across, down) = if cell.rotation % 2 == 0 { (across, down) } else { (down, across) };
                let (x, y) = (cell.x + across, cell.y + down);
                assert!(x < page.size.width && y < page.size.height && covered.insert((x, y)), "{page:?}");
            }
        }
    }
}
