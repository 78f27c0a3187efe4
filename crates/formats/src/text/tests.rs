use std::path::Path;

use proptest::{prelude::*, test_runner::RngSeed};

use super::{
    Dict, Node,
    dat::{self, Slip},
    json, parse_bool, parse_float, quoted,
    tree::{parse_guid, parse_integer},
};

fn parse(text: &str) -> (Dict, Vec<Slip>) {
    let document = dat::parse(Path::new("test.dat"), text).unwrap();
    (document.root, document.slips.into_iter().map(|(slip, _)| slip).collect())
}

#[test]
fn asset_syntax_reads_as_the_same_tree_in_json() {
    let cases: &[(&str, &str, &[Slip])] = &[
        ("A\t1\r\nB\rC  \n/ D\n", r#"{"a": "1", "b": null, "c": null}"#, &[]),
        ("A 5 // x \nB {", r#"{"a": "5 // x ", "b": "{"}"#, &[]),
        ("\"A b\", \"1\n\\\"2\", C \"3\" // x", r#"{"a b": "1\n\"2", "c": "3"}"#, &[]),
        (r"A a\nb\tc\\d", r#"{"a": "a\nb\tc\\d"}"#, &[]),
        (r#"A\n a\x\"\"#, r#"{"a\\n": "a\\x\\\"\\"}"#, &[Slip::UnknownEscape]),
        ("a 1\nA 2", r#"{"a": "2"}"#, &[Slip::RepeatedKey]),
        ("A lost\n{\nB\n[\nx y\n\"z\",\n{\n},\n[\n]\n],\n}", r#"{"a": {"b": ["x y", "z", {}, []]}}"#, &[]),
        ("A \"1\" // x\n[\n]", r#"{"a": []}"#, &[]),
        ("A\n\n{\nB 1\n}\nC\n// x\n[\nD\n]", r#"{"a": null, "b": "1", "c": null}"#, &[Slip::DetachedBlock]),
        ("}\nA\n{\n]\nB 1\n}\nC 2", r#"{"a": {"b": "1"}, "c": "2"}"#, &[Slip::StrayCloser]),
        ("A\n{\nB \"1\nC 2", r#"{"a": {"b": "1\nC 2"}}"#, &[Slip::Unclosed]),
    ];
    for (text, tree, slips) in cases {
        assert_eq!(
            parse(text),
            (json::parse(Path::new("test.json"), tree).unwrap(), slips.to_vec()),
            "{text:?}"
        );
    }
}

#[test]
fn numbers_are_decimal_and_a_comma_only_groups_digits() {
    for text in [" 15 ", "+15", "1,5", "15.0", "1.5E1", "150e-1"] {
        assert_eq!((parse_integer(text), parse_float(text)), (Some(15_u8), Some(15.0)), "{text}");
    }
    for text in ["", ",5", "1.5,0", "5 // x", "0x10", "NaN", "inf", "1e99"] {
        assert_eq!((parse_integer::<u8>(text), parse_float(text)), (None, None), "{text}");
    }
    assert_eq!(["256", "-1", "1.5"].map(parse_integer::<u8>), [None; 3]);
}

#[test]
fn bools_and_guids_have_several_spellings() {
    assert_eq!(["TRUE ", "y", "t", "1"].map(parse_bool), [Some(true); 4]);
    assert_eq!(["False", "n", "f", "0"].map(parse_bool), [Some(false); 4]);
    assert_eq!(["yes", "Y", ""].map(parse_bool), [None; 3]);
    for text in ["{0000000000000000000000000000000A}", "00000000-0000-0000-0000-00000000000a "] {
        assert_eq!(parse_guid(text).map(|guid| guid.as_u128()), Some(10));
    }
    assert_eq!([&"0".repeat(32), "a"].map(parse_guid), [None; 2]);
}

#[test]
fn the_hierarchy_ignores_what_is_between_its_tokens() {
    let root = quoted::parse(Path::new("test"), r#""A": ["x\"\n", {}], noise"#).unwrap();
    assert_eq!(root.list("a").unwrap(), [Node::Text("x\"n".into()), Node::Dict(Dict::default())]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_text_makes_a_parser_panic_and_assets_always_parse(text in r#"([\[\]{}"'\\/*,: \t\r\n\x{a0}é😀au1e.-]|\\ud83d|true){0,40}"#) {
        let file = Path::new("test");
        prop_assert!(dat::parse(file, &text).is_ok());
        for error in [json::parse(file, &text).err(), quoted::parse(file, &text).err()].into_iter().flatten() {
            prop_assert!(error.to_string().starts_with("test: line "));
        }
    }
}
