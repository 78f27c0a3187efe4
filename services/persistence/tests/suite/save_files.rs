//! Small save files made by hand, and the calls that carry them.

use futures::TryStreamExt;
use tonic::Status;
use worldkeep_api::{content, internal::*, v1};
use worldkeep_saves::File;
use worldkeep_world::{
    content::{BarricadeKind, Content, ItemKind, Role, Size, StorageKind},
    ids::AssetId,
};

use crate::cluster::Cluster;

const CRATE: u16 = 366;
const BEANS: u16 = 13;
const FIRST_STEAM_ID: u64 = 76_561_190_000_000_000;

/// A map that knows crates and beans.
pub fn crates_and_beans() -> Vec<u8> {
    let storage = StorageKind {
        size: Size { width: 5, height: 4 },
        display: false,
        closes_out_of_range: true,
        players_can_open: true,
        deletes_items_on_destroy: false,
        default_items: Vec::new(),
    };
    let barricade =
        BarricadeKind { role: Role::Storage(storage), build: Some(4), health: 100, ..Default::default() };
    let kind = |(id, barricade): (u16, _)| {
        let guid = format!("{id:032x}").parse().unwrap();
        (
            AssetId(id.into()),
            ItemKind { guid, legacy_id: id, name: format!("Item {id}"), barricade, ..Default::default() },
        )
    };
    let mut content = Content::default();
    content.catalogue.items = [(CRATE, Some(barricade)), (BEANS, None)].map(kind).into();
    content::encode(&content)
}

/// A count, and so many tins in a row.
fn beans(count: u8) -> Vec<u8> {
    let tin = |x| [x, 0, 0, BEANS as u8, 0, 1, 100, 0];
    [count].into_iter().chain((0..count).flat_map(tin)).collect()
}

/// Version 13, with so many crates in the middle region. Each holds two tins.
pub fn barricades(crates: u16) -> File {
    let state = [vec![0; 16], beans(2)].concat();
    let head = [CRATE, 100, state.len() as u16].map(u16::to_le_bytes).concat();
    let record = [head, state, [5_f32; 3].map(f32::to_le_bytes).concat(), vec![0; 3 + 16 + 4]].concat();
    let (before, after) = (vec![0; 4 + 2 * 2080], vec![0; 2 * 2015 + 2]);
    let bytes = [vec![13], before, crates.to_le_bytes().into(), record.repeat(crates.into()), after].concat();
    File { path: "Barricades.dat".into(), bytes }
}

pub fn player(number: u64) -> String {
    (FIRST_STEAM_ID + number).to_string()
}

/// A player with so many tins in their hands, and no garments.
pub fn inventory(number: u64, tins: u8) -> File {
    let bytes = [vec![5, 1, 1, 0, 1, 1, 0, 5, 3], beans(tins), vec![0; 12]].concat();
    File { path: format!("Players/{}_0/Inventory.dat", player(number)), bytes }
}

/// Turns a path in a server's folder into the one that an import takes.
pub fn as_uploaded(File { path, bytes }: File) -> File {
    let path = match path.split('/').collect::<Vec<_>>()[..] {
        ["Players", character, .., name] => format!("Players/{character}/{name}"),
        [.., name] => name.into(),
        [] => unreachable!("a split has a part"),
    };
    File { path, bytes }
}

pub fn save_pieces(files: &[File], keep_going: bool) -> Vec<v1::ImportSaveRequest> {
    let total_bytes = files.iter().map(|file| file.bytes.len() as u64).sum();
    let mut pieces =
        vec![v1::ImportSaveRequest { map: "island".into(), total_bytes, keep_going, piece: None }];
    for file in files {
        pieces.extend(file.bytes.chunks(5000).map(|chunk| {
            let piece = Some(v1::FilePiece { path: file.path.clone(), chunk: chunk.to_vec().into() });
            v1::ImportSaveRequest { piece, ..Default::default() }
        }));
    }
    pieces
}

impl Cluster {
    pub async fn import_save(
        &self,
        files: &[File],
        keep_going: bool,
    ) -> Result<v1::ImportSaveResponse, Status> {
        self.import_save_pieces(save_pieces(files, keep_going)).await
    }

    pub async fn import_save_pieces(
        &self,
        pieces: Vec<v1::ImportSaveRequest>,
    ) -> Result<v1::ImportSaveResponse, Status> {
        let pieces = pieces.into_iter().map(|piece| ImportSaveRequest { piece: Some(piece) });
        Ok(self.client().import_save(futures::stream::iter(pieces)).await?.into_inner().report.unwrap())
    }

    /// The files, ready for an import, and the last piece.
    pub async fn export_save(
        &self,
        map: &str,
        keep_going: bool,
    ) -> Result<(Vec<File>, v1::ExportSaveResponse), Status> {
        let request = Some(v1::ExportSaveRequest { map: map.into(), keep_going });
        let pieces = self.client().export_save(ExportSaveRequest { request }).await?.into_inner();
        let mut pieces: Vec<_> = pieces.map_ok(|response| response.piece.unwrap()).try_collect().await?;
        let (last, mut files) = (pieces.pop().unwrap(), Vec::<File>::new());
        for v1::FilePiece { path, chunk } in pieces.into_iter().map(|response| response.piece.unwrap()) {
            match files.last_mut().filter(|file| file.path == path) {
                Some(file) => file.bytes.extend(chunk),
                None => files.push(File { path, bytes: chunk.into() }),
            }
        }
        Ok((files.into_iter().map(as_uploaded).collect(), last))
    }
}
