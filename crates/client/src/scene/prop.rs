//! One level object's model and skybox copy (CLIENT-13, OBJ-9).

use std::sync::Arc;

use worldkeep_world::space::RegionId;

use super::{Blueprint, Change, Scene};
use crate::v1;

pub struct Prop<M> {
    pub object: Arc<v1::LevelObject>,
    pub region: RegionId,
    pub is_active: bool,
    /// Whether the tracker of skybox copies has it on.
    pub is_in_sky: bool,
    pub is_culled: bool,
    /// What the parts show.
    drawn: Arc<v1::LevelObject>,
    model: Part<M>,
    copy: Part<M>,
}

/// It is built when it is first needed, and from then on only shown and hidden.
enum Part<M> {
    Unbuilt,
    Declined,
    Built { model: M, is_visible: bool },
}

impl<M> Prop<M> {
    pub fn new(object: Arc<v1::LevelObject>, region: RegionId) -> Self {
        let (drawn, model, copy) = (object.clone(), Part::Unbuilt, Part::Unbuilt);
        Self { object, region, is_active: false, is_in_sky: false, is_culled: false, drawn, model, copy }
    }

    /// The lowest landmark quality that shows its copy, if it has one.
    pub fn skybox_quality(&self) -> Option<u32> {
        self.object.appearance.as_ref().map(|looks| looks.skybox_quality).filter(|&quality| quality != 0)
    }

    pub fn is_in_scene(&self) -> bool {
        self.is_active
            || self.is_in_sky
            || !matches!((&self.model, &self.copy), (Part::Unbuilt, Part::Unbuilt))
    }

    /// Makes the scene agree with the fields.
    pub fn draw(&mut self, landmark_quality: u32, scene: &mut impl Scene<Model = M>) {
        let (object, drawn) = (&*self.object, &*self.drawn);
        for part in [&mut self.model, &mut self.copy] {
            if looks(object) != looks(drawn) {
                part.destroy(scene);
            } else if let Part::Built { model, .. } = part
                && (object.transform, object.scale) != (drawn.transform, drawn.scale)
            {
                scene.change(model, Change::Moved(object));
            }
        }
        self.drawn = self.object.clone();
        let shows_copy = self.is_in_sky
            && !self.is_active
            && self.skybox_quality().is_some_and(|least| least <= landmark_quality);
        self.model.show(
            self.is_active,
            self.is_active && !self.is_culled,
            Blueprint::Object(&self.object),
            scene,
        );
        self.copy.show(shows_copy, shows_copy, Blueprint::SkyboxCopy(&self.object), scene);
    }

    pub fn destroy(mut self, scene: &mut impl Scene<Model = M>) {
        self.model.destroy(scene);
        self.copy.destroy(scene);
    }
}

impl<M> Part<M> {
    fn show(
        &mut self,
        is_needed: bool,
        visible: bool,
        blueprint: Blueprint,
        scene: &mut impl Scene<Model = M>,
    ) {
        if is_needed && matches!(self, Self::Unbuilt) {
            *self = scene
                .build(blueprint)
                .map_or(Self::Declined, |model| Self::Built { model, is_visible: true });
        }
        if let Self::Built { model, is_visible } = self
            && std::mem::replace(is_visible, visible) != visible
        {
            scene.change(model, Change::Visible(visible));
        }
    }

    fn destroy(&mut self, scene: &mut impl Scene<Model = M>) {
        if let Self::Built { model, .. } = std::mem::replace(self, Self::Unbuilt) {
            scene.destroy(model, false);
        }
    }
}

/// What a model must be built again for.
fn looks(object: &v1::LevelObject) -> impl PartialEq {
    (&object.asset, object.appearance.as_ref().map(|looks| (&looks.name, looks.missing, &looks.material)))
}
