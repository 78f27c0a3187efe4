use super::*;

#[derive(Debug, Parser)]
enum Cli {
    Serve(Serve),
    Other {
        #[arg(long)]
        colour: Option<String>,
    },
}

#[derive(Debug, clap::Args)]
struct Serve {
    #[arg(long)]
    port_number: u16,
    #[arg(long)]
    assets: Vec<String>,
    #[arg(long)]
    json: bool,
    #[arg(long, value_delimiter = ',')]
    origin: Vec<String>,
    #[arg(long)]
    yes: bool,
    #[arg(long, conflicts_with = "key_file")]
    key: Option<String>,
    #[arg(long)]
    key_file: Option<String>,
}

fn serve(flags: &[&str], variables: &[(&str, &str)], file: impl AsRef<[u8]>) -> Result<Serve, String> {
    let config = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&config, file).unwrap();
    let start = ["worldkeep", "--config", config.path().to_str().unwrap(), "serve"];
    let variable = |name: &str| variables.iter().find(|pair| pair.0 == name).map(|pair| pair.1.into());
    match parse(start.iter().chain(flags).map(Into::into).collect(), variable) {
        Ok(Cli::Serve(serve)) => Ok(serve),
        other => Err(other.unwrap_err().to_string()),
    }
}

#[test]
fn a_flag_beats_a_variable_beats_a_table_beats_the_top() {
    let (file, variables) = ("port_number = 1\n[serve]\nport-number = 2", [("WORLDKEEP_PORT_NUMBER", "3")]);
    assert_eq!(serve(&[], &[], "port_number = 1").unwrap().port_number, 1);
    assert_eq!(serve(&[], &[], file).unwrap().port_number, 2);
    assert_eq!(serve(&[], &[("WORLDKEEP_PORT_NUMBER", "")], file).unwrap().port_number, 2);
    assert_eq!(serve(&[], &variables, file).unwrap().port_number, 3);
    assert_eq!(serve(&["--port-number", "4"], &variables, file).unwrap().port_number, 4);
}

#[test]
fn a_list_of_urls_is_split_at_commas_and_no_variable_confirms_anything() {
    let variables = [("WORLDKEEP_ORIGIN", "https://a:1,https://b"), ("WORLDKEEP_YES", "true")];
    let serve = serve(&[], &variables, "port_number = 1").unwrap();
    assert_eq!((serve.origin, serve.yes), (vec!["https://a:1".to_owned(), "https://b".to_owned()], false));
}

#[test]
fn lists_and_switches_are_replaced_whole() {
    let file = "port_number = 1\nassets = ['a', '-b']\njson = true";
    let from_file = serve(&[], &[], file).unwrap();
    assert_eq!((from_file.assets, from_file.json), (vec!["a".into(), "-b".into()], true));
    let replaced = serve(&[], &[("WORLDKEEP_ASSETS", "c:d"), ("WORLDKEEP_JSON", "0")], file).unwrap();
    assert_eq!((replaced.assets, replaced.json), (vec!["c".into(), "d".into()], false));
}

#[test]
fn a_flag_hides_its_alternative_in_a_lower_source() {
    let chosen = serve(&["--key-file", "f"], &[("WORLDKEEP_KEY", "k")], "port_number = 1").unwrap();
    assert_eq!((chosen.key, chosen.key_file.as_deref()), (None, Some("f")));
}

#[test]
fn a_file_saved_on_windows_reads_like_a_clean_one() {
    let text = "\u{feff}[serve]\r\nport_number = 7\r\n";
    let wide: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(serve(&[], &[], text).unwrap().port_number, 7);
    assert_eq!(serve(&[], &[], wide).unwrap().port_number, 7);
}

#[test]
fn a_fault_names_its_source_and_never_quotes_a_line() {
    for (file, expected) in [
        (
            "colour = 'red'\nprot = 1\n[serve]\ncolour = 'red'\n[sreve]",
            "unknown keys prot, serve.colour, sreve",
        ),
        ("[serve]\nport_number = 'many'", "serve.port_number: invalid value 'many'"),
        ("port_number = [1]", "port_number: must be one"),
        ("port_number = 1\nport-number = 2", "is set twice"),
        ("port_number = 1\nkey = \"hunter2", "line 2"),
    ] {
        let error = serve(&[], &[], file).unwrap_err();
        assert!(error.contains(expected) && !error.contains("hunter2"), "{error}");
    }
    let error = serve(&[], &[("WORLDKEEP_PORT_NUMBER", "-1")], "").unwrap_err();
    assert!(error.starts_with("WORLDKEEP_PORT_NUMBER: invalid value"), "{error}");
}
