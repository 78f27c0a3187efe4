//! Editing and exporting a small pack.

use std::fs;

use serde_json::json;
use tonic::Code;
use worldkeep_client::v1;
use worldkeep_cluster_tests::{Cluster, Process, Role, SECRET, run, token, worldkeep};

use super::{level_files, list, sh};

const PAINT: &str = "0000000000000000000000000000000a";
const PACK: &str = r#"format = 1
palettes.0000000000000000000000000000000a = 4
objects.shed = { id = 7, name = "Shed", palette = "0000000000000000000000000000000a", skybox = "high" }
objects.sign = { id = 8, name = "Sign\u202e" }
items.crate = { id = 366, name = "Crate", barricade = {} }
layout.objects = [{ object = "shed", at = [5, 0, 5] }, { object = "sign", at = [900, 0, 5] }]
"#;

async fn yard() -> Cluster {
    let cluster = Cluster::apart(0).await;
    fs::write(cluster.path("yard.toml"), PACK).unwrap();
    cluster.import(&[&cluster.path("yard.toml")]).await;
    cluster
}

async fn find(cluster: &Cluster, role: Role, id: u64) -> Result<v1::LevelObject, Code> {
    let request = v1::FindObjectsRequest { ids: vec![id], ..Default::default() };
    let page = cluster.client("finder", role).await.editor().find_objects(request).await;
    page.map(|page| page.into_inner().objects.remove(0)).map_err(|status| status.code())
}

#[tokio::test]
async fn r20_undoing_a_removal_restores_every_field_across_a_restart() {
    let mut cluster = yard().await;
    let added =
        sh(&cluster, "objects add shed --at -12.5,-3,-700 --rotation -10,20,725 --scale -1,2,0.1").await;
    assert_eq!(added.success().stdout, "added 3 (revision 2)\n");
    sh(&cluster, &format!("objects set 3 --material {PAINT}:9 --culling -1,2,3,4,5,6,70")).await.success();
    let expected = json!({
        "id": 3, "buildable": false, "asset": { "guid": "", "id": 7, "name": "Shed", "missing": false },
        "position": [-12.5, -3.0, -700.0], "rotation": [-10.0, 20.0, 725.0], "scale": [-1.0, 2.0, 0.1],
        "origin": "manual", "material": { "palette": PAINT, "index": 9 },
        "culling": {
            "ignore_asset": false,
            "volume": { "centre": [-1.0, 2.0, 3.0], "size": [4.0, 5.0, 6.0], "distance": 70.0 },
        },
    });
    for (command, restarts, is_there) in
        [("remove 3", true, false), ("undo", false, true), ("redo", true, false), ("undo", false, true)]
    {
        sh(&cluster, &format!("objects {command}")).await.success();
        if restarts {
            cluster.kill().await;
            cluster.start().await;
        }
        let mut found = list(&cluster, "3").await;
        found.iter_mut().for_each(|object| drop(object.as_object_mut().unwrap().remove("version")));
        assert_eq!(found, Vec::from_iter(is_there.then(|| expected.clone())), "after {command}");
    }
    // OBJ-12: the index is kept as it was given, and clamped for drawing.
    let seen = find(&cluster, Role::Editor, 3).await.unwrap().appearance.unwrap();
    assert_eq!(seen.material, Some(v1::Material { palette: PAINT.into(), index: 3 }));
    assert_eq!((seen.skybox_quality, seen.culling.unwrap().distance), (3, 70.0));
}

#[tokio::test]
async fn bad_input_and_wrong_roles_are_refused_with_their_cause_and_change_nothing() {
    let cluster = yard().await;
    let before = list(&cluster, "").await;
    for (line, fault) in [
        ("move 1 --to nan,0,0", "not_finite"),
        ("add 7 --at -5000,0,0", "outside_world"),
        ("remove 1 99", "unknown_id"),
        ("move 1 --scale 2 --if-version 9", "stale_version"),
        ("add 9999 --buildable --at 0,0,0", "unknown_asset"),
        ("convert 12345 --region 32,32", "unknown_id"),
        ("undo", "no_step"),
    ] {
        let refused = sh(&cluster, &format!("objects {line} --json")).await;
        let refusal = refused.json()["refusal"].clone();
        assert_eq!(refusal["fault"], fault, "{line}");
        refused.failure(refusal["message"].as_str().unwrap());
    }
    sh(&cluster, "objects add castle --at 0,0,0").await.failure("objects kinds");
    sh(&cluster, "objects list --map moon").await.failure("no such map");
    for line in ["objects move 1", "objects move 1 --to 1,2", "objects list --region 64,0"] {
        assert_eq!(sh(&cluster, line).await.code, Some(2), "{line}");
    }

    run(&["objects", "remove", "1", "--map", "yard", "--addr", &cluster.address]).await.failure("--token");
    for role in [Role::Player, Role::GameServer] {
        for line in [
            "objects remove 1",
            "objects undo",
            "objects redo",
            &format!("export map --out {}", cluster.path("no")),
        ] {
            sh(&cluster, &format!("{line} --token {}", token("pat", role))).await.failure("only an editor");
        }
    }
    assert_eq!(find(&cluster, Role::Player, 1).await, Err(Code::PermissionDenied));
    assert_eq!(find(&cluster, Role::GameServer, 1).await.unwrap().id, 1);
    let removal = v1::Edit { kind: Some(v1::edit::Kind::Remove(v1::RemoveObject { id: 1, version: 0 })) };
    let mut editor = cluster.client("ann", Role::Editor).await.editor();
    for (count, key) in [(0, ""), (10_001, ""), (1, "\0"), (1, &"k".repeat(65))] {
        let request =
            v1::EditRequest { edits: vec![removal.clone(); count], key: key.into(), ..Default::default() };
        assert_eq!(editor.edit(request).await.unwrap_err().code(), Code::InvalidArgument);
    }
    assert_eq!(list(&cluster, "").await, before);
}

