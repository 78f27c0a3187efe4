//! Which scripts are taken, and what is said of the others.

use worldkeep_hooks::{MAX_SCRIPT_BYTES, Script, ScriptError};

use crate::stage::{hook, load};

fn refusal(source: &str) -> ScriptError {
    load(source).err().unwrap_or_else(|| panic!("{source:.80} was taken"))
}

#[test]
fn a_script_lists_its_hooks_in_a_fixed_order_and_can_change_threads() {
    let script = load("local function f() end return { before_move = f, before_spawn = f }").unwrap();
    let defined = std::thread::spawn(move || Script::defined(&script)).join().unwrap();
    assert_eq!(defined, ["before_spawn", "before_move"]);
}

#[test]
fn errors_name_the_line_however_the_file_was_saved() {
    for (start, ending) in [("", "\n"), ("\u{feff}", "\r\n"), ("", "\r")] {
        let saved = |text: &str| format!("{start}--!strict\n{text}").replace('\n', ending);
        assert_eq!(load(&saved(&hook("before_take", "-- é"))).unwrap().defined(), ["before_take"]);
        for fault in
            ["local = 1", "error('no')", "error({})", "local a = #nil", "string.rep({})", "x = 1", "\0"]
        {
            let error = refusal(&saved(&format!("\n{fault}\nreturn 1")));
            assert_eq!(error.line, Some(3), "{fault}: {error}");
        }
    }
    assert_eq!(refusal("\nerror('no\\27[2J')").to_string(), "line 2: no\\u{1b}[2J");
}

#[test]
fn a_script_with_no_hook_or_a_misspelt_one_is_told_the_names() {
    let misspelt = hook("before_mvoe", "");
    for source in ["", "-- nothing", "return {}", "return 1", "return { print }", &misspelt] {
        assert!(refusal(source).message.contains("before_spawn, before_take, before_open"), "{source}");
    }
    assert!(refusal(&misspelt).message.contains("'before_mvoe'"));
    assert_eq!(refusal("return { before_move = true }").message, "before_move must be a function");
    assert!(refusal("function before_move() end").message.contains("return hooks in a table"));
}

#[test]
fn the_longest_script_is_taken_and_one_more_byte_is_not() {
    let source = hook("before_move", "");
    let padded = |bytes: usize| format!("{source}{}", " ".repeat(bytes - source.len()));
    assert!(load(&padded(MAX_SCRIPT_BYTES)).is_ok());
    assert!(refusal(&padded(MAX_SCRIPT_BYTES + 1)).message.contains("the limit is 262144"));
}

#[test]
fn bytecode_is_refused() {
    let bytecode = mlua::Compiler::new().compile(hook("before_move", "")).unwrap();
    assert!(refusal(&String::from_utf8_lossy(&bytecode)).message.contains("never bytecode"));
    assert_eq!(refusal("\u{6}\u{3}\u{1}").line, Some(1));
}

#[test]
fn loading_has_budgets_too() {
    assert!(refusal("while true do end").message.contains("work budget"));
    assert!(refusal("local t = table.create(1e7, 0)").message.contains("memory"));
    let doubling = format!("--!optimize 2\nlocal s = 'ab'\n{}", "local s = s .. s\n".repeat(60));
    assert!(refusal(&doubling).message.contains("memory"));
}

#[test]
fn deep_nesting_is_refused_without_overflowing_the_stack() {
    for piece in ["(", "{", "-", "a.", "a+", "a..", "a()", "f(", "do ", "function() ", "if a then ", "`{"] {
        let piece = if piece == "-" { "- " } else { piece };
        for start in ["", "return ", "type T = "] {
            assert_eq!(refusal(&format!("{start}{}a", piece.repeat(20_000))).line, Some(1), "{piece}");
        }
    }
}
