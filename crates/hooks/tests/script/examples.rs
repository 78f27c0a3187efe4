//! The scripts in `examples/hooks`.

use std::time::Duration;

use worldkeep_world::{
    Vec3,
    content::Size,
    hooks::{End, Veto, VirtualStorage},
    time::MapTime,
};

use crate::stage::{HANDS, Stage, asset, load};

const LOCKERS: &str = include_str!("../../../../examples/hooks/no-explosives-in-lockers.luau");
const STASH: &str = include_str!("../../../../examples/hooks/personal-stash.luau");
const QUOTA: &str = include_str!("../../../../examples/hooks/building-quota.luau");

#[test]
fn hook_8_explosives_cannot_enter_a_locker_but_can_leave() {
    let mut stage = Stage::new(LOCKERS);
    for source in [HANDS, End::Ground(Vec3::ZERO)] {
        assert_eq!(stage.shift("Explosives", &source, &End::Container), Err(Veto));
        assert_eq!(stage.shift("Apple", &source, &End::Container), Ok(()));
    }
    assert_eq!(stage.shift("Explosives", &End::Container, &HANDS), Ok(()));
    assert_eq!(stage.shift("Explosives", &End::Container, &End::Container), Ok(()));
    stage.entity.asset = asset("Crate");
    assert_eq!(stage.store("Explosives"), Ok(()));
}

#[test]
fn hook_5_only_an_ownerless_crate_opens_the_stash() {
    let mut stage = Stage::new(STASH);
    assert_eq!(stage.open(), Ok(None));
    stage.entity.asset = asset("Crate");
    let stash = VirtualStorage { name: "stash".into(), size: Size { width: 6, height: 4 } };
    assert_eq!(stage.open(), Ok(Some(stash)));
    stage.entity.owner = "bob".into();
    assert_eq!(stage.open(), Ok(None));
}

#[test]
fn hook_7_the_building_quota_follows_the_player_and_renews_each_hour() {
    let mut stage = Stage::new(QUOTA);
    let built = |stage: &mut Stage, tries| (0..tries).filter(|_| stage.place().is_ok()).count();
    assert_eq!(built(&mut stage, 30), 30);
    stage.script = load(QUOTA).unwrap();
    assert_eq!(built(&mut stage, 30), 20);
    stage.now = stage.now + Duration::from_secs(3600);
    assert_eq!(built(&mut stage, 60), 50);
    stage.now = MapTime(0);
    assert_eq!(built(&mut stage, 60), 50);
    stage.player.id = "".into();
    assert_eq!(built(&mut stage, 60), 60);
}
