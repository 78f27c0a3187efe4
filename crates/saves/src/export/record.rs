//! One entity as a record.

use worldkeep_formats::save::{
    self, AssetRef, Container, Door, FIRST_TRUE_ANGLES, Layer, NEVER_DECAYS, Record, Shown, placement_angles,
    true_angles,
};
use worldkeep_world::{
    Vec3,
    content::Role,
    entity::{Body, Display, Storage},
    packed::owner_number,
};

use super::{Writer, piece::Piece};

const MAX_STATE_BYTES: usize = u16::MAX as usize;

impl Writer<'_> {
    pub(super) fn record(&mut self, piece: &Piece, asset: AssetRef, version: u8) -> Result<Record, String> {
        let Piece { entity, provenance, .. } = piece;
        let lock = [owner_number(&entity.owner), entity.group];
        if lock[0] == 0 && !entity.owner.is_empty() {
            self.notes
                .add("owners who have no Steam id, written as nobody", format_args!("{:?}", entity.owner));
        }
        let [owner, group] = match provenance.owners[..] {
            [owner, group, ref imported_lock @ ..] if imported_lock == lock => [owner, group],
            _ => lock,
        };
        let health = entity.health.try_into().unwrap_or_else(|_| {
            self.notes.add("entities whose health is cut to 65,535", entity.id.0);
            u16::MAX
        });
        Ok(Record {
            span: 0..0,
            asset,
            instance_id: provenance.instance_id,
            health,
            state: self.state(piece, lock, version)?,
            position: entity.transform.position,
            angles: angles(piece, version),
            owner,
            group,
            last_active: Some(self.last_active(piece)),
            build: piece.build,
        })
    }

    fn state(&mut self, piece: &Piece, [owner, group]: [u64; 2], version: u8) -> Result<Vec<u8>, String> {
        let (entity, tail) = (&piece.entity, piece.provenance.tail.clone());
        let mut items = 0;
        let state = match &entity.body {
            Body::Plain { state } => state.clone(),
            Body::Structure | Body::Vehicle(_) | Body::Fixture => Vec::new(),
            &Body::Door { open } => Door { owner, group, open, tail }.write(),
            &Body::Generator(mut generator) => {
                let kind =
                    self.content.catalogue.items.get(&entity.asset).and_then(|kind| kind.barricade.as_ref());
                if let Some(Role::Generator(kind)) = kind.map(|kind| &kind.role) {
                    generator = generator.at(kind, self.now);
                }
                self.counts.fuel += u64::from(generator.fuel);
                save::Generator { on: generator.on, fuel: generator.fuel, tail, missing: 0 }.write()
            }
            Body::Storage(Storage { page, display }) => {
                let container = Container {
                    owner,
                    group,
                    items: self.items(page, format_args!("container {}", entity.id.0)),
                    display: display.as_ref().map(shown),
                    tail,
                    ..Container::default()
                };
                items = container.items.len();
                container.write(version).map_err(|cause| cause.to_string())?
            }
        };
        if state.len() > MAX_STATE_BYTES {
            return Err(format!("{} bytes, with room for {MAX_STATE_BYTES}", state.len()));
        }
        self.counts.items += items as u64;
        Ok(state)
    }

    /// The game drops what has been idle too long, so time counts only where it counted here.
    fn last_active(&self, piece: &Piece) -> u32 {
        let Some(active) = piece.entity.active else { return NEVER_DECAYS };
        let decay_seconds = match piece.layer() {
            Layer::Barricades => self.content.settings.barricade_decay_seconds,
            Layer::Structures => self.content.settings.structure_decay_seconds,
        };
        let idle = if decay_seconds > 0.0 { self.now.since(active).as_secs() } else { 0 };
        let last_active = self.unix_seconds.saturating_sub(idle.try_into().unwrap_or(u32::MAX));
        // A time in the future is how a server shields a thing from decay.
        piece.provenance.last_active.filter(|&saved| saved > self.unix_seconds).unwrap_or(last_active)
    }
}

fn angles(piece: &Piece, version: u8) -> Vec3 {
    let rotation = piece.entity.transform.rotation;
    if piece.layer() == Layer::Structures || version >= FIRST_TRUE_ANGLES {
        return rotation;
    }
    let is_door = matches!(piece.entity.body, Body::Door { .. });
    let saved = piece.provenance.placement.first_chunk().copied().map(Vec3::from_array);
    saved
        .filter(|&saved| true_angles(saved, is_door) == rotation)
        .unwrap_or_else(|| placement_angles(rotation, is_door))
}

fn shown(Display { skin, rotation }: &Display) -> Shown {
    let (tags, properties) = (skin.tags.clone().into(), skin.properties.clone().into());
    Shown { skin: skin.id, mythic: skin.mythic, tags, properties, rotation: *rotation }
}
