//! A map's script, swapped in while players act.

use worldkeep_client::v1::{self, Page, Refusal, action::Kind};
use worldkeep_cluster_tests::eventually;

use crate::{base::*, yard::*};

async fn set_hooks(yard: &Yard, script: &str, flags: &[&str]) {
    let path = yard.cluster.path("hooks.luau");
    std::fs::write(&path, script).unwrap();
    yard.cluster.run(&[&["hooks", "set", &path], flags].concat()).await.success();
}

#[tokio::test]
async fn r23_a_hook_forbids_one_kind_in_one_locker_by_every_path_and_a_hang_gives_the_default() {
    let yard = Yard::new().await;
    let (guarded, other) = (yard.build(CRATE, nearby()).await, yard.build(CRATE, point(62.0, 64.0)).await);
    let mut ada = yard.join("ada").await;
    ada.apply(guarded, OPEN).await;
    let inside = yard.stock(&mut ada, guarded, MEDKIT, 1).await[0];
    let (carried, lying) = (yard.grant("ada", NAILS, 1).await, yard.spawn(NAILS, home()).await);
    let script = format!(
        r#"return {{ before_move = function(event)
            if event.item.name == "nails" and event.target.kind == "container" and event.entity.id == "{}" then
                print("asked", event.player.id, event.source.kind, event.target.kind)
                return false
            end
        end }}"#,
        guarded.id
    );
    set_hooks(&yard, &script, &[]).await;

    let into = Some(v1::Destination { page: Page::Container.into(), cell: None });
    let paths = [
        put(carried, Page::Container),
        Kind::Swap(v1::Swap { first: carried, second: inside, ..Default::default() }),
        Kind::Take(v1::Take { region: Some(region(home())), item: lying, to: into }),
    ];
    for path in paths {
        assert_eq!(ada.act_at(guarded, path).await, Refusal::Vetoed);
    }
    assert_eq!(
        (yard.stored(guarded).await, yard.bag("ada").await, yard.ground(home()).await.len()),
        (vec![inside], vec![(carried, 1)], 1)
    );
    let log: String = yard.cluster.processes.iter().map(|process| process.stderr()).collect();
    let asked: Vec<&str> = log
        .lines()
        .filter(|line| line.contains("asked") && line.contains("ada") && line.contains("container"))
        .collect();
    assert_eq!(
        asked.iter().map(|line| line.contains("ground")).collect::<Vec<_>>(),
        [false, false, true],
        "{log}"
    );
    ada.apply(other, OPEN).await;
    assert_eq!(ada.act_at(other, put(carried, Page::Container)).await, DONE);

    let hang = "return { before_move = function() while true do end end }";
    set_hooks(&yard, hang, &[]).await;
    assert_eq!(ada.act_at(other, put(carried, Page::Hands)).await, Refusal::Vetoed);
    set_hooks(&yard, hang, &["--on-error", "allow"]).await;
    eventually("the new default", async || {
        (ada.act_at(other, put(carried, Page::Hands)).await == DONE).then_some(())
    })
    .await;
    yard.assert_items(3).await;
}

#[tokio::test]
async fn hook_5_virtual_storage_and_hook_data_follow_a_player_across_shards_and_a_crash() {
    let mut yard = Yard::new().await;
    let sides = yard.border().await;
    let chests = [yard.build(CRATE, sides[0]).await, yard.build(CRATE, sides[1]).await];
    let script = r#"return { before_open = function(event)
        local data = event.player.data
        data.opened = (data.opened or 0) + 1
        if data.opened > 2 then return false end
        return { storage = { name = "stash", width = 2, height = 2 } }
    end }"#;
    set_hooks(&yard, script, &[]).await;
    let mut ada = yard.join("ada").await;
    ada.walk(sides[0]).await;
    let medkit = yard.grant("ada", MEDKIT, 1).await;
    ada.apply(chests[0], OPEN).await;
    assert_eq!(ada.act_at(chests[0], put(medkit, Page::Container)).await, DONE);
    assert_eq!((yard.bag("ada").await, yard.stored(chests[0]).await), (Vec::new(), Vec::new()));

    yard.crash().await;
    yard.assert_items(1).await;
    let mut ada = yard.join("ada").await;
    let request = ada.request(using(chests[1], OPEN));
    let stash = ada.send(request).await.unwrap().container.unwrap();
    assert_eq!((ids(&stash), stash.virtual_storage), (vec![medkit], "stash".into()));
    assert_eq!(ada.apply(chests[0], OPEN).await, Refusal::Vetoed);
}
