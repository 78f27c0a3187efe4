//! A game with no async runtime. It walks to the nearest item, picks it up, and logs out.
//!
//!     worldkeep dev
//!     cargo run -p worldkeep-client --example game -- 127.0.0.1:7400

use std::{env, error::Error, thread, time::Duration};

use glam::Vec3;
use worldkeep_client::{
    Ended, Session, SessionOptions, Update,
    scene::{Blueprint, Change, Driver, Scene, View},
    v1,
};

const FRAME: Duration = Duration::from_millis(16);
const METRES_PER_FRAME: f32 = 0.3;

/// Stands in for an engine. A model is its name and place.
struct Engine;

impl Scene for Engine {
    type Model = (String, v1::Vector);

    fn build(&mut self, blueprint: Blueprint<'_>) -> Option<Self::Model> {
        match blueprint {
            Blueprint::Item { asset, start, .. } => Some((asset.name.clone(), start.position?)),
            Blueprint::Object(object) => Some((object.appearance.clone()?.name, object.transform?.position?)),
            _ => None,
        }
    }

    fn change(&mut self, model: &mut Self::Model, change: Change<'_>) {
        if let Change::PutBack(position) = change {
            model.1 = position;
        }
    }

    fn destroy(&mut self, _model: Self::Model, _sound: bool) {}

    fn position(&self, model: &Self::Model) -> Option<v1::Vector> {
        Some(model.1)
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut options = SessionOptions::new(env::args().skip(1));
    options.object_range = 8;
    // `dev` takes a caller with no token for a game server, which names its player.
    options.player = "ada".into();
    let mut session = Session::start(options, String::new())?;
    let (mut driver, mut engine) = (Driver::new(), Engine);
    let (mut feet, mut is_taking) = (Vec3::ZERO, false);
    loop {
        loop {
            match session.try_next() {
                Ok(Some(Update::Placed { pose, .. })) => feet = pose.position.unwrap_or_default().into(),
                Ok(Some(Update::Interrupted(cause))) => eprintln!("reconnecting: {}", cause.message()),
                Ok(Some(Update::Settled { result, .. })) => {
                    println!("{:?}", result?.outcome.unwrap_or_default());
                    session.logout();
                }
                Ok(Some(_)) => {}
                Ok(None) => break,
                Err(Ended::LoggedOut) => return Ok(()),
                Err(ended) => return Err(ended.into()),
            }
        }
        driver.frame(&session, &View::new(feet.into(), feet.into()), &mut engine);

        let distance = |model: &(String, v1::Vector)| feet.distance(model.1.into());
        let models = driver.nearby(&engine, feet.into(), f32::INFINITY).map(|(_, model)| model);
        match models.min_by(|a, b| distance(a).total_cmp(&distance(b))).filter(|_| !is_taking) {
            Some(model) if distance(model) < 2.0 => {
                println!("taking {}", model.0.escape_debug());
                is_taking = driver.take(model).map(|action| session.act(action)).transpose()?.is_some();
            }
            Some(model) => {
                feet = feet.move_towards(model.1.into(), METRES_PER_FRAME);
                session.report(v1::Pose { position: Some(feet.into()), yaw: 0.0 })?;
            }
            None => {}
        }
        thread::sleep(FRAME);
    }
}
