//! What a map's author marked: spawns, names and safezones.

use worldkeep_world::{
    content::{NamedPlace, PlayerSpawn},
    space::Volume,
};

use super::{Import, NOT_FINITE, placement_fault};
use crate::map::{HIERARCHY, NODES, NodeKind, PLAYERS};

impl Import<'_> {
    pub(super) fn player_spawns(&mut self) {
        for (index, spawn) in self.map.player_records().iter().enumerate() {
            let (position, yaw) = (spawn.position, f32::from(spawn.yaw % 360));
            if self.admit(PLAYERS, placement_fault(position, &[]), || {
                format!("spawn {index} at {position}, yaw {yaw}")
            }) {
                self.content.player_spawns.push(PlayerSpawn { position, yaw });
            }
        }
    }

    /// An editor that keeps names in the hierarchy has copied those of the nodes there.
    pub(super) fn places(&mut self) {
        let (mut file, mut places) = (HIERARCHY, self.map.hierarchy.places.clone());
        if places.is_empty() {
            file = NODES;
            places.extend(self.map.node_records().iter().filter_map(|node| match &node.kind {
                NodeKind::Place(name) => Some(NamedPlace { name: name.clone(), position: node.position }),
                _ => None,
            }));
        }
        for NamedPlace { name, position } in places {
            let name = name.trim().to_owned();
            if !name.is_empty()
                && self
                    .admit(file, placement_fault(position, &[]), || format!("place `{name}` at {position}"))
            {
                self.content.places.push(NamedPlace { name, position });
            }
        }
    }

    pub(super) fn safezones(&mut self) {
        for (index, (file, volume)) in self.map.safezones().enumerate() {
            let is_finite = match volume {
                Volume::Sphere(sphere) => sphere.centre.is_finite() && sphere.radius.is_finite(),
                Volume::Box(shape) => {
                    shape.centre.is_finite() && shape.size.is_finite() && shape.rotation.is_finite()
                }
            };
            if self
                .admit(file, (!is_finite).then_some(NOT_FINITE), || format!("safezone {index}, {volume:?}"))
            {
                self.content.safezones.push(volume);
            }
        }
    }
}
