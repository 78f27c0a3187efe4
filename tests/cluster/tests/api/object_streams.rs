//! Level objects on streams, from an editor's call to a player's mirror.

use std::fs;

use tonic::Code;
use worldkeep_client::{
    Client, Mirror,
    v1::{self, edit::Kind as Edit, event},
};
use worldkeep_cluster_tests::{Cluster, Role, client, corpus};

use crate::yard::*;

const RANGE: u32 = 3;
const REGIONS: usize = 49;
const LAMP: u32 = 14;

pub fn add(asset: v1::ObjectAsset, at: v1::Vector) -> Edit {
    let transform = Some(v1::Transform { position: Some(at), rotation: Some(v1::Vector::default()) });
    Edit::Add(v1::AddObject { asset: Some(asset), transform, ..Default::default() })
}

pub fn house(at: v1::Vector) -> Edit {
    add(v1::ObjectAsset { guid: "ab".repeat(16), ..Default::default() }, at)
}

pub async fn edit(editor: &Client, edits: impl IntoIterator<Item = Edit>) -> v1::StepResult {
    let edits = edits.into_iter().map(|kind| v1::Edit { kind: Some(kind) }).collect();
    let reply = editor.editor().edit(v1::EditRequest { edits, ..Default::default() }).await;
    let result = reply.unwrap().into_inner().result.unwrap();
    assert_eq!(result.refusal, None);
    result
}

fn snapshots(events: &[event::Kind]) -> Vec<v1::Region> {
    let region = |event: &event::Kind| match event {
        event::Kind::RegionSnapshot(piece) if piece.piece == 0 => {
            piece.at.filter(|at| at.layer() == v1::Layer::Objects)?.region
        }
        _ => None,
    };
    events.iter().filter_map(region).collect()
}

fn count(mirror: &Mirror) -> usize {
    mirror.object_regions().map(|region| region.objects().len()).sum()
}

async fn watch(gateway: &str, player: &Player, mut mirror: Mirror) -> Watcher {
    mirror.suspend();
    let cursor = Some(mirror.cursor());
    let request = v1::WatchRequest { object_range: RANGE, keeps_objects: true, cursor, ..player.interest() };
    let mut world = client(gateway, "ada", Role::Player).await.world();
    let mut watcher = Watcher::open(&mut world, request, mirror).await;
    watcher.until(|mirror| mirror.object_regions().len() == REGIONS).await;
    watcher
}

#[tokio::test]
async fn obj_9_an_edit_reaches_another_gateway_live_and_what_is_held_is_not_sent_again() {
    let yard = Yard::new().await;
    let (_gateway, elsewhere) = yard.second_gateway().await;
    let editor = client(&elsewhere, "eve", Role::Editor).await;
    let (next_door, far) = (point(200.0, 64.0), point(2000.0, 64.0));
    let id = edit(&editor, [vec![house(home()); 450], vec![house(far)]].concat()).await.ids[0];
    let mut ada = yard.join("ada").await;
    let mut without = ada.watch().await;
    let mut watcher = watch(&yard.cluster.address, &ada, Mirror::new()).await;
    assert_eq!((snapshots(&watcher.events)[0], count(&watcher.mirror)), (region(home()), 450));
    assert!(watcher.mirror.object(1, id).unwrap().appearance.as_ref().unwrap().missing);

    // All that the skybox copy and the culling volume follow comes in one change, across a border.
    let vector = |x, y, z| Some(v1::Vector { x, y, z });
    let volume =
        Some(v1::CullingVolume { centre: vector(0., 1., 0.), size: vector(4., 2., 4.), distance: 9. });
    let (position, rotation, scale) = (Some(next_door), vector(0., 90., 0.), vector(2., 2., 2.));
    let culling = Some(v1::Culling { ignore_asset: false, volume });
    let change = v1::ChangeObject { id, position, rotation, scale, culling, ..Default::default() };
    let revision = edit(&editor, [Edit::Change(change)]).await.revision;
    watcher.events.clear();
    watcher
        .until(|mirror| {
            assert_eq!(count(mirror), 450);
            mirror.object(1, id).unwrap().version == revision
        })
        .await;
    let moved = watcher.mirror.object_region(1, region(next_door)).unwrap().object(id).unwrap();
    assert_eq!((moved.transform, moved.scale), (Some(v1::Transform { position, rotation }), scale));
    assert_eq!(moved.appearance.as_ref().unwrap().culling, volume);
    assert_eq!(snapshots(&watcher.events), []);

    ada.walk(far).await;
    watcher.until(|mirror| count(mirror) == 1 && mirror.object_regions().len() == REGIONS).await;
    watcher.events.clear();
    ada.walk(home()).await;
    watcher.until(|mirror| count(mirror) == 450 && mirror.object_regions().len() == REGIONS).await;
    assert_eq!(snapshots(&watcher.events), []);

    let medkit = yard.spawn(MEDKIT, home()).await;
    without.until(|mirror| sees(mirror, medkit)).await;
    assert_eq!(snapshots(&without.events), []);

    ada.act(take(medkit, home())).await;
    edit(&editor, [Edit::Remove(v1::RemoveObject { id, version: 0 })]).await;
    let resumed = watch(&elsewhere, &ada, watcher.mirror).await;
    assert_eq!((snapshots(&resumed.events), count(&resumed.mirror)), (vec![region(next_door)], 449));

    let too_wide = v1::WatchRequest { object_range: 17, ..ada.interest() };
    let refusal = ada.world.watch(too_wide).await.unwrap_err();
    assert!(refusal.code() == Code::InvalidArgument && refusal.message().contains("at most 16"), "{refusal}");
}

