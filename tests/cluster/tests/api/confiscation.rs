//! Confiscating and returning items, and removing an owner's barricades, across two gateways and two shards.

use tonic::{Code, Status};
use worldkeep_client::{
    Client,
    v1::{self, Page, action::Kind, item_place::Kind as Place},
};
use worldkeep_cluster_tests::{Role, client};

use crate::{
    bans::assert_refused,
    base::*,
    endings::{STASH, typing},
    vehicles::park,
    yard::*,
};

const WALL: u32 = 30;

async fn confiscate(operator: &Client, item: u64) -> Result<Place, Status> {
    let answer = operator.admin().confiscate(v1::ConfiscateRequest { item, reason: String::new() }).await?;
    Ok(answer.into_inner().from.unwrap().kind.unwrap())
}

async fn give(operator: &Client, item: u64, player: &str) -> Result<Place, Status> {
    let request = v1::ReturnItemRequest { item, player: player.into(), reason: String::new() };
    Ok(operator.admin().return_item(request).await?.into_inner().from.unwrap().kind.unwrap())
}

async fn items_of(yard: &Yard, player: &str) -> Vec<v1::Item> {
    let read = yard.server.clone().get_player(v1::GetPlayerRequest { player: player.into() }).await.unwrap();
    read.into_inner().player.unwrap().items.into_iter().filter_map(|held| held.item).collect()
}

fn with(player: &str) -> Place {
    Place::Player(player.into())
}

#[tokio::test]
async fn an_item_is_moved_from_any_place_to_any_player_and_never_copied() {
    let mut yard = Yard::new().await;
    let (_gateway, other) = yard.second_gateway().await;
    let olga = client(&other, "olga", Role::Operator).await;
    let [west, east] = yard.border().await;
    let (mut ada, mut bob) = (yard.join("ada").await, yard.join("bob").await);
    ada.walk(west).await;
    bob.walk(east).await;
    let mut watcher = ada.watch().await;

    // From a player on one shard to a player on the other, whole.
    let item =
        v1::NewItem { asset: PISTOL, quality: Some(37), state: Some(vec![1, 2, 3]), ..Default::default() };
    let grant_it = v1::step::Kind::Grant(v1::Grant { item: Some(item), ..Default::default() });
    let pistol = yard.act("ada", transact([grant_it])).await.items[0];
    let before = items_of(&yard, "ada").await;
    watcher.until(|mirror| contents(mirror.player("ada").unwrap()).len() == 1).await;
    assert_refused(give(&olga, pistol, "nobody").await, Code::NotFound, "never logged in");
    assert_eq!(give(&olga, pistol, "bob").await.unwrap(), with("ada"));
    assert_eq!(give(&olga, pistol, "bob").await.unwrap(), with("bob"));
    assert_eq!((items_of(&yard, "ada").await, items_of(&yard, "bob").await), (vec![], before));
    watcher.until(|mirror| contents(mirror.player("ada").unwrap()).is_empty()).await;

    let lying = yard.spawn(MEDKIT, east).await;
    watcher.until(|mirror| sees(mirror, lying)).await;
    assert_eq!(confiscate(&olga, lying).await.unwrap(), Place::Ground(east));
    assert_eq!(confiscate(&olga, lying).await.unwrap(), Place::Confiscated(true));
    watcher.until(|mirror| !sees(mirror, lying)).await;

    for container in [yard.build(PLAQUE, east).await, park(&yard, west).await] {
        assert_eq!(ada.apply(container, OPEN).await, DONE);
        let stored = yard.stock(&mut ada, container, MEDKIT, 2).await;
        watcher.until(|mirror| mirror.container("ada").is_some_and(|open| ids(open) == stored)).await;
        assert_eq!(confiscate(&olga, stored[0]).await.unwrap(), Place::Container(container.id));
        assert_eq!(closed(&mut watcher).await, v1::CloseReason::Lapsed);
        assert_eq!(yard.stored(container).await, stored[1..]);
    }
    assert_eq!(ada.act(Kind::Close(v1::Close {})).await.refusal(), DONE);
    yard.assert_items(6).await;

    // Of what a worn pack holds, one thing fits in the player's hands and the other spills.
    let pack = yard.grant("ada", DAYPACK, 1).await;
    let mut carried = yard.act("ada", transact(vec![grant(MEDKIT, 1); 17])).await.items;
    assert_eq!(confiscate(&olga, carried.remove(0)).await.unwrap(), with("ada"));
    assert_eq!(confiscate(&olga, pack).await.unwrap(), with("ada"));
    let spilled = carried.pop().unwrap();
    watcher
        .until(|mirror| sees(mirror, spilled) && contents(mirror.player("ada").unwrap()).len() == 15)
        .await;
    assert_eq!(yard.bag("ada").await, Vec::from_iter(carried.iter().map(|&item| (item, 1))));
    assert_refused(give(&olga, spilled, "ada").await, Code::FailedPrecondition, "no room");
    assert_eq!(confiscate(&olga, spilled).await.unwrap(), Place::Confiscated(true));

    // Two operators give one item to different players at once, while its holder throws it about.
    let oscar = yard.cluster.client("oscar", Role::Operator).await;
    yard.join("cy").await;
    let (first, second, _) = tokio::join!(
        give(&olga, carried[0], "bob"),
        give(&oscar, carried[0], "cy"),
        ada.act(drop_item(carried[0], 0))
    );
    assert!(first.is_ok() && second.is_ok(), "{first:?} {second:?}");
    assert_eq!(yard.bag("bob").await.len() + yard.bag("cy").await.len(), 2);
    yard.assert_items(24).await;

    std::fs::write(yard.cluster.path("stash.luau"), STASH).unwrap();
    yard.cluster.run(&["hooks", "set", &yard.cluster.path("stash.luau")]).await.success();
    let chest = yard.build(CRATE, west).await;
    assert_eq!(ada.apply(chest, OPEN).await, DONE);
    assert_eq!(ada.act_at(chest, put(carried[1], Page::Container)).await, DONE);
    watcher.until(|mirror| mirror.container("ada").is_some_and(|open| ids(open) == [carried[1]])).await;
    assert_eq!(confiscate(&olga, carried[1]).await.unwrap(), with("ada"));
    assert_eq!(closed(&mut watcher).await, v1::CloseReason::Lapsed);

    an_owners_barricades_go(&yard, [west, east]).await;
    let clear =
        v1::ClearRequest { area: Some(v1::clear_request::Area::Region(region(west))), map: String::new() };
    yard.server.clone().clear(clear.clone()).await.unwrap();
    olga.world().clear(clear).await.unwrap();
    let deeds = olga.admin().list_deeds(v1::ListDeedsRequest { before_id: 0, limit: 2 }).await.unwrap();
    let kinds: Vec<_> = deeds.into_inner().deeds.into_iter().map(|deed| (deed.kind, deed.result)).collect();
    assert_eq!(
        kinds,
        [("clear".into(), "items removed: 0".into()), ("remove-barricades".into(), "removed: 0".into())]
    );

    // What is confiscated outlasts a crash and a wipe, and can go to any map that has its kind.
    yard.crash().await;
    let olga = yard.cluster.client("olga", Role::Operator).await;
    yard.json(&["map", "wipe", "yard", "--yes"]).await;
    yard.assert_items(7).await;
    assert_refused(confiscate(&olga, pistol).await, Code::FailedPrecondition, "no longer exists");
    assert_refused(confiscate(&olga, u64::MAX).await, Code::NotFound, "no item");
    let isle = yard.cluster.path("isle");
    std::fs::create_dir(&isle).unwrap();
    let pack_text = "format = 1\nground.height = 10\nitems.medkit.id = 1";
    std::fs::write(format!("{isle}/world.toml"), pack_text).unwrap();
    yard.cluster.import(&[&isle]).await;
    yard.send_to("bob", "isle").await;
    assert_refused(give(&olga, pack, "bob").await, Code::FailedPrecondition, "has no asset 4");
    assert_eq!(give(&olga, lying, "bob").await.unwrap(), Place::Confiscated(true));
    assert_eq!(give(&olga, lying, "ada").await.unwrap(), with("bob"));
    assert_eq!(yard.bag("ada").await, [(lying, 1)]);
    yard.assert_items(7).await;
}

