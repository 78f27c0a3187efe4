//! Two shards that hear of edits late, crash, and hand their regions to others that lag further.

use std::collections::BTreeSet;

use rand::{Rng as _, SeedableRng};

use crate::editing::*;

const STEPS: u64 = 60;
const LAMP_OBJECT: u64 = 0;

/// Each holds its game's `region`.
struct Cluster {
    shards: [Game; 2],
    arriving: Vec<(RegionId, Entity)>,
    /// Those that the ledger says exist.
    items: BTreeSet<ItemId>,
}

impl Cluster {
    fn new() -> Self {
        let (east, mut west) = (site(), site());
        std::mem::swap(&mut west.region, &mut west.west);
        west.ids.consume(500_000);
        Self { shards: [east, west], arriving: Vec::new(), items: BTreeSet::new() }
    }

    fn run(&mut self, shard: usize) {
        let game = &mut self.shards[shard];
        let effects = game.advance(0, 0);
        for moved in effects.moves {
            let made = moved.from == Place::Nowhere;
            assert!(if made { self.items.insert(moved.item) } else { self.items.remove(&moved.item) });
        }
        for change in effects.entities.iter().filter(|change| change.to == Some(game.west.id())) {
            self.arriving.push((game.west.id(), game.entities.remove(change.id).unwrap()));
        }
    }

    fn deliver(&mut self, shard: usize) {
        let game = &mut self.shards[shard];
        for (region, entity) in self.arriving.extract_if(.., |(region, _)| *region == game.region.id()) {
            game.entities.insert(&game.map, region, entity);
        }
    }

    fn hand_over(&mut self, shard: usize, editor: &Editor, revision: u64) {
        let game = &mut self.shards[shard];
        game.map = site().map;
        game.hear(editor, revision);
        game.restart();
        game.region = Region::new(game.region.id(), game.region.timers(), []);
        game.region.recheck_fixtures(&game.map);
    }
}

#[test]
fn obj_2_power_12_every_model_ends_with_one_entity_however_shards_lag() {
    for seed in 0..300 {
        let (mut rng, mut cluster, mut editor) =
            (Rng::seed_from_u64(seed), Cluster::new(), Editor::default());
        editor.add(object(0, STREET_LAMP, NEAR));
        editor.add(buildable(FIRST, CRATE, WEST));
        let mut standing = BTreeSet::from([LAMP_OBJECT, FIRST]);
        for turn in 0..STEPS {
            let (shard, id) = (rng.random_range(0..2), [LAMP_OBJECT, FIRST][rng.random_range(0..2)]);
            let revision = rng.random_range(1..editor.next());
            match rng.random_range(0..9) {
                0..=2 if standing.insert(id) => editor.put_back(id),
                0 | 1 => editor.shift(id, [NEAR, WEST][shard] + Vec3::Y * turn as f32),
                2 => editor.remove(standing.take(&id).unwrap()),
                3 | 4 => cluster.shards[shard].hear(&editor, revision + 3),
                5 => cluster.hand_over(shard, &editor, revision),
                6 => cluster.deliver(shard),
                _ => cluster.run(shard),
            }
        }
        for shard in [0, 1, 0, 1] {
            cluster.shards[shard].hear(&editor, u64::MAX);
            cluster.deliver(shard);
            cluster.run(shard);
        }
        let entities = || cluster.shards.iter().flat_map(Game::all_entities).map(|(_, entity)| entity);
        let mut found: Vec<_> =
            entities().map(|it| (it.link.unwrap().object, it.transform.position)).collect();
        found.sort_by_key(|&(id, _)| id);
        let wanted: Vec<_> = standing.iter().map(|&id| (id, editor.piece(id).object.position())).collect();
        assert_eq!((found, cluster.arriving.len()), (wanted, 0), "seed {seed}");
        let stored = entities().flat_map(Entity::contents).flat_map(|page| &page.items);
        assert_eq!(
            stored.map(|placed| placed.item.id).collect::<BTreeSet<_>>(),
            cluster.items,
            "seed {seed}"
        );
    }
}
