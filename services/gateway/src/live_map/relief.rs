//! A map's terrain, sampled for drawing.

use worldkeep_api::v1;
use worldkeep_world::{
    Vec3,
    content::{HeightGrid, Terrain, UprightBox},
    space::WORLD_HALF_METRES,
};

const MAX_CELLS: f32 = 512.0;
const MIN_SPACING_METRES: f32 = 1.0;
/// Ground further than this from the play is scenery, not worth coarser samples.
const SURROUNDINGS_METRES: f32 = 1024.0;
const NO_GROUND: i16 = i16::MIN;

/// The ground in and around `play`, if there is any.
pub fn of(terrain: &Terrain, play: UprightBox) -> Option<v1::Relief> {
    let (least, most) = terrain.grids.iter().map(bounds).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
    let (reach, edge) = (play.size / 2.0 + SURROUNDINGS_METRES, Vec3::splat(WORLD_HALF_METRES));
    let least = least.max(play.centre - reach).max(-edge).with_y(0.0);
    let size = most.min(play.centre + reach).min(edge) - least;
    if size.x <= 0.0 || size.z <= 0.0 {
        return None;
    }
    let spacing = (size.x.max(size.z) / MAX_CELLS).max(MIN_SPACING_METRES);
    let [columns, rows] = [size.x, size.z].map(|metres| (metres / spacing).min(MAX_CELLS) as usize + 1);

    // Grid by grid, since asking each of a thousand grids for every sample would take long.
    let mut heights = vec![NO_GROUND; columns * rows];
    for grid in &terrain.grids {
        let (from, to) = bounds(grid);
        let (first, last) = ((from - least) / spacing, (to - least) / spacing);
        for row in first.z as usize..=(last.z.ceil() as usize).min(rows - 1) {
            for column in first.x as usize..=(last.x.ceil() as usize).min(columns - 1) {
                let (x, z) = (least.x + column as f32 * spacing, least.z + row as f32 * spacing);
                if let Some(metres) = grid.height_at(x, z) {
                    let sample = &mut heights[row * columns + column];
                    *sample = ((metres * 10.0).round() as i16).max(NO_GROUND + 1).max(*sample);
                }
            }
        }
    }
    let heights = heights.into_iter().flat_map(i16::to_le_bytes).collect();
    Some(v1::Relief { least: Some(least.into()), spacing, columns: columns as u32, heights })
}

fn bounds(grid: &HeightGrid) -> (Vec3, Vec3) {
    let least = Vec3::new(grid.min_x, 0.0, grid.min_z);
    (least, least + Vec3::new((grid.columns - 1) as f32, 0.0, (grid.rows - 1) as f32) * grid.spacing)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_highest_ground_is_sampled_and_gaps_are_marked() {
        let flat = |min_x, min_z, metres| HeightGrid {
            min_x,
            min_z,
            spacing: 1.0,
            columns: 2,
            rows: 2,
            heights: vec![metres; 4],
        };
        let terrain = Terrain { grids: vec![flat(0.0, 0.0, 2.5), flat(1.0, 1.0, -9000.0)] };
        let relief = of(&terrain, UprightBox { centre: Vec3::ZERO, size: Vec3::ONE, yaw: 0.0 }).unwrap();
        let heights: Vec<_> = relief.heights.as_chunks().0.iter().copied().map(i16::from_le_bytes).collect();
        let pit = NO_GROUND + 1;
        assert_eq!((relief.columns, heights), (3, vec![25, 25, NO_GROUND, 25, 25, pit, NO_GROUND, pit, pit]));
    }
}
