//! Random play by three players with containers, generators and vehicles, on both sides of a border.

use std::collections::BTreeSet;

use rand::{Rng as _, SeedableRng, seq::IteratorRandom};
use worldkeep_world::hooks::VirtualStorage;

use crate::{
    base::*,
    model::{Model, check_layout},
    random_play::{Dice, Progress},
};

const BUILDABLE: [AssetId; 8] = [CRATE, CRATE, RACK, LOCKER, WALL, DOOR, GENERATOR, LAMP];

impl Dice {
    fn spot(&mut self) -> Vec3 {
        Vec3::new(self.0.random_range(-4.0..4.0), 0.0, self.0.random_range(60.0..68.0))
    }

    fn target(&mut self, game: &Game, suits: impl Fn(&Entity) -> bool) -> Target {
        let found = game.all_entities().filter(|(_, entity)| suits(entity)).choose(&mut self.0);
        game.target(found.map_or(EntityId(0), |(_, entity)| entity.id))
    }

    fn carried(&mut self, game: &Game, suits: impl Fn(AssetId) -> bool) -> ItemId {
        let found = game.player.inventory.items().filter(|item| suits(item.asset)).choose(&mut self.0);
        found.map_or(ItemId(0), |item| item.id)
    }

    fn on_page_7(&mut self, game: &Game) -> Action {
        let stored =
            game.player.container(&game.entities).and_then(|page| page.items.iter().choose(&mut self.0));
        let (stored, held) = (stored.map_or(ItemId(0), |placed| placed.item.id), self.owned(game));
        let (item, other) = self.pick(&[(stored, held), (held, stored)]);
        let (own, cell) =
            (self.destination(), cell(self.pick(&[0, 1, 3]), self.pick(&[0, 1, 2]), self.0.random()));
        let to = self.pick(&[PAGE_7, PAGE_7, Destination::Container(Some(cell)), own]);
        match self.0.random_range(0..10) {
            0 => take(game.on_ground().first().copied().unwrap_or(item), to),
            1 => Action::Drop { item, amount: self.amount(), landing: None },
            2 => Action::Swap { first: item, first_rotation: 0, second: other, second_rotation: 1 },
            3 => Action::Merge { item, onto: other },
            4 => Action::Wear { item },
            _ => Action::Move { item, amount: self.amount(), to },
        }
    }

    fn verb(&mut self, game: &Game) -> Action {
        let can = self.carried(game, |asset| asset == JERRYCAN);
        let (suits, verb): (fn(&Entity) -> bool, _) = match self.0.random_range(0..14) {
            0..5 => (|entity| entity.contents().is_some(), Verb::Open { quick_grab: self.0.random() }),
            5 | 6 => (|entity| entity.asset == GENERATOR, Verb::Pour { can }),
            7 | 8 => (|entity| entity.asset == GENERATOR, Verb::SetGenerator { on: self.0.random_bool(0.8) }),
            9 => (|entity| entity.asset == DOOR, Verb::SetDoor { open: self.0.random() }),
            10 => (|_| true, Verb::Salvage),
            11 => (|_| true, Verb::Damage { amount: 120 }),
            _ => (Entity::is_vehicle, Verb::MoveVehicle { transform: upright(self.spot()) }),
        };
        Action::Use { target: self.target(game, suits), verb }
    }

    fn base_action(&mut self, game: &Game) -> Action {
        match (self.0.random_range(0..100), &game.player.open) {
            (0..40, Some(open)) => Action::AtContainer {
                container: game.target(open.target.id),
                action: self.on_page_7(game).into(),
            },
            (40..48, Some(_)) => Action::Close,
            (..70, _) => self.verb(game),
            (70..80, _) => {
                let vehicle = self.0.random_bool(0.5).then(|| self.target(game, Entity::is_vehicle));
                let position =
                    if vehicle.is_some() { Vec3::X * self.0.random_range(0.0..18.0) } else { self.spot() };
                let item = self.carried(game, |asset| BUILDABLE.contains(&asset));
                Action::Place { item, transform: upright(position), vehicle }
            }
            (80..90, _) => {
                let asset = self.pick(&BUILDABLE);
                step(grant(
                    NewItem { origin: Origin::Admin, ..new(self.pick(&[asset, asset, JERRYCAN])) },
                    Automatic,
                ))
            }
            (90, _) => {
                create(NewKind::Vehicle { trunk: size(3, 3), health: 300, locked: false }, CAN, self.spot())
            }
            _ => self.action(game),
        }
    }
}

/// Each consumer on a vehicle is covered just if a search of all generators says so.
fn check_wiring(game: &Game) -> usize {
    let lamps = game.all_entities().filter(|(_, entity)| entity.asset == LAMP && entity.vehicle.is_some());
    lamps
        .filter(|(_, lamp)| {
            let covered = game.all_entities().any(|(_, source)| {
                matches!(source.body, Body::Generator(generator) if generator.is_live())
                    && source.vehicle == lamp.vehicle
                    && source.transform.position.distance(lamp.transform.position) < 16.0
            });
            assert_eq!(lamp.covered, covered, "{lamp:?}");
            covered
        })
        .count()
}

/// Returns what happened, and for how many turns a lamp was lit.
fn play(seed: u64) -> (Vec<Effects>, usize) {
    let mut game = Game::base_with(|content| {
        content.settings.barricade_decay_seconds = 40.0;
        kind(content, JERRYCAN).admin_state = Some(vec![5, 0]);
        storage_kind(content, CRATE).default_items =
            vec![DefaultItem { source: SpawnTarget::Item(NAILS), copies: 2, origin: Origin::World }];
    });
    let (mut dice, mut model) = (Dice(Rng::seed_from_u64(seed)), Model::default());
    let (mut history, mut lit) = (Vec::new(), 0);
    for turn in 0..700 {
        let _progress = Progress { seed, turn };
        game.play_as(dice.pick(&["ann", "ann", "bob", "eve"]));
        game.player.pose.position = dice.spot();
        game.script.veto = dice.0.random_bool(0.1).then_some(|_| true);
        game.script.virtual_storage =
            dice.0.random_bool(0.1).then(|| VirtualStorage { name: "bank".into(), size: size(2, 2) });
        for _ in 0..2 {
            let effects = game.advance(turn * 100, usize::MAX);
            model.follow(&effects, &game);
            history.push(effects);
            std::mem::swap(&mut game.region, &mut game.west);
        }
        game.entities.expire(game.now);
        let action = dice.base_action(&game);
        let effects = game.try_act(&action).unwrap_or_default();
        model.follow(&effects, &game);
        check_layout(&game);
        lit += check_wiring(&game);
        history.push(effects);
    }
    (history, lit)
}

#[test]
fn random_bases_keep_each_item_in_one_place_and_the_effects_tell_all() {
    let (histories, lit): (Vec<_>, Vec<_>) = (0..12).map(play).unzip();
    let effects = || histories.iter().flatten();
    let causes: BTreeSet<_> =
        effects().flat_map(|effects| &effects.moves).map(|line| line.cause as u8).collect();
    for cause in [Cause::Built, Cause::Salvaged, Cause::Spilled, Cause::Stocked, Cause::Split, Cause::Merged]
    {
        assert!(causes.contains(&(cause as u8)), "play should reach {cause:?}");
    }
    let crossed = |change: &EntityChange| change.from.zip(change.to).is_some_and(|(from, to)| from != to);
    assert!(effects().flat_map(|effects| &effects.entities).any(crossed));
    assert!(lit.iter().any(|&turns| turns > 0), "play should light a lamp");
    assert_eq!(histories[1], play(1).0);
}
