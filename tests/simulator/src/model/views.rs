//! No client sees what was not committed: a version has one content, and never runs ahead of the database.

use std::collections::{BTreeMap, btree_map::Entry};

use worldkeep_api::v1::{self, event::Kind};
use worldkeep_client::Mirror;

use super::{
    Verdict, require,
    rows::{Outline, Rows, Tables},
};
use crate::island::{self, CORNERS};

const MAP: u32 = 1;

/// Something that has a version.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    Ground(u32),
    Entities(u32),
    Player(String),
}

/// In order of id.
#[derive(Debug, PartialEq)]
enum Content {
    Ground(Vec<v1::GroundItem>),
    Entities(Vec<Outline>),
    Player(Vec<v1::HeldItem>),
}

impl Content {
    fn player(items: impl Iterator<Item = v1::HeldItem>) -> Self {
        let mut items: Vec<_> = items.collect();
        items.sort_by_key(|held| held.item.as_ref().map(|item| item.id));
        Self::Player(items)
    }
}

#[derive(Default)]
pub struct Views {
    committed: BTreeMap<Subject, u64>,
    /// From the database or from the first client that saw it: a batch may hold several versions.
    contents: BTreeMap<(Subject, u64), Content>,
}

impl Views {
    pub fn committed(&mut self, rows: &Rows, changed: Tables, players: &[String]) -> Verdict {
        for (&region, &[ground, entities]) in &rows.versions {
            if changed.ground || self.committed.get(&Subject::Ground(region)) != Some(&ground) {
                let items = rows.ground.iter().filter(|(at, _)| *at == region).map(|(_, item)| item.clone());
                self.commit(Subject::Ground(region), ground, Content::Ground(items.collect()))?;
            }
            if changed.entities || self.committed.get(&Subject::Entities(region)) != Some(&entities) {
                let here = rows.entities.iter().filter(|entity| entity.region == region && !entity.arriving);
                let outlines = here.map(|entity| entity.outline.clone()).collect();
                self.commit(Subject::Entities(region), entities, Content::Entities(outlines))?;
            }
        }
        for player in players {
            let record = &rows.records[player];
            let items = record.items.iter().filter_map(|stored| stored.held.clone());
            self.commit(Subject::Player(player.clone()), record.version, Content::player(items))?;
        }
        Ok(())
    }

    fn commit(&mut self, subject: Subject, version: u64, content: Content) -> Verdict {
        let before = self.committed.insert(subject.clone(), version).unwrap_or(0);
        require!(before <= version, "{subject:?} went back from version {before} to {version}");
        self.agree(subject, version, content)
    }

    fn agree(&mut self, subject: Subject, version: u64, content: Content) -> Verdict {
        match self.contents.entry((subject, version)) {
            Entry::Vacant(entry) => drop(entry.insert(content)),
            Entry::Occupied(known) => {
                require!(
                    *known.get() == content,
                    "{:?} was {:?}, and is now {content:?}",
                    known.key(),
                    known.get()
                );
            }
        }
        Ok(())
    }

    fn see(&mut self, subject: Subject, version: u64, content: Content) -> Verdict {
        let committed = self.committed.get(&subject).copied().unwrap_or(0);
        require!(
            version <= committed,
            "saw version {version} of {subject:?}, while the database has {committed}"
        );
        self.agree(subject, version, content)
    }

    pub fn saw(&mut self, event: &Kind, mirror: &Mirror) -> Verdict {
        match event {
            Kind::RegionSnapshot(v1::RegionSnapshot { at: Some(at), .. })
            | Kind::RegionChange(v1::RegionChange { at: Some(at), .. })
            | Kind::RegionResumed(at) => self.saw_region(at, mirror),
            Kind::PlayerSnapshot(v1::Player { id: player, .. })
            | Kind::PlayerChange(v1::PlayerChange { player, .. }) => {
                mirror.player(player).map_or(Ok(()), |player| self.saw_player(player))
            }
            _ => Ok(()),
        }
    }

    pub fn saw_player(&mut self, player: &v1::Player) -> Verdict {
        self.see(
            Subject::Player(player.id.clone()),
            player.version,
            Content::player(player.items.iter().cloned()),
        )
    }

    fn saw_region(&mut self, at: &v1::RegionVersion, mirror: &Mirror) -> Verdict {
        let region = at.region.unwrap_or_default();
        let index = island::index(region);
        let seen = match at.layer() {
            v1::Layer::Unspecified => mirror
                .item_region(MAP, region)
                .map(|held| (Subject::Ground(index), Content::Ground(held.items().cloned().collect()))),
            v1::Layer::Entities => mirror.entity_region(MAP, region).map(|held| {
                (Subject::Entities(index), Content::Entities(held.entities().map(outline).collect()))
            }),
            v1::Layer::Objects => None,
        };
        seen.map_or(Ok(()), |(subject, content)| self.see(subject, at.version, content))
    }

    /// Versions are enough, since each one's content was compared when it came.
    pub fn check_current(&self, mirror: &Mirror, players: &[String]) -> Verdict {
        let regions = CORNERS.map(island::region).into_iter().flat_map(|region| {
            let index = island::index(region);
            [
                (Subject::Ground(index), mirror.item_region(MAP, region).map(|held| held.at().version)),
                (Subject::Entities(index), mirror.entity_region(MAP, region).map(|held| held.at().version)),
            ]
        });
        let players = players
            .iter()
            .map(|id| (Subject::Player(id.clone()), mirror.player(id).map(|held| held.version)));
        for (subject, held) in regions.chain(players) {
            let committed = self.committed[&subject];
            require!(
                held == Some(committed),
                "it has version {held:?} of {subject:?}, and the database {committed}"
            );
        }
        Ok(())
    }
}

fn outline(entity: &v1::Entity) -> Outline {
    Outline {
        id: entity.id,
        position: entity.transform.and_then(|transform| transform.position).unwrap_or_default(),
        on: matches!(entity.kind, Some(v1::entity::Kind::Generator(generator)) if generator.on),
        covered: entity.power.is_some_and(|power| power.covered),
    }
}
