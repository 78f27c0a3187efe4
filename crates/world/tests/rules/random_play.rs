//! Random play, followed by the model. A failure prints its seed and turn.

use std::collections::BTreeSet;

use rand::{
    Rng as _, SeedableRng,
    seq::{IndexedRandom, IteratorRandom},
};

use crate::{
    fixture::*,
    model::{Model, check_layout},
};

pub struct Dice(pub Rng);

impl Dice {
    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.0).unwrap()
    }

    pub fn owned(&mut self, game: &Game) -> ItemId {
        game.player.inventory.items().choose(&mut self.0).map_or(ItemId(0), |item| item.id)
    }

    pub fn amount(&mut self) -> Option<u32> {
        self.0.random_bool(0.3).then(|| self.0.random_range(0..33))
    }

    pub fn destination(&mut self) -> Destination {
        let page = self.pick(&[Primary, Secondary, Hands, Hands, Backpack, Backpack, Shirt]);
        let cell = cell(self.0.random_range(0..5), self.0.random_range(0..4), self.0.random());
        self.pick(&[Automatic, Automatic, Destination::Page(page), Destination::Cell(page, cell)])
    }

    fn new_item(&mut self) -> NewItem {
        let any = AssetId(self.0.random_range(1..=UNKNOWN.0));
        let origin = self.pick(&[Origin::World, Origin::Craft]);
        NewItem { amount: self.amount(), origin, ..new(self.pick(&[any, any, NAILS])) }
    }

    fn step(&mut self, game: &Game) -> Step {
        match self.0.random_range(0..6) {
            0 => spawn(self.new_item(), game.player.pose.position, Placement::Wide),
            1 => Step::Consume { item: self.owned(game), amount: self.amount() },
            2 => {
                Step::Change { item: self.owned(game), amount: self.amount(), quality: Some(9), state: None }
            }
            _ => Step::Grant { item: self.new_item(), to: self.destination(), drop_if_full: self.0.random() },
        }
    }

    pub fn action(&mut self, game: &Game) -> Action {
        let (item, other) = (self.owned(game), self.owned(game));
        match self.0.random_range(0..100) {
            0..20 => take(game.on_ground().choose(&mut self.0).copied().unwrap_or(item), self.destination()),
            20..27 => Action::Drop { item, amount: self.amount(), landing: None },
            27..42 => Action::Move { item, amount: self.amount(), to: self.destination() },
            42..54 => {
                let (first_rotation, second_rotation) = self.0.random();
                Action::Swap { first: item, first_rotation, second: other, second_rotation }
            }
            54..62 => Action::Merge { item, onto: other },
            62..70 => Action::Wear { item },
            70..72 => {
                Action::TakeOff { garment: self.pick(&[Garment::Backpack, Garment::Shirt, Garment::Hat]) }
            }
            72 => Action::Die { pvp: self.0.random() },
            73..83 if game.player.dead => Action::Respawn { at: None },
            _ => {
                Action::Transact { steps: (0..self.0.random_range(1..4)).map(|_| self.step(game)).collect() }
            }
        }
    }
}

/// Says where play had got to if an assertion fails.
pub struct Progress {
    pub seed: u64,
    pub turn: u64,
}

impl Drop for Progress {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("seed {}, turn {}", self.seed, self.turn);
        }
    }
}

fn play(seed: u64) -> Vec<Effects> {
    // The player stands at a corner of the region, where drops are clamped.
    let position = Vec3::new(0.1, 1.0, 0.1);
    let mut game = Game::with(|content| {
        add_loot(content, 8, 1.0);
        content.loot_tables[0].source =
            LootSource::Tiers(vec![Tier { chance: 1.0, items: vec![NAILS, POUCH] }]);
        content.player_spawns = vec![PlayerSpawn { position, yaw: 200.0 }];
        content.settings.death_pve = DeathLoss { weapons: false, clothes: false, item_chance: 0.5 };
    });
    game.player.pose.position = position;
    game.rng = Rng::seed_from_u64(seed);
    let (mut dice, mut model) = (Dice(Rng::seed_from_u64(!seed)), Model::default());
    let mut history = Vec::new();
    for turn in 0..500 {
        let _progress = Progress { seed, turn };
        let effects = match dice.0.random_range(0..100) {
            0 => game.region.clear(dice.pick(&[None, Some(Sphere { centre: position, radius: 0.5 })])),
            1..10 => {
                let effects = game.advance(turn * 5000, usize::MAX);
                assert!(game.deadline().is_none_or(|due| due > game.now.0));
                effects
            }
            _ => {
                let action = dice.action(&game);
                game.try_act(&action).unwrap_or_default()
            }
        };
        model.follow(&effects, &game);
        check_layout(&game);
        history.push(effects);
    }
    history
}

#[test]
fn random_play_keeps_each_item_in_one_place_and_the_effects_tell_all() {
    let lines = (0..60).flat_map(play).flat_map(|effects| effects.moves);
    let causes: BTreeSet<_> = lines.map(|line| line.cause as u8).collect();
    assert_eq!(causes.len(), Cause::Cleared as usize + 1, "play should reach every cause");
}

#[test]
fn one_seed_gives_one_history() {
    assert_eq!(play(1), play(1));
    assert_ne!(play(1), play(2));
}
