//! What each hook is told, and what its answers do.

use worldkeep_world::{
    Vec3,
    action::Destination,
    content::Size,
    effects::Cause,
    entity::{Body, Transform, Vehicle},
    hooks::{End, Hooks, Placing, Scene, Veto},
    inventory::{Cell, PageId},
    space::RegionId,
    time::MapTime,
};

use crate::stage::{HANDS, Stage, failure_of, hook, item, load, load_with, logged, placing};

/// The line that a hook prints with these arguments.
fn told<T>(name: &str, fields: &str, ask: impl FnOnce(&mut Stage) -> T) -> String {
    let body = format!("local e, p, i = event, event.player, event.item print({fields}, '|')");
    let log = logged(|| drop(ask(&mut Stage::with_hook(name, &body))));
    let said = log.split_once("says: ").and_then(|(_, rest)| rest.split_once(" |"));
    said.unwrap_or_else(|| panic!("{log}")).0.to_owned()
}

fn spawn(body: &str, allow_on_error: bool) -> Result<Vec3, Veto> {
    let mut script = load_with(&hook("before_spawn", body), allow_on_error, 1).unwrap();
    let (scene, mut position) = (Scene { now: MapTime(0), player: None, entity: None }, Vec3::ONE);
    script.before_spawn(scene, &item("Apple"), Cause::Loot, &mut position).map(|()| position)
}

#[test]
fn hook_1_may_veto_an_item_or_move_it() {
    assert_eq!(spawn("", false), Ok(Vec3::ONE));
    assert_eq!(spawn("return event.cause ~= 'loot' or event.player ~= nil", true), Err(Veto));
    let lift = "local p = event.position return { position = { x = p.x, y = p.y + 0.5, z = 7 } }";
    assert_eq!(spawn(lift, false), Ok(Vec3::new(1.0, 1.5, 7.0)));
}

#[test]
fn hook_1_nonsense_gives_the_stated_result() {
    let at = |x: &str| format!("{{ position = {{ x = {x}, y = 0, z = 0 }} }}");
    let shapes = ["0", "'no'", "print", "{ positon = 1 }", "{ position = 1 }", "{ position = { 1, 2, 3 } }"];
    for verdict in ["0/0", "1e300", "1e6", "'1'", "nil"].map(at).into_iter().chain(shapes.map(String::from)) {
        assert_eq!(spawn(&format!("return {verdict}"), false), Err(Veto), "{verdict}");
        assert_eq!(spawn(&format!("return {verdict}"), true), Ok(Vec3::ONE), "{verdict}");
    }
}

#[test]
fn hook_2_sees_player_region_item_and_destination_and_may_veto() {
    let to = Destination::Cell(PageId::Vest, Cell { x: 1, y: 2, rotation: 3 });
    let take = |stage: &mut Stage| {
        stage.ask(|script, scene| {
            script.before_take(scene, &item("Nails"), RegionId::new(31, 32).unwrap(), to)
        })
    };
    let player = "e.time, p.id, p.group, p.position.x, p.position.y, p.position.z, p.yaw";
    assert_eq!(told("before_take", player, take), "1.5 ada 18446744073709551615 4 5 6 90");
    let item = "i.id, i.asset, i.name, i.category, i.amount, i.quality";
    assert_eq!(told("before_take", item, take), "4611686018427387905 22 Nails supply 3 70");
    let place =
        "e.region.x, e.region.z, e.target.page, e.target.cell.x, e.target.cell.y, e.target.cell.rotation";
    assert_eq!(told("before_take", place, take), "31 32 vest 1 2 3");
    assert_eq!(take(&mut Stage::with_hook("before_take", "return false")), Err(Veto));
}

#[test]
fn hook_5_sees_the_container_and_may_veto() {
    let fields = "e.quick_grab, e.entity.id, e.entity.kind, e.entity.name, e.entity.owner, e.entity.powered";
    assert_eq!(told("before_open", fields, Stage::open), "false 9 storage Locker nil false");
    let trunk = |stage: &mut Stage| {
        stage.entity.body = Body::Vehicle(Vehicle::default());
        stage.ask(|script, scene| script.before_open(scene, true))
    };
    assert_eq!(told("before_open", fields, trunk), "true 9 vehicle  nil false");
    assert_eq!(Stage::with_hook("before_open", "return false").open(), Err(Veto));
}

