//! What all commands have in common: settings, secrets and output.

use std::{fs, io, process::Stdio};

use worldkeep_cluster_tests::{Cluster, Process, SECRET, free_address, run, worldkeep};

#[tokio::test]
async fn a_flag_beats_a_variable_beats_the_command_table_beats_the_top_of_the_file() {
    let [top, table, variable, flag, persistence] = std::array::from_fn(|_| free_address());
    let file = tempfile::NamedTempFile::new().unwrap();
    let shared =
        format!("\u{feff}secret = '{SECRET}'\r\nlisten = '{top}'\r\npersistence = '{persistence}'\r\n");
    fs::write(&file, format!("{shared}[gateway]\r\nlisten = '{table}'\r\n")).unwrap();
    for (args, variable, expected) in [
        (&["shard"][..], "", &top),
        (&["gateway"], "", &table),
        (&["gateway"], &variable, &variable),
        (&["gateway", "--listen", &flag], &variable, &flag),
    ] {
        let mut command = worldkeep(args);
        command.env("WORLDKEEP_CONFIG", file.path()).env("WORLDKEEP_LISTEN", variable);
        assert_eq!(&Process::spawn(&mut command).ready().await, expected);
    }
    fs::write(&file, format!("{shared}[gateway]\nlisen = 1")).unwrap();
    run(&["gateway", "--config", file.path().to_str().unwrap()]).await.failure("unknown key gateway.lisen");
}

#[tokio::test]
async fn help_never_shows_the_secret() {
    let help = Process::spawn(worldkeep(&["gateway", "--help"]).env("WORLDKEEP_SECRET", SECRET));
    let help = help.finish().await.success().stdout;
    assert!(help.contains("--secret-file") && !help.contains(SECRET), "{help}");
}

#[tokio::test]
async fn a_token_signed_from_a_secret_file_has_its_role() {
    let cluster = Cluster::apart(1).await;
    cluster.import(&[&cluster.demo_pack().await]).await;
    let secret = cluster.path("secret");
    fs::write(&secret, format!("\u{feff}{SECRET}\r\n")).unwrap();
    let with_role = async |role: &str, command: &[&str]| {
        let token =
            run(&["token", "--secret-file", &secret, "--subject", "ann", "--role", role]).await.success();
        run(&[command, &["--addr", &cluster.address, "--token", token.stdout.trim()]].concat()).await
    };
    with_role("operator", &["audit"]).await.success();
    with_role("operator", &["bots", "--players", "2", "--duration", "2s"]).await.success();
    with_role("player", &["audit"]).await.failure("operator");
    run(&["token", "--subject", "ann", "--addr", &cluster.address]).await.failure("--token");
}

#[tokio::test]
async fn a_closed_standard_output_is_no_failure() {
    let folder = tempfile::tempdir().unwrap();
    let pack = folder.path().to_str().unwrap();
    for args in
        [&["init", pack][..], &["inspect", "map", pack], &["token", "--secret", SECRET, "--subject", "ann"]]
    {
        let (_, closed) = io::pipe().unwrap();
        let ended = worldkeep(args)
            .stdout(closed)
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
            .wait_with_output()
            .await
            .unwrap();
        assert!(ended.status.success() && ended.stderr.is_empty(), "{args:?}: {ended:?}");
    }
}
