//! Scripts that would run long or grow large.

use worldkeep_world::hooks::Veto;

use crate::stage::{Stage, failure_of, hook, load_with, logged};

const HANG_ON_AXE: &str = "while event.item.name == 'Axe' do end return event.item.name ~= 'Rope'";

#[test]
fn hook_8_a_hang_gives_the_stated_result_and_the_script_goes_on() {
    for (allow_on_error, stated) in [(false, Err(Veto)), (true, Ok(()))] {
        let mut stage = Stage::of(load_with(&hook("before_move", HANG_ON_AXE), allow_on_error, 1).unwrap());
        let log = logged(|| assert_eq!(stage.store("Axe"), stated));
        assert!(log.contains("before_move failed: line 2: the script ran out of its work budget"), "{log}");
        assert_eq!((stage.store("Apple"), stage.store("Rope")), (Ok(()), Err(Veto)));
    }
}

#[test]
fn after_four_hangs_calls_fail_without_running_until_a_refill() {
    let mut stage = Stage::with_hook("before_move", &format!("print('ran') {HANG_ON_AXE}"));
    let log = logged(|| assert!((0..5000).all(|_| stage.store("Axe").is_err())));
    assert_eq!(log.matches("says: ran").count(), 4);
    assert_eq!(stage.store("Apple"), Err(Veto));
    stage.script.refill();
    assert_eq!(stage.store("Apple"), Ok(()));
}

#[test]
fn calls_that_each_keep_to_their_budget_still_share_one() {
    let mut stage = Stage::with_hook("before_move", "for _ = 1, 40000 do end");
    assert_eq!((0..100).filter(|_| stage.store("Apple").is_ok()).count(), 12);
}

#[test]
fn a_simple_hook_can_be_called_ten_thousand_times_between_refills() {
    let mut stage = Stage::with_hook("before_move", "return event.item.category ~= 'gun'");
    assert!((0..10_000).all(|_| stage.store("Apple").is_ok()));
}

#[test]
fn no_way_of_running_long_escapes_the_work_budget() {
    for body in [
        "while true do pcall(function() while true do end end) end",
        "pcall(function() while true do end end) return true",
        "return pcall(function() while true do end end)",
        "local function f() pcall(f) pcall(f) end f()",
        "while true do pcall(error) end",
        "error(setmetatable({}, { __tostring = function() while true do end end }))",
        "print(setmetatable({}, { __tostring = function() while true do end end }))",
        "string.find(('a'):rep(60), ('a*'):rep(30) .. 'b')",
        "string.find(('a'):rep(2e5), ('a'):rep(1e5) .. 'b', 1, true)",
        "string.split(('a'):rep(2e5), ('a'):rep(1e5) .. 'b')",
        "string.match(('('):rep(3e4), '%b()')",
        "string.rep('', 2^31 - 1)",
        "string.rep('', '2e9')",
        "table.move({}, 1, 2^31 - 2, 1)",
        "table.move({}, 0/0, -2, 1)",
        "table.sort(table.create(3e4, 1))",
        "local t = table.create(3e4, 1) while true do table.insert(t, 1, table.remove(t, 1)) end",
        "local s = ('1'):rep(2e5) while true do local _ = s + 0 end",
        "while true do unpack({}, 1, 7000) end",
    ] {
        let log = failure_of(body);
        assert!(log.contains("work budget"), "{body}: {log}");
    }
}

#[test]
fn no_way_of_growing_escapes_the_memory_budget() {
    for body in [
        "table.create(1e7, 0)",
        "local s = 'x' while true do s ..= s end",
        "local s = ('x'):rep(1e4) while true do local _ = s .. 'y' end",
        "string.rep(('x'):rep(1e4), 1e4)",
        "string.pack('c1000000000', '')",
        "pcall(table.create, 1e7, 0) return true",
        "local function f() return 1 + f() end f()",
    ] {
        let mut stage =
            Stage::with_hook("before_move", &format!("if event.item.name == 'Axe' then {body} end"));
        let log = logged(|| assert_eq!(stage.store("Axe"), Err(Veto), "{body}"));
        assert!(log.contains("memory") || log.contains("work budget"), "{body}: {log}");
        assert_eq!(stage.store("Apple"), Ok(()), "{body}");
    }
}

#[test]
fn an_error_after_running_out_of_memory_keeps_its_words() {
    let body = "if event.item.name == 'Axe' then table.create(1e7, 0) end error('oops')";
    let mut stage = Stage::with_hook("before_move", body);
    let log = logged(|| assert!(stage.store("Axe").is_err() && stage.store("Apple").is_err()));
    assert!(log.contains("ran out of memory") && log.contains("line 2: oops"), "{log}");
}

#[test]
fn a_script_that_hoards_in_upvalues_is_loaded_afresh() {
    let body = "table.insert(hoard, table.create(1000, 0)) return #hoard < 100";
    let mut stage = Stage::new(&format!("local hoard = {{}} {}", hook("before_move", body)));
    for _ in 0..500 {
        stage.script.refill();
        assert_eq!(stage.store("Apple"), Ok(()));
    }
}

#[test]
fn a_script_with_a_large_table_of_constants_has_room_to_work() {
    let names: String = (0..2000).map(|number| format!("player_{number} = true,\n")).collect();
    let body = "return not banned[event.player.id]";
    let mut stage = Stage::new(&format!("local banned = {{ {names} }} {}", hook("before_move", body)));
    assert!((0..5000).all(|_| stage.store("Apple").is_ok()));
}
