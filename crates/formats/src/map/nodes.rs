//! `Nodes.dat`: place names and the safezones of older maps.

use glam::{Quat, Vec3};
use worldkeep_world::space::{OrientedBox, Sphere, Volume};

use crate::{Error, cursor::Cursor};

#[derive(Clone, Debug, PartialEq)]
pub struct NodesFile {
    pub version: u8,
    pub records: Vec<NodeRecord>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NodeRecord {
    pub position: Vec3,
    pub kind: NodeKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum NodeKind {
    Place(String),
    Safezone(Volume),
    /// A purchase, arena, deadzone, airdrop or effect, which no rule reads.
    Other,
}

impl NodesFile {
    pub(super) fn read(cursor: &mut Cursor<'_>) -> Result<Self, Error> {
        let version = cursor.version(1..=9)?;
        let records = cursor.list("the node count", |cursor| NodeRecord::read(cursor, version))?;
        Ok(Self { version, records })
    }
}

impl NodeRecord {
    pub fn safezone(&self) -> Option<Volume> {
        if let NodeKind::Safezone(volume) = self.kind { Some(volume) } else { None }
    }

    fn read(cursor: &mut Cursor<'_>, version: u8) -> Result<Self, Error> {
        let position = cursor.vec3("a node's position")?;
        let since = |first: u8, bytes: usize| if version >= first { bytes } else { 0 };
        let (kind, unused_bytes) = match cursor.u8("a node's kind")? {
            0 => (NodeKind::Place(cursor.string("a place's name")?), 0),
            1 => (NodeKind::Safezone(read_safezone(cursor, version, position)?), since(5, 2)),
            2 => (NodeKind::Other, 10),
            3 => (NodeKind::Other, 4),
            4 => (NodeKind::Other, 4 + since(7, 1)),
            5 => (NodeKind::Other, 2),
            6 => (NodeKind::Other, 7 + since(3, 13) + since(4, 1)),
            kind => {
                return Err(cursor.fault(1, format!("a node's kind is {kind}, and only 0 to 6 are known")));
            }
        };
        cursor.bytes(unused_bytes, "a node's settings")?;
        Ok(Self { position, kind })
    }
}

fn read_safezone(cursor: &mut Cursor<'_>, version: u8, position: Vec3) -> Result<Volume, Error> {
    let radius = 16.0 + 496.0 * cursor.f32("a safezone's radius")?.clamp(0.0, 1.0);
    let by_height = cursor.when(version >= 2, |cursor| cursor.bool("a safezone's height flag"))?;
    Ok(if by_height == Some(true) {
        let size = Vec3::new(10_000.0, 2_000.0, 10_000.0);
        Volume::Box(OrientedBox { centre: position + Vec3::Y * size.y / 2.0, size, rotation: Quat::IDENTITY })
    } else {
        Volume::Sphere(Sphere { centre: position, radius })
    })
}
