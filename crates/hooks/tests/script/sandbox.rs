//! What a script can reach.

use std::time::Duration;

use crate::stage::{Stage, failure_of, hook, load_with, logged};

#[test]
fn nothing_outside_the_script_is_in_reach() {
    let names = "require os io debug loadstring load getfenv setfenv coroutine collectgarbage gcinfo newproxy \
        xpcall buffer _G math.randomseed";
    for name in names.split(' ') {
        assert_eq!(
            Stage::with_hook("before_move", &format!("return {name} == nil")).store("Apple"),
            Ok(()),
            "{name}"
        );
    }
}

#[test]
fn globals_libraries_and_events_are_read_only() {
    for write in [
        "count = 1",
        "print = nil",
        "math.count = 1",
        "rawset(string, 'count', 1)",
        "getmetatable('').count = 1",
        "getmetatable('').__index.count = 1",
        "event.item.amount = 9",
        "event.player.position.x = 0",
        "event.player.data = {}",
    ] {
        let log = failure_of(write);
        assert!(log.contains("line 2") && log.replace('-', "").contains("readonly"), "{write}: {log}");
    }
    assert!(failure_of("getmetatable(event.player).count = 1").contains("line 2"));
}

#[test]
fn the_metered_library_still_works() {
    let body = "local list = ('c,a,b'):split(',') table.sort(list)
        assert(table.concat(list, '-'):gsub('%-', '') == 'abc' and select('#', unpack(list)) == 3)
        assert(string.unpack('<I2', '\\1\\1') == 257 and ('%d'):format(7) == '7' and utf8.len('é') == 1)
        local ok, why = pcall(error, 'why')
        return not ok and why == 'why' and table.find(list, 'b') == 2 and ('f(x)'):match('%b()') == '(x)'";
    assert_eq!(Stage::with_hook("before_move", body).store("Apple"), Ok(()));
}

#[test]
fn random_numbers_follow_the_seed() {
    let tosses = |seed| {
        let source = hook("before_move", "return math.random() < 0.5");
        let mut stage = Stage::of(load_with(&source, false, seed).unwrap());
        (0..64).map(|_| stage.store("Apple").is_ok()).collect::<Vec<_>>()
    };
    assert_eq!(tosses(1), tosses(1));
    assert_ne!(tosses(1), tosses(2));
}

#[test]
fn print_writes_one_short_line_that_cannot_steer_a_terminal() {
    let mut stage = Stage::with_hook("before_move", r"print('a\n\27[2J\u{202e}é', 1, ('x'):rep(9999))");
    let log = logged(|| stage.store("Apple").unwrap());
    assert!(log.contains(r"a\n\u{1b}[2J\u{202e}é 1 xxx") && log.len() < 600, "{log}");
}

#[test]
fn prints_and_failures_are_rationed_apart() {
    let mut stage = Stage::with_hook("before_move", "print('hello') print('hello') error('oops')");
    let log = logged(|| assert!((0..100).all(|_| stage.store("Apple").is_err())));
    assert_eq!(
        (log.matches("hello").count(), log.matches("before_move failed: line 2: oops").count()),
        (20, 20)
    );
    stage.now = stage.now + Duration::from_secs(10);
    let log = logged(|| assert!(stage.store("Apple").is_err()));
    assert!(log.contains("hello left_out=180") && log.contains("oops left_out=80"), "{log}");
}
