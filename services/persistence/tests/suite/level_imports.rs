//! A map's objects, into rows and out again, and what a second import does to them.

use tonic::Code;
use worldkeep_api::{
    content,
    v1::{self, EditFault},
};
use worldkeep_world::{Vec3, content::Buildable, ids::AssetId};

use crate::{cluster::Cluster, editors::*, rows::REGION};

on_both_databases!(
    importing_again_keeps_edits_unless_told_to_replace_them,
    a_replacement_doubles_no_buildable,
    an_export_names_all_that_it_drops_or_cannot_hold,
);

async fn importing_again_keeps_edits_unless_told_to_replace_them(cluster: Cluster) {
    let (first, mut second, ann) = (level(&[1, 2]), level(&[3, 200]), cluster.editor("ann"));
    for unedited in [&first, &second] {
        assert!(cluster.import_level(unedited, false).await.is_empty());
        assert!(ann.files().await == files_of(unedited));
    }
    ann.edit([remove(3)]).await;
    let edited = (ann.load().await, ann.files().await);

    // The settings and the catalogue are new, and the level is the same.
    second.settings.undo_steps = 1;
    second.catalogue.items.remove(&AssetId(WALL));
    assert!(cluster.import_level(&second, false).await.is_empty());
    assert_eq!(refused(ann.ask([add(item(WALL), east(1.0))]).await).0, EditFault::UnknownAsset);
    assert!(cluster.import_level(&first, false).await[0].contains("--replace-objects"));
    assert!((ann.load().await, ann.files().await) == edited);
    done(ann.undo().await);

    assert!(cluster.import_level(&first, true).await.is_empty());
    assert!(ann.files().await == files_of(&first));
    assert_eq!(refused(ann.redo().await).0, EditFault::NoStep);
    let regions = Vec::from_iter(ann.load().await.regions.iter().map(|it| (it.region, it.version)));
    assert_eq!(regions, [(REGION, 5), (REGION + 64, 2)]);

    let twins = cluster.import("island", &content::encode(&level(&[8, 8]))).await.unwrap_err();
    assert!(twins.code() == Code::InvalidArgument && twins.message().contains("id 8"), "{twins}");
}

async fn a_replacement_doubles_no_buildable(cluster: Cluster) {
    let walls = |places: &[f32]| {
        let wall = |&x| Buildable::new(AssetId(WALL), east(x), Vec3::ZERO);
        worldkeep_world::content::Content { buildables: places.iter().map(wall).collect(), ..level(&[]) }
    };
    let ann = cluster.editor("ann");
    cluster.import_level(&walls(&[1.0, 1.0, 2.0, 3.0]), false).await;
    ann.edit([shift(FIRST_BUILDABLE + 3, east(300.0))]).await;
    cluster.import_level(&walls(&[9.0, 300.0, 1.0, 1.0, 1.0]), true).await;
    let rows = ann.load().await.rows;
    let births = Vec::from_iter(
        rows.iter().map(|row| (id_of(row) - FIRST_BUILDABLE, row.born_revision, row.born_region)),
    );
    assert_eq!(births, [(0, 2), (1, 2), (3, 2), (4, 4), (5, 4)].map(|(id, born)| (id, born, REGION)));
}

async fn an_export_names_all_that_it_drops_or_cannot_hold(cluster: Cluster) {
    let mut unknown = level(&Vec::from_iter(0..2500));
    unknown.catalogue.objects.clear();
    cluster.import_level(&unknown, false).await;
    let ann = cluster.editor("ann");
    let pieces = ann.export(v1::ExportMapRequest { drop_missing: true, ..Default::default() }).await.unwrap();
    let warnings = pieces.iter().flat_map(|piece| &piece.warnings);
    assert_eq!(warnings.filter(|warning| warning.contains("is missing")).count(), 2500);

    let culling = Some(v1::Culling { ignore_asset: false, volume: Some(Default::default()) });
    ann.edit([v1::edit::Kind::Change(v1::ChangeObject { id: 1, culling, ..Default::default() })]).await;
    let unfit = ann.export(Default::default()).await.unwrap_err();
    assert!(unfit.code() == Code::FailedPrecondition && unfit.message().contains("(32, 32)"), "{unfit}");
}
