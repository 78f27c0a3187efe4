//! `[object_boxes]` and `[barricade_boxes]`: shapes for the kinds of an imported map, which has none.

use uuid::Uuid;
use worldkeep_world::{
    content::{Content, ObjectKind},
    ids::AssetId,
};

use super::{barricades::own_boxes, document::Document, source::Source};
use crate::Error;

pub fn give_boxes(document: &Document, content: &mut Content, source: &mut Source) -> Result<(), Error> {
    for (key, solids) in &document.object_boxes {
        let Some(id) = ObjectId::parse(key.get_ref()) else {
            return Err(
                source.error(key, format!("`{key}` is neither a GUID nor a legacy id from 1 to 65535"))
            );
        };
        let boxes = own_boxes(solids, source)?;
        declare_if_placed(id, content);
        let mut kinds = content
            .catalogue
            .objects
            .iter_mut()
            .filter(|kind| id.names(kind.guid, kind.legacy_id))
            .peekable();
        if kinds.peek().is_none() {
            source.set_aside(key, format!("the shape of object {key}"), "the map has no such object");
        }
        kinds.for_each(|kind| kind.boxes.clone_from(&boxes));
    }
    for (key, solids) in &document.barricade_boxes {
        let Ok(id) = key.get_ref().parse().map(AssetId) else {
            return Err(source.error(key, format!("`{key}` is not an item's id")));
        };
        let boxes = own_boxes(solids, source)?;
        match content.catalogue.items.get_mut(&id).and_then(|item| item.barricade.as_mut()) {
            Some(barricade) => barricade.boxes = boxes,
            None => {
                source.set_aside(
                    key,
                    format!("the shape of barricade {id}"),
                    "the map has no such barricade",
                );
            }
        }
    }
    Ok(())
}

#[derive(Clone, Copy)]
enum ObjectId {
    Guid(Uuid),
    Legacy(u16),
}

impl ObjectId {
    fn parse(key: &str) -> Option<Self> {
        let guid = Uuid::try_parse(key).ok().filter(|guid| !guid.is_nil()).map(Self::Guid);
        guid.or_else(|| key.parse().ok().filter(|&id| id != 0).map(Self::Legacy))
    }

    fn names(self, guid: Uuid, legacy_id: u16) -> bool {
        match self {
            Self::Guid(own) => own == guid,
            Self::Legacy(own) => own == legacy_id,
        }
    }
}

/// A map may place objects whose assets were not imported. Such an object needs a kind to hold its boxes.
fn declare_if_placed(id: ObjectId, content: &mut Content) {
    if !content.catalogue.objects.iter().any(|kind| id.names(kind.guid, kind.legacy_id))
        && let Some(placed) = content.objects.iter().find(|object| id.names(object.guid, object.legacy_id))
    {
        let kinds = &mut content.catalogue.objects;
        kinds.push(ObjectKind { guid: placed.guid, legacy_id: placed.legacy_id, ..ObjectKind::default() });
    }
}