#[test]
fn hook_5_virtual_storage_keeps_to_its_limits() {
    let open = |name: &str, width: &str| {
        let body = format!("return {{ storage = {{ name = {name}, width = {width}, height = 1 }} }}");
        Stage::with_hook("before_open", &body).open().map(|storage| storage.unwrap().size)
    };
    assert_eq!(open("('n'):rep(64)", "255"), Ok(Size { width: 255, height: 1 }));
    for name in ["''", "('n'):rep(65)", "'a\\0'", "'\\255'", "1", "nil"] {
        assert_eq!(open(name, "1"), Err(Veto), "{name}");
    }
    for width in ["0", "256", "1.5", "0/0", "'2'", "nil"] {
        assert_eq!(open("'n'", width), Err(Veto), "{width}");
    }
}

#[test]
fn hook_6_gets_the_packed_bytes_only_if_it_is_defined() {
    let rebuild = |stage: &mut Stage| stage.ask(|script, scene| script.state_rebuilt(scene, &[0, 255, 7]));
    assert_eq!(told("state_rebuilt", "#e.state, e.state:byte(2)", rebuild), "3 255");
    let mut stage = Stage::with_hook("state_rebuilt", "event.entity.data.last = event.state return false");
    rebuild(&mut stage);
    assert!(stage.entity.hook_data.ends_with(&[0, 255, 7]));
    assert!(stage.script.wants_state());
    assert!(!load(&hook("before_move", "")).unwrap().wants_state());
}

#[test]
fn hook_7_a_drop_may_be_allowed_vetoed_or_left_to_the_asset() {
    let drops = |name: &str, body: &str| {
        let mut stage = Stage::of(load_with(&hook(name, body), true, 1).unwrap());
        [false, true]
            .map(|allowed| stage.ask(|script, scene| script.before_drop(scene, &item("Axe"), allowed)))
    };
    assert_eq!(drops("before_drop", "return true"), [Ok(true), Ok(true)]);
    assert_eq!(drops("before_drop", "return not event.allowed"), [Ok(true), Err(Veto)]);
    for (name, body) in [("before_drop", ""), ("before_drop", "error()"), ("before_move", "return false")] {
        assert_eq!(drops(name, body), [Ok(false), Ok(true)], "{body}");
    }
}

#[test]
fn hook_7_placing_may_be_vetoed_or_change_place_owner_and_group() {
    let place = |verdict: &str| Stage::with_hook("before_place", &format!("return {verdict}")).place();
    assert_eq!(place("{}"), Ok(placing()));
    assert_eq!(place("event.placing.name ~= 'Crate'"), Err(Veto));
    let all = "{ position = event.player.position, rotation = event.placing.position,
        owner = event.placing.owner .. event.placing.group, group = event.player.group }";
    let transform = Transform { position: Vec3::new(4.0, 5.0, 6.0), rotation: Vec3::new(1.0, 2.0, 3.0) };
    assert_eq!(place(all), Ok(Placing { transform, owner: "ada5".into(), group: u64::MAX, ..placing() }));
    assert_eq!(
        place("{ owner = false, group = false }"),
        Ok(Placing { owner: "".into(), group: 0, ..placing() })
    );
    for nonsense in
        ["{ asset = 1 }", "{ group = 5 }", "{ group = '-1' }", "{ owner = '\\0' }", "{ owner = true }"]
    {
        assert_eq!(place(nonsense), Err(Veto), "{nonsense}");
    }
}

#[test]
fn hook_7_half_a_verdict_changes_nothing() {
    let source = hook("before_place", "return { owner = 'bob', group = 'x' }");
    assert_eq!(Stage::of(load_with(&source, true, 1).unwrap()).place(), Ok(placing()));
}

#[test]
fn hook_8_names_player_source_and_target() {
    let moved =
        |fields, from: End, to: End| told("before_move", fields, |stage| stage.shift("Cap", &from, &to));
    let fields = "p.id, e.source.kind, e.source.position.y, e.target.kind, e.target.name";
    assert_eq!(moved(fields, End::Ground(Vec3::Y), End::Virtual("bank".into())), "ada ground 1 virtual bank");
    assert_eq!(moved("e.source.kind, e.source.page, e.target.kind", HANDS, End::Worn), "page hands worn");
    assert!(failure_of("return {}").contains("nil, true or false"));
}
