//! Importing and loading maps.

use futures::{StreamExt, TryStreamExt, stream};
use tonic::{Code, Status};
use worldkeep_api::{content::encode, internal::*};
use worldkeep_world::{
    Vec3,
    content::{Content, LootPoint, NamedPlace},
};

use crate::{
    cluster::{Cluster, eventually},
    rows::*,
};

on_both_databases!(
    importing_again_replaces_content_and_keeps_the_world,
    content_is_stored_without_its_objects,
    a_bad_import_names_its_cause_and_stores_nothing,
    imports_of_one_new_name_at_once_make_one_map,
    imports_beyond_the_limit_are_told_to_wait,
);

async fn load(cluster: &Cluster, map_id: u32) -> Result<(u64, Vec<u8>), Status> {
    let pieces = cluster.client().load_content(LoadContentRequest { map_id }).await?.into_inner();
    let pieces: Vec<_> = pieces.try_collect().await?;
    Ok((pieces[0].content_version, pieces.into_iter().flat_map(|piece| piece.chunk).collect()))
}

async fn importing_again_replaces_content_and_keeps_the_world(cluster: Cluster) {
    let mut shard = cluster.join(1).await;
    let regions = shard.claim_regions(&[REGION]).await;
    shard.claim("ann").await;
    shard.commit(making([1, 2])).await;
    shard.commit(taking("ann", 1, &[1])).await;

    let places = vec![NamedPlace { name: "a long name ".repeat(10), position: Vec3::ZERO }; 6000];
    let (large, small) = (encode(&Content { places, ..Default::default() }), content(&[(5, 1)]));
    assert!(large.len() > 3 * worldkeep_api::content::CHUNK_BYTES);
    for (version, bytes) in [(2, large), (3, small)] {
        let map = cluster.import("island", &bytes).await.unwrap();
        assert_eq!((map.id, map.content_version), (MAP, version));
        assert!(load(&cluster, MAP).await.unwrap() == (version, bytes));
    }
    assert_eq!(cluster.import("desert", &content(&[])).await.unwrap().id, 2);
    assert_eq!(shard.claim_regions(&[REGION]).await, regions);
    let report = cluster.audit(&[]).await;
    assert_eq!((report.items, report.findings), (2, vec![]));
}

async fn content_is_stored_without_its_objects(cluster: Cluster) {
    let level = crate::editors::level(&[1, 2]);
    cluster.import_level(&level, false).await;
    let bare = Content { catalogue: level.catalogue, ..Default::default() };
    assert!(load(&cluster, MAP).await.unwrap() == (2, encode(&bare)));
}

async fn a_bad_import_names_its_cause_and_stores_nothing(cluster: Cluster) {
    let (sound, before) = (content(&[]), cluster.routes().await);
    let stating = |total_bytes| {
        let mut pieces = pieces("new", &sound);
        pieces[0].piece.as_mut().unwrap().total_bytes = total_bytes;
        pieces
    };
    let no_table =
        Content { loot_points: vec![LootPoint { position: Vec3::ZERO, table: 3 }], ..Default::default() };
    let cases = [
        (vec![], "empty"),
        (pieces("../new", &sound), "name"),
        (stating(u64::MAX), "256 MiB"),
        (stating(sound.len() as u64 + 1), "ended after"),
        (stating(sound.len() as u64 - 1), "longer than"),
        (pieces("new", b"hello"), "not a map"),
        (pieces("new", b"WKMP\xff\0\0\0"), "upgrade"),
        (pieces("island", &sound[..sound.len() / 2]), "damaged"),
        (pieces("island", &encode(&no_table)), "loot table"),
    ];
    for (pieces, cause) in cases {
        let status = cluster.import_pieces(pieces).await.unwrap_err();
        assert!(status.code() == Code::InvalidArgument && status.message().contains(cause), "{status}");
    }
    assert_eq!(cluster.routes().await, before);
    assert_eq!(load(&cluster, MAP).await.unwrap(), (1, sound));
    assert_eq!(load(&cluster, 2).await.unwrap_err().code(), Code::NotFound);
}

async fn imports_of_one_new_name_at_once_make_one_map(cluster: Cluster) {
    let bytes = content(&[(5, 1)]);
    let (first, second) =
        tokio::try_join!(cluster.import("new", &bytes), cluster.import("new", &bytes)).unwrap();
    assert_eq!((first.id, first.content_version + second.content_version), (second.id, 1 + 2));
    assert_eq!(load(&cluster, first.id).await.unwrap(), (2, bytes));
}

async fn imports_beyond_the_limit_are_told_to_wait(cluster: Cluster) {
    let stall = async || {
        let unfinished = stream::iter(pieces("slow", &content(&[]))).chain(stream::pending());
        cluster.client().import_map(unfinished).await.unwrap_err()
    };
    let refused =
        tokio::select! { status = stall() => status, status = stall() => status, status = stall() => status };
    assert!(refused.code() == Code::Unavailable && refused.message().contains("2 imports"), "{refused}");
    eventually("abandoned imports give up their places", async || {
        cluster.import("new", &content(&[])).await.is_ok()
    })
    .await;
}
