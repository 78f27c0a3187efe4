//! The order in which regions are shared out.

use std::sync::LazyLock;

use worldkeep_world::space::{REGION_COUNT, REGIONS_PER_SIDE, RegionId};

/// Every region, along a Hilbert curve, so that any run of them is one compact area.
pub static CURVE: LazyLock<Vec<RegionId>> =
    LazyLock::new(|| (0..REGION_COUNT.into()).map(along_curve).collect());

fn along_curve(mut position: u32) -> RegionId {
    let (mut x, mut z) = (0, 0);
    for side in (0..REGIONS_PER_SIDE.ilog2()).map(|level| 1 << level) {
        // Puts the square so far into one quadrant of a square twice its size, turned so that the ends meet.
        (x, z) = match position % 4 {
            0 => (z, x),
            1 => (x, z + side),
            2 => (x + side, z + side),
            _ => (2 * side - 1 - z, side - 1 - x),
        };
        position /= 4;
    }
    RegionId::new(x, z).expect("the curve stays in the grid")
}

/// Where a region is in [`CURVE`].
pub fn position(region: RegionId) -> usize {
    static POSITIONS: LazyLock<Vec<usize>> = LazyLock::new(|| {
        let mut positions = vec![0; CURVE.len()];
        for (position, region) in CURVE.iter().enumerate() {
            positions[region.index() as usize] = position;
        }
        positions
    });
    POSITIONS[region.index() as usize]
}