async fn an_owners_barricades_go(yard: &Yard, sides: [v1::Vector; 2]) {
    let owned_by = |owner: &str| Some(v1::Ownership { owner: owner.into(), group: 0 });
    let build = async |asset, at, owner, vehicle| {
        let create =
            v1::CreateBarricade { asset, transform: transform(at), vehicle, ownership: owned_by(owner) };
        target(yard.act("", Kind::CreateBarricade(create)).await, at)
    };
    // More than a page of them, on both shards.
    futures::future::join_all((0..70).map(|index| build(WALL, sides[index % 2], "griefer", None))).await;
    build(VAULT, sides[1], "griefer", None).await;
    let create = v1::CreateVehicle {
        transform: transform(sides[0]),
        health: 1,
        ownership: owned_by("griefer"),
        ..Default::default()
    };
    let car = target(yard.act("", Kind::CreateVehicle(create)).await, sides[0]);
    build(LAMP, v1::Vector::default(), "griefer", Some(car)).await;
    let others = build(WALL, sides[0], "neighbour", None).await;
    let lying = yard.ground(sides[1]).await.len();

    yard.cluster.run(&["remove-barricades", "griefer"]).await.failure("give --yes");
    let (code, screen) = typing(yard, "yes", "remove-barricades griefer").await;
    assert!(code == Some(1) && screen.contains("nothing was changed"), "{screen}");
    let (code, screen) = typing(yard, "griefer", "remove-barricades griefer").await;
    assert!(code == Some(0) && screen.contains("Removed 72 barricades"), "{screen}");
    let left =
        yard.cluster.database.numbers("SELECT id FROM entities WHERE owner <> '' ORDER BY owner").await;
    assert_eq!(left, [[car.id as i64], [others.id as i64]]);
    assert_eq!(yard.ground(sides[1]).await.len(), lying + 200);
    assert_eq!(yard.json(&["remove-barricades", "griefer", "--yes"]).await["removed"], 0);
    yard.assert_items(224).await;
}
