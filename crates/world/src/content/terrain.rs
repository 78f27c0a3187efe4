//! The height of the ground.

use serde::{Deserialize, Serialize};

/// The ground is the highest of the grids that cover a point. Where none does, there is no ground.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Terrain {
    pub grids: Vec<HeightGrid>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeightGrid {
    pub min_x: f32,
    pub min_z: f32,
    /// Metres between samples.
    pub spacing: f32,
    /// Samples along x; at least 2.
    pub columns: u32,
    /// Samples along z; at least 2.
    pub rows: u32,
    /// Metres. Sample `row * columns + column`.
    pub heights: Vec<f32>,
}

impl Terrain {
    pub fn height_at(&self, x: f32, z: f32) -> Option<f32> {
        self.grids.iter().filter_map(|grid| grid.height_at(x, z)).reduce(f32::max)
    }
}

impl HeightGrid {
    /// Each cell is two flat triangles, split from its (-x, -z) corner to its (+x, +z) corner.
    pub fn height_at(&self, x: f32, z: f32) -> Option<f32> {
        let locate = |metres: f32, min: f32, samples: u32| {
            let at = (f64::from(metres) - f64::from(min)) / f64::from(self.spacing);
            let cell = (at as u32).min(samples - 2);
            (0.0..=f64::from(samples - 1)).contains(&at).then(|| (cell, (at - f64::from(cell)) as f32))
        };
        let (column, u) = locate(x, self.min_x, self.columns)?;
        let (row, v) = locate(z, self.min_z, self.rows)?;
        let corner =
            |east: u32, north: u32| self.heights[((row + north) * self.columns + column + east) as usize];
        let (near, far) = (corner(0, 0), corner(1, 1));
        Some(if u > v {
            near + (corner(1, 0) - near) * u + (far - corner(1, 0)) * v
        } else {
            near + (corner(0, 1) - near) * v + (far - corner(0, 1)) * u
        })
    }
}
