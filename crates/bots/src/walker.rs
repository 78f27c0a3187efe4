//! A bot's feet.

use std::time::Duration;

use glam::Vec3;
use tokio::time::Instant;
use worldkeep_client::v1;

use crate::{beat::Beat, bot::Manner};

/// Half of a gateway's default limit.
const METRES_PER_SECOND: f32 = 15.0;
const JOGGING_METRES_PER_SECOND: f32 = 5.0;
const MIN_METRES_PER_SECOND: f32 = 0.5;
/// A bot that was kept waiting does not make up the distance.
pub(crate) const LONGEST_STEP: Duration = Duration::from_millis(500);

pub(crate) struct Walker {
    /// Heading for the second point.
    beat: Beat,
    position: Vec3,
    yaw: f32,
    speed: f32,
    top_speed: f32,
    stepped: Instant,
}

impl Walker {
    /// Starts `share` of the way along the beat.
    pub fn new(beat: Beat, share: f32, manner: Manner) -> Self {
        let speed = if manner == Manner::Resident { JOGGING_METRES_PER_SECOND } else { METRES_PER_SECOND };
        let position = beat[0].lerp(beat[1], share);
        Self { beat, position, yaw: 0.0, speed, top_speed: speed, stepped: Instant::now() }
    }

    pub fn position(&self) -> Vec3 {
        self.position
    }

    pub fn pose(&self) -> v1::Pose {
        v1::Pose { position: Some(self.position.into()), yaw: self.yaw }
    }

    /// Takes the server's word for where the bot is.
    pub fn put(&mut self, pose: Option<v1::Pose>) {
        self.position = pose.and_then(|pose| pose.position).map_or(self.position, Vec3::from);
    }

    pub fn slow_down(&mut self) {
        self.speed = (self.speed * 0.7).max(MIN_METRES_PER_SECOND);
    }

    /// A gateway that had lost track of the bot may have slowed it down for nothing.
    pub fn regain_speed(&mut self) {
        self.speed = self.top_speed;
    }

    /// A step along the beat. Bots do not know the terrain, so `ground` is the height of some item nearby.
    pub fn step(&mut self, now: Instant, ground: Option<f32>) {
        if self.approach(now, self.beat[1].with_y(ground.unwrap_or(self.position.y))) {
            self.beat.reverse();
        }
    }

    /// A step towards `goal`. Returns whether the bot is there.
    pub fn approach(&mut self, now: Instant, goal: Vec3) -> bool {
        let stride = self.speed * now.duration_since(self.stepped).min(LONGEST_STEP).as_secs_f32();
        self.stepped = now;
        let ahead = goal - self.position;
        let arrives = ahead.length() <= stride;
        self.yaw = ahead.x.atan2(ahead.z).to_degrees();
        self.position = if arrives { goal } else { self.position + ahead.clamp_length_max(stride) };
        arrives
    }
}