#[tokio::test]
async fn each_editor_has_a_history_that_an_import_keeps_unless_told_to_replace_the_objects() {
    let cluster = yard().await;
    let as_bob = format!("--token {}", token("bob", Role::Editor));
    sh(&cluster, "objects move 1 --to 6,0,6 --editor ann").await.success();
    sh(&cluster, &format!("objects move 1 --to 7,0,7 {as_bob}")).await.success();
    sh(&cluster, "objects undo --editor ann").await.failure("bob");
    sh(&cluster, &format!("objects undo --editor ann {as_bob}")).await.failure("only an operator");
    sh(&cluster, "objects add crate --buildable --at 8,0,8").await.success();
    assert_eq!(list(&cluster, "--near 7,0,7 --radius 2").await.len(), 2);
    assert_eq!(list(&cluster, "--asset CRATE --buildable").await[0]["id"], 1_u64 << 32);
    assert_eq!(list(&cluster, "--region 39,32").await[0]["asset"]["name"], "Sign\u{202e}");
    for line in ["list", "list --json", "kinds", "kinds --json"] {
        let shown = sh(&cluster, &format!("objects {line}")).await.success().stdout;
        assert!(
            shown.is_ascii() && ["Shed", "Sign", "Crate"].iter().all(|name| shown.contains(name)),
            "{shown}"
        );
    }

    let pack = cluster.path("yard.toml");
    fs::write(&pack, PACK.replace("900", "901")).unwrap();
    assert!(cluster.run(&["import", "map", &pack]).await.success().stderr.contains("--replace-objects"));
    assert_eq!(list(&cluster, "").await.len(), 3);
    cluster.import(&[&pack, "--replace-objects"]).await;
    let east: Vec<_> = list(&cluster, "").await.iter().map(|object| object["position"][0].clone()).collect();
    assert_eq!(east, [5.0, 901.0]);
}

#[tokio::test]
async fn a_step_is_sent_again_until_persistence_is_back_and_is_made_once() {
    let mut cluster = yard().await;
    let persistence = cluster.processes.len() - 1;
    cluster.processes[persistence].kill().await;
    let mut removal = cluster.command(&["objects", "remove", "1", "--map", "yard"]);
    // A read is not repeated, so by now the removal's first try has failed too.
    assert_eq!(sh(&cluster, "objects list --map yard").await.code, Some(1));
    assert!(removal.is_running());
    cluster.processes[persistence] =
        Process::spawn(worldkeep(&[]).args(&cluster.commands[persistence]).env("WORLDKEEP_SECRET", SECRET));
    assert_eq!(removal.finish().await.success().stdout, "removed 1 (revision 2)\n");
}

#[tokio::test]
async fn obj_13_obj_14_an_export_keeps_placeholders_and_a_failed_one_touches_nothing() {
    let cluster = yard().await;
    let out = cluster.path("out");
    let export = async |flags: &str| sh(&cluster, &format!("export map --json --out {out} {flags}")).await;
    let added = sh(&cluster, &format!("objects add {PAINT} --at 0,0,0")).await.success();
    assert!(added.stderr.contains("placeholder"), "{added:?}");
    assert_eq!(list(&cluster, "3").await[0]["asset"]["missing"], true);
    assert_eq!(export("").await.success().json()["objects"], 3);
    let first = level_files(&out);
    let objects = first[0].as_ref().unwrap();
    assert_eq!((&objects[..5], objects.len(), &first[1]), (&[12, 4, 0, 0, 0][..], 5 + 8192 + 3 * 84, &None));

    fs::write(format!("{out}/Level/Roads.dat"), "mine").unwrap();
    sh(&cluster, "objects set 1 --culling 0,0,0,1,1,1").await.success();
    sh(&cluster, "objects add 366 --buildable --at 1,0,1").await.success();
    export("").await.failure("object 1 in region (32, 32)");
    assert!(level_files(&out) == first);
    fs::create_dir(format!("{out}/Level/Buildables.dat")).unwrap();
    export("--keep-going --drop-missing").await.failure("Buildables.dat");
    assert!(level_files(&out) == first);
    fs::remove_dir(format!("{out}/Level/Buildables.dat")).unwrap();

    let dropped = export("--keep-going --drop-missing").await.success();
    assert!(
        dropped.stderr.contains(&format!("dropped object 3 in region (32, 32): asset {PAINT}")),
        "{dropped:?}"
    );
    let counts = run(&["inspect", "map", &out, "--json"]).await.success().json()["counts"].clone();
    assert_eq!([&counts["object_records"], &counts["objects"], &counts["buildables"]], [3, 2, 1]);
    assert_eq!(fs::read_dir(format!("{out}/Level")).unwrap().count(), 3);
    assert_eq!(list(&cluster, "3").await.len(), 1);
}

#[tokio::test]
async fn the_demos_houses_can_be_edited_and_dev_can_put_them_back() {
    let mut cluster = Cluster::dev(&["--shards", "1"]).await;
    let houses = list(&cluster, "--asset house").await.len();
    sh(&cluster, "objects add house --at -30,12,40 --rotation 0,90,0").await.success();
    assert_eq!(list(&cluster, "--asset house").await.len(), houses + 1);
    cluster.commands[0].push("--replace-objects".into());
    cluster.restart(0).await;
    assert_eq!(list(&cluster, "--asset house").await.len(), houses);
}
