//! The places of one zone that are still free for function objects (GEN-32).

use crate::{
    catalogue::{Catalogue, FloorSpot},
    kit::{Holds, Marker, MarkerClass, Rect, Side},
    layout::{Weights, ZoneId},
    random::Stream,
    rooms::{Plan, RoomId},
};

/// Where an object stands, in its tile's own coordinates.
pub(super) struct Place {
    pub room: RoomId,
    pub footprint: Rect,
    pub height: i32,
    pub facing: Side,
}

impl Place {
    pub fn of(room: RoomId, marker: &Marker) -> Self {
        Self { room, footprint: marker.footprint, height: marker.height, facing: marker.facing }
    }
}

struct Vacancies<'s> {
    room: RoomId,
    /// 0, 1 or 2: the start, middle or end of the zone.
    third: usize,
    markers: Vec<&'s Marker>,
    floor: &'s [FloorSpot],
    /// Positions in `floor`, in order.
    floor_taken: Vec<usize>,
}

impl Vacancies<'_> {
    fn take_marker(&mut self, suits: impl Fn(&Marker) -> bool, stream: &mut Stream) -> Option<Place> {
        let suitable = self.markers.iter().map(|marker| u32::from(suits(marker)));
        let drawn = stream.weighted(suitable)?;
        Some(Place::of(self.room, self.markers.remove(drawn)))
    }

    fn take_floor(&mut self, stream: &mut Stream) -> Option<Place> {
        let mut drawn = stream.below(self.floor.len() - self.floor_taken.len());
        let mut earlier = 0;
        while self.floor_taken.get(earlier).is_some_and(|&taken| taken <= drawn) {
            (drawn, earlier) = (drawn + 1, earlier + 1);
        }
        let &FloorSpot { square, height } = self.floor.get(drawn)?;
        self.floor_taken.insert(earlier, drawn);
        Some(Place { room: self.room, footprint: square, height, facing: Side::ALL[stream.below(4)] })
    }
}

pub(super) struct Places<'s>(Vec<Vacancies<'s>>);

impl<'s> Places<'s> {
    pub fn new(plan: &Plan<'s>, catalogue: &'s Catalogue, zone: ZoneId) -> Self {
        let rooms = &plan.zones[zone].rooms;
        let deepest = rooms.iter().map(|owned| owned.depth).max().unwrap_or(0).max(1);
        let vacancies = rooms.iter().map(|owned| {
            let markers = plan.kit_area(owned.room).markers.iter();
            Vacancies {
                room: owned.room,
                third: ((owned.depth * 2 + deepest / 2) / deepest) as usize,
                markers: markers.filter(|marker| marker.class == MarkerClass::Function).collect(),
                floor: catalogue.free_floor(plan.tile_of(owned.room).pose.tile, plan.rooms[owned.room].area),
                floor_taken: Vec::new(),
            }
        });
        Self(vacancies.collect())
    }

    /// Draws a third of the zone by its weight, and then one of its areas.
    pub fn choose_area(&self, weights: Weights, stream: &mut Stream) -> usize {
        let weights = [weights.start, weights.middle, weights.end];
        let exists = |third| self.0.iter().any(|area| area.third == third);
        let third = stream.weighted((0..3).map(|third| if exists(third) { weights[third] } else { 0 }));
        let areas = self.0.iter().map(|area| u32::from(third.is_none_or(|third| area.third == third)));
        stream.weighted(areas).unwrap_or(0)
    }

    /// Tries the chosen area, then the others, those nearest in depth first.
    fn search(
        &mut self,
        chosen: usize,
        mut take: impl FnMut(&mut Vacancies) -> Option<Place>,
    ) -> Option<Place> {
        let (count, third) = (self.0.len(), self.0[chosen].third);
        (0..3).find_map(|away| {
            (chosen..chosen + count).find_map(|index| {
                let area = &mut self.0[index % count];
                if area.third.abs_diff(third) == away { take(area) } else { None }
            })
        })
    }

    /// A marker that is meant for such an object.
    pub fn take_marker(&mut self, chosen: usize, holds: Holds, stream: &mut Stream) -> Option<Place> {
        self.search(chosen, |area| area.take_marker(|marker| marker.holds.contains(&holds), stream))
    }

    /// Free floor, or failing that a marker that is meant for something else.
    pub fn take_any(&mut self, chosen: usize, stream: &mut Stream) -> Option<Place> {
        self.search(chosen, |area| area.take_floor(stream))
            .or_else(|| self.search(chosen, |area| area.take_marker(|_| true, stream)))
    }
}
