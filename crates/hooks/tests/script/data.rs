//! `player.data` and `entity.data`.

use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use worldkeep_world::{entity::MAX_HOOK_DATA_BYTES, hooks::Veto};

use crate::stage::{Stage, failure_of, hook, load, load_with, logged};

fn stored(body: &str) -> Vec<u8> {
    let mut stage = Stage::with_hook("before_move", &format!("local data = event.player.data {body}"));
    assert_eq!(stage.store("Apple"), Ok(()), "{body}");
    assert_eq!(stage.entity.hook_data, b"");
    stage.player.hook_data
}

#[test]
fn equal_data_is_stored_as_the_same_bytes() {
    let bytes = b"\x01\xa3\x01\xf5\x61a\x20\x61b\xa1\x01\xf9\x38\x00";
    assert_eq!(stored("data.a = -1 data.b = { 0.5 } data[1] = true"), bytes);
    assert_eq!(
        stored("data[1] = true data.c = 1 data.b = { [1] = 1 / 2 } data.a = -1.0 data.c = nil"),
        bytes
    );
    assert_eq!(stored("data.a = 1 table.clear(data)"), b"");
}

#[test]
fn data_comes_back_in_another_copy_of_the_script() {
    let write = "local list = { 'é', '\\0\\255', 2^53, -1e300, 0.1, false, { [0.5] = {} } }
        event.entity.data.list = list
        for _ = 1, 15 do event.player.data.deep = { event.player.data.deep } end";
    let mut stage = Stage::with_hook("before_move", write);
    assert_eq!(stage.store("Apple"), Ok(()));
    let read = "local l = event.entity.data.list
        return #l == 7 and l[1] == 'é' and l[2] == '\\0\\255' and l[3] == 2^53 and l[4] == -1e300
            and l[5] == 0.1 and l[6] == false and next(l[7]) == 0.5 and #event.player.data.deep == 1";
    stage.script = load(&hook("before_move", read)).unwrap();
    assert_eq!(stage.store("Apple"), Ok(()));
}

#[test]
fn a_hook_that_fails_or_vetoes_changes_no_data() {
    for ending in ["error()", "return false", "return 1", "while true do end", "event.entity.data.f = print"]
    {
        let source =
            hook("before_move", &format!("event.player.data.n = 1 event.entity.data.n = 1 {ending}"));
        let mut stage = Stage::of(load_with(&source, true, 1).unwrap());
        assert_eq!(stage.store("Apple").is_err(), ending == "return false");
        assert_eq!((stage.player.hook_data, stage.entity.hook_data), (vec![], vec![]), "{ending}");
    }
}

#[test]
fn data_may_fill_its_limit_and_no_more() {
    assert_eq!(stored("data.s = ('x'):rep(4089)").len(), MAX_HOOK_DATA_BYTES);
    assert!(failure_of("event.player.data.s = ('x'):rep(4090)").contains("more than 4096 bytes"));
}

#[test]
fn what_cannot_be_stored_is_named() {
    for (statement, reason) in [
        ("data.x = 0/0", "NaN cannot be stored"),
        ("data.x = print", "a function cannot be stored"),
        ("data[true] = 1", "a key must be a string or a number"),
        ("data.x = data", "tables nest deeper than 16"),
        ("data.x = setmetatable({}, {})", "a table with a metatable"),
        ("for _ = 1, 10 do data.x = table.create(100, data.x or 1) end", "it takes more than 4096 bytes"),
    ] {
        let log = failure_of(&format!("local data = event.entity.data {statement}"));
        assert!(log.contains(&format!("entity.data: {reason}")), "{log}");
    }
}

#[test]
fn data_of_a_later_version_is_kept_and_fails_only_hooks_that_read_it() {
    let mut stage =
        Stage::with_hook("before_move", "if event.item.name == 'Axe' then event.player.data.n = 1 end");
    stage.player.hook_data = vec![2, 0xa0];
    assert_eq!(stage.store("Apple"), Ok(()));
    let log = logged(|| assert_eq!(stage.store("Axe"), Err(Veto)));
    assert!(log.contains("line 2: player.data: it is stored in version 2"), "{log}");
    assert_eq!(stage.player.hook_data, [2, 0xa0]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 128, ..Default::default() })]

    #[test]
    fn damaged_data_is_read_or_left_as_it_is(rest in vec(any::<u8>(), 0..12), map in 0xa0u8..0xc0) {
        let mut stage = Stage::with_hook("before_move", "event.player.data.seen = true");
        let damaged = [vec![1, map], rest].concat();
        stage.player.hook_data = damaged.clone();
        let failed = stage.store("Apple").is_err();
        prop_assert_eq!(failed, stage.player.hook_data == damaged);
    }
}