#[tokio::test]
async fn a_new_catalogue_reaches_an_open_stream_of_named_regions() {
    let yard = Yard::new().await;
    let editor = yard.cluster.client("eve", Role::Editor).await;
    let lamp = v1::ObjectAsset { id: LAMP, buildable: true, ..Default::default() };
    let id = edit(&editor, [add(lamp, home())]).await.ids[0];
    let request = v1::WatchRequest { regions: vec![region(home())], object_range: 1, ..Default::default() };
    let mut watcher = Watcher::open(&mut editor.world(), request, Mirror::new()).await;
    let name = |mirror: &Mirror| Some(mirror.object(1, id)?.appearance.clone()?.name);
    watcher.until(|mirror| name(mirror).is_some() && mirror.object_regions().len() == 9).await;

    let file = yard.cluster.path("yard/world.toml");
    let pack = fs::read_to_string(&file).unwrap().replace("id = 14,", "id = 14, name = \"Lantern\",");
    fs::write(&file, pack).unwrap();
    yard.cluster.import(&[&yard.cluster.path("yard")]).await;
    watcher.until(|mirror| name(mirror).as_deref() == Some("Lantern")).await;
}

#[tokio::test]
#[ignore = "needs the corpus"]
async fn corpus_a_whole_real_map_streams_and_then_the_one_that_replaces_it() {
    let cluster = Cluster::apart(1).await;
    let editor = cluster.client("eve", Role::Editor).await;
    let mut watcher = None;
    for map in ["maps/unlimited-rp-xmas", "maps/wmod"] {
        cluster.import(&[&corpus(map), "--name", "map"]).await;
        let (mut stored, mut first_id) = (Vec::new(), Some(0));
        while let Some(first) = first_id {
            let request = v1::FindObjectsRequest { limit: 5000, first_id: first, ..Default::default() };
            let page = editor.editor().find_objects(request).await.unwrap().into_inner();
            stored.extend(page.objects);
            first_id = Some(page.next_id).filter(|&next| next != 0);
        }
        if watcher.is_none() {
            let regions = [(16, 16), (16, 47), (47, 16), (47, 47)].map(|(x, z)| v1::Region { x, z }).to_vec();
            let request = v1::WatchRequest { regions, object_range: 16, ..Default::default() };
            watcher = Some(Watcher::open(&mut editor.world(), request, Mirror::new()).await);
        }
        let watcher = watcher.as_mut().unwrap();
        let has_all =
            |mirror: &Mirror| stored.iter().all(|object| mirror.object(1, object.id) == Some(object));
        watcher.until(|mirror| count(mirror) == stored.len() && has_all(mirror)).await;
        assert!(
            stored.len() > 100 && !watcher.events.iter().any(|event| matches!(event, event::Kind::Resync(_)))
        );
    }
}
