//! Which of the three heights a zone's tiles take (GEN-25).

use crate::{
    layout::{Altitude, Zone},
    random::Stream,
};

/// The heights that a zone may go to from `height`.
fn allowed(altitude: Altitude, height: i32) -> &'static [i32] {
    const ALL: &[i32] = &[-1, 0, 1];
    let here = (height + 1) as usize;
    match altitude {
        Altitude::Any => ALL,
        Altitude::Low => &[-1],
        Altitude::Mid => &[0],
        Altitude::High => &[1],
        Altitude::LowMid => &[-1, 0],
        Altitude::MidHigh => &[0, 1],
        Altitude::LowHigh => &[-1, 1],
        Altitude::Ascending => &ALL[here..],
        Altitude::Descending => &ALL[..=here],
        Altitude::Unchanged => &ALL[here..=here],
    }
}

pub(super) fn may_stay(zone: &Zone, height: i32) -> bool {
    allowed(zone.altitude, height).contains(&height)
}

/// The height of a tile that the zone places next to one at `height`.
pub(super) fn next(zone: &Zone, height: i32, stream: &mut Stream) -> i32 {
    if may_stay(zone, height) && !stream.chance(zone.altitude_change_chance) {
        return height;
    }
    let others: Vec<_> = allowed(zone.altitude, height).iter().copied().filter(|&to| to != height).collect();
    stream.pick(&others).unwrap_or(height)
}
