//! Edits of level objects. Sight and landing change at once; entities follow when their region next runs.

use std::collections::BTreeSet;

use worldkeep_api::routes::MapId;
use worldkeep_world::level::Revision;

use super::Shard;

impl Shard {
    pub fn handle_edit(&mut self, id: MapId, revision: &Revision) {
        let served = self.served(id);
        let map = served.map.as_mut().expect("edits come after the content");
        map.apply(revision);
        let mut regions: BTreeSet<_> = revision.pieces.iter().map(|piece| piece.born_region).collect();
        let changed = revision.pieces.iter().map(|piece| piece.object.id());
        for object in changed.chain(revision.removed.iter().copied()) {
            regions.extend(served.entities.recheck(map, object));
        }
        regions.extend(served.ahead.extract_if(.., |region| {
            served.regions.get(region).is_none_or(|held| !held.region.is_ahead_of(map))
        }));
        regions.into_iter().for_each(|region| served.schedule(region));
    }
}
