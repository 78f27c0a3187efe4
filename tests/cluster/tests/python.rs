//! The tutorial's commands, as they are printed.

use tokio::process::Command;
use worldkeep_cluster_tests::{Cluster, Process, Role, token};

#[tokio::test]
async fn the_python_game_server_loots_crafts_stores_lights_a_lamp_and_resumes() {
    let tutorial = include_str!("../../../docs/tutorial.md");
    let commands = tutorial.split("```sh\n").nth(1).unwrap().split("```").next().unwrap();
    let cluster = Cluster::dev(&[]).await;
    // The packages are installed already, and the checkout stays clean.
    let script: Vec<_> = commands.lines().filter(|line| !line.starts_with("pip ")).collect();
    let script = script.join("\n").replace("127.0.0.1:7400", &cluster.address);
    let script = script.replace("stubs", &cluster.path("stubs"));

    let mut shell = Command::new("sh");
    shell.args(["-ec", &script]).current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."));
    shell.env("WORLDKEEP_TOKEN", token("game", Role::GameServer)).env("PYTHONDONTWRITEBYTECODE", "1");
    let printed = Process::spawn(&mut shell).finish().await.success().stdout;
    let lines = [
        " took ",
        "has 18 nails",
        "holds 1 item",
        "lamp is lit",
        "repeated is True",
        "gained 1 compass",
        "went on",
    ];
    for expected in lines {
        assert!(printed.contains(expected), "no {expected:?} in {printed}");
    }
    cluster.run(&["audit"]).await.success();
}
