//! Chooses a tile for a plug, and turns it to meet that plug (GEN-25, GEN-26).

use super::{
    attempt::{MOST_AREAS, Site},
    plan::{Expander, Pose, Space},
};
use crate::{
    catalogue,
    kit::{Frame, Plug, Point, Role, Tile},
};

/// One way to put a tile behind a plug.
#[derive(Clone, Copy)]
struct Fit<'a> {
    pose: Pose,
    tile: &'a Tile,
    /// The tile's plug that meets ours.
    plug: &'a Plug,
}

impl Fit<'_> {
    fn coverage(&self) -> u32 {
        self.tile.areas[self.plug.area].size.coverage()
    }
}

impl<'a> Site<'_, 'a> {
    /// Draws by weight among the fits of least `flaws`. A fit with `None` is out of the question.
    fn choose<F: Ord>(
        &mut self,
        tiles: &[usize],
        behind: &Expander,
        flaws: impl Fn(&Self, &Fit<'a>) -> Option<F>,
    ) -> Option<Fit<'a>> {
        let Space::Cell(cell) = behind.to else { return None };
        let (mut best, mut least) = (Vec::new(), None);
        for &index in tiles {
            let tile = &self.catalogue.kit.tiles[index];
            for plug in &tile.plugs {
                let turns = plug.side.turns_to(behind.facing.opposite());
                let unmoved = Frame { origin: Point::default(), extent: tile.cells, turns };
                let offset = unmoved.cell(plug.cell);
                let origin = Point::new(cell.x - offset.x, cell.z - offset.z);
                let fit = Fit { pose: Pose { tile: index, cells: Frame { origin, ..unmoved } }, tile, plug };
                if !tile.turns.contains(&turns) || !self.plan.fits(fit.pose) {
                    continue;
                }
                let Some(flaws) = flaws(self, &fit) else { continue };
                if least.as_ref().is_none_or(|least| flaws < *least) {
                    best.clear();
                } else if least.as_ref() != Some(&flaws) {
                    continue;
                }
                least = Some(flaws);
                best.push(fit);
            }
        }
        // A tile's weight counts once, however many ways it fits.
        let tiles: Vec<&[Fit]> = best.chunk_by(|a, b| a.pose.tile == b.pose.tile).collect();
        let fits = tiles[self.attempt.stream.weighted(tiles.iter().map(|fits| fits[0].tile.weight))?];
        if self.zone().fixed_rotation {
            return fits.iter().min_by_key(|fit| fit.pose.cells.turns).copied();
        }
        self.attempt.stream.pick(fits)
    }

    /// Places the tile, and adds the area behind the plug to the zone.
    fn enter(&mut self, fit: Fit, behind: Expander, coverage: u32) {
        let (zone, height) = (self.attempt.zone, self.next_height(&behind));
        let room = self.plan.place(zone, fit.pose, height, &mut self.attempt.stream) + fit.plug.area;
        self.plan.own(zone, room, Some(behind.meeting(room, fit.plug.size, fit.plug.width)), coverage);
    }

    fn is_off_theme(&self, fit: &Fit) -> bool {
        !fit.tile.suits(self.zone().subcomplex)
    }

    /// Whether the tile is the same as the one that the plug is in.
    fn repeats(&self, fit: &Fit, behind: &Expander) -> bool {
        self.plan.tile_of(behind.from).pose.tile == fit.pose.tile
    }

    fn children(&self) -> usize {
        self.survey.children[self.attempt.zone].len()
    }

    pub fn place_room(&mut self, behind: Expander) -> Option<()> {
        let lacking = self.zone().coverage.min.saturating_sub(self.coverage());
        let goes_on = self.children() > 0 || lacking > self.catalogue.cell_worth;
        let plugs = if self.children() > 1 { 3 } else { 1 + usize::from(goes_on) };
        let fit = self.choose(&self.catalogue.ordinary, &behind, |site, fit| {
            let too_few_plugs = fit.tile.plugs.len() < plugs;
            let flaws = (site.is_off_theme(fit), site.misfit(fit.coverage()), too_few_plugs);
            site.can_afford(fit.coverage()).then(|| (flaws, site.repeats(fit, &behind)))
        })?;
        self.enter(fit, behind, fit.coverage());
        Some(())
    }

    pub fn place_connector(&mut self, behind: Expander) -> Option<()> {
        // Any junction will do at first. Later only the number of ways on from its first area counts.
        let is_pressed = self.attempt.tries > 0 || self.areas() > MOST_AREAS / 3;
        // One connector is a feature, but a run of them is a corridor, which is best kept plain.
        let is_corridor = self.plan.kit_tile(behind.from).role == Role::Connector;
        let fit = self.choose(&self.catalogue.connectors, &behind, |site, fit| {
            let at_hand = fit.tile.plugs.iter().filter(|plug| plug.area == fit.plug.area).count();
            let (plugs, cells) = (fit.tile.plugs.len(), catalogue::cells(fit.tile));
            let narrowness =
                if is_pressed { (4 - plugs.min(4), 4 - at_hand.min(4)) } else { (3 - plugs.min(3), 0) };
            let floors = fit.tile.areas.iter().map(|area| area.floors.len()).sum::<usize>();
            Some((narrowness, cells, site.is_off_theme(fit), if is_corridor { floors } else { 0 }))
        })?;
        self.enter(fit, behind, 0);
        Some(())
    }

    /// Places the zone's stand-in and takes all its areas, unless the zone must first be made longer.
    pub fn place_custom_tile(&mut self) -> bool {
        let Some(custom) = &self.zone().custom_tile else { return false };
        let stand_ins = self.catalogue.stand_ins(custom);
        let frontier = self.frontier();
        let zone = self.attempt.zone;
        let (children, tries) = (self.children(), self.attempt.tries);
        let found = frontier.iter().rev().find_map(|behind| {
            let fit = self.choose(&stand_ins, behind, |site, fit| {
                let is_dead_end = fit.tile.plugs.len() < 2;
                // A dead end must not take the zone's last way on, and neither must a tile that has failed.
                let others = frontier.iter().filter(|other| other.to != behind.to).count();
                let needs_way_on = (is_dead_end && children > 0) || tries >= 2;
                let areas = fit.tile.areas.iter().filter(|area| area.selector.is_none()).count();
                let has_letters = site.areas() + areas + fit.tile.selectors.len() <= MOST_AREAS;
                (has_letters && (others > 0 || !needs_way_on))
                    .then(|| (site.is_off_theme(fit), is_dead_end && children > 0))
            })?;
            Some((fit, *behind))
        });
        let Some((fit, behind)) = found else { return false };
        let mut next = self.areas();
        self.enter(fit, behind, fit.coverage());
        while let Some(owned) = self.plan.zones[zone].rooms.get(next) {
            for gate in self.plan.rooms[owned.room].expanders.clone() {
                if let Space::Room(room) = gate.to
                    && self.plan.is_free(gate.to)
                {
                    self.plan.own(zone, room, Some(gate), self.plan.kit_area(room).size.coverage());
                }
            }
            next += 1;
        }
        self.attempt.lacks_custom_tile = false;
        true
    }
}
