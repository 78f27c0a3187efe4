//! An editor, and a game that hears of its edits.

pub use worldkeep_world::level::*;

pub use crate::base::*;

/// The legacy ids of a kind of object shaped like a wall, and of one that needs power.
pub const FENCE: u16 = 1;
pub const STREET_LAMP: u16 = 2;
pub const FIRST: u64 = FIRST_BUILDABLE_ID;
pub const WEST: Vec3 = Vec3::new(-5.0, 0.0, 64.0);

/// A base whose crates start with two cans.
pub fn site() -> Game {
    Game::base_with(|content| {
        storage_kind(content, CRATE).default_items =
            vec![DefaultItem { source: SpawnTarget::Item(CAN), copies: 2, origin: Origin::World }];
        let boxes = vec![block(Vec3::ZERO, [6.0, 4.0, 0.5])];
        content.catalogue.objects = vec![
            ObjectKind { legacy_id: FENCE, boxes, ..ObjectKind::default() },
            ObjectKind { legacy_id: STREET_LAMP, needs_power: true, ..ObjectKind::default() },
        ];
    })
}

pub fn buildable(id: u64, asset: AssetId, position: Vec3) -> MapObject {
    MapObject::Buildable { id, buildable: Buildable::new(asset, position, Vec3::ZERO) }
}

pub fn object(id: u32, legacy_id: u16, position: Vec3) -> MapObject {
    MapObject::Object(LevelObject { id, legacy_id, position, ..LevelObject::default() })
}

pub fn born(object: MapObject, revision: u64) -> Option<Piece> {
    let born_region = object.region()?;
    Some(Piece {
        object,
        version: revision,
        born_revision: revision,
        born_region,
        conversion: None,
        dormant: false,
    })
}

/// Makes revisions, as persistence does. The first is the fixture's empty one.
#[derive(Default)]
pub struct Editor(pub Vec<Revision>);

impl Editor {
    /// As it last was, even if it has been removed since.
    pub fn piece(&self, id: u64) -> Piece {
        let mut pieces = self.0.iter().flat_map(|revision| &revision.pieces);
        pieces.rfind(|piece| piece.object.id() == id).unwrap().clone()
    }

    pub fn add(&mut self, object: MapObject) {
        self.put(born(object, self.next()).unwrap());
    }

    pub fn put(&mut self, piece: Piece) {
        let number = self.next();
        self.0.push(Revision {
            number,
            pieces: vec![Piece { version: number, ..piece }],
            removed: Vec::new(),
        });
    }

    pub fn shift(&mut self, id: u64, to: Vec3) {
        let mut piece = self.piece(id);
        match &mut piece.object {
            MapObject::Object(object) => object.position = to,
            MapObject::Buildable { buildable, .. } => buildable.position = to,
        }
        self.put(piece);
    }

    pub fn remove(&mut self, id: u64) {
        self.0.push(Revision { number: self.next(), pieces: Vec::new(), removed: vec![id] });
    }

    pub fn put_back(&mut self, id: u64) {
        self.add(self.piece(id).object);
    }

    /// Ann's wall.
    pub fn convert(&mut self, id: u64, entity: EntityId, position: Vec3) {
        let conversion = Some(Conversion { entity, owner: "ann".into(), group: 7, adopt_only: true });
        self.put(Piece { conversion, ..born(buildable(id, WALL, position), self.next()).unwrap() });
    }

    pub fn undo_conversion(&mut self, id: u64) {
        self.put(Piece { dormant: true, ..self.piece(id) });
    }

    pub fn next(&self) -> u64 {
        self.0.len() as u64 + 2
    }
}

impl Game {
    /// Takes in the revisions up to `last`.
    pub fn hear(&mut self, editor: &Editor, last: u64) {
        let known = self.map.revision();
        for revision in editor.0.iter().filter(|revision| (known + 1..=last).contains(&revision.number)) {
            self.map.apply(revision);
            for id in revision.pieces.iter().map(|piece| piece.object.id()).chain(revision.removed.clone()) {
                self.entities.recheck(&self.map, id);
            }
        }
    }

    /// Takes in all revisions, and runs the home region.
    pub fn catch_up(&mut self, editor: &Editor) -> Effects {
        self.hear(editor, u64::MAX);
        let effects = self.advance(self.now.0, 0);
        assert!(!self.region.is_behind(&self.map, &self.entities));
        effects
    }

    #[track_caller]
    pub fn only_entity(&self) -> &Entity {
        let all: Vec<_> = self.all_entities().collect();
        assert_eq!(all.len(), 1, "{all:?}");
        all[0].1
    }
}
