//! Several files as one input. Each starts with a line `>>> PATH`.
//!
//! The game's binary files are mostly a grid of empty cells. A run of zeros therefore takes four bytes, so
//! that mutations land on the records.

use std::{collections::BTreeMap, fs};

use crate::made_up::Folder;

const HEADING: &[u8] = b"\n>>> ";
/// Followed by how many zeros it stands for, in two bytes.
const ZEROS: &[u8] = b"\xfe\xfd";
const MIN_RUN: usize = 32;
const MAX_FILES: usize = 16;
const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_PATH_BYTES: usize = 100;

pub type Files = BTreeMap<String, Vec<u8>>;

pub fn pack(files: &Files) -> Vec<u8> {
    let mut input = Vec::new();
    for (path, bytes) in files {
        input.extend([HEADING, path.as_bytes(), b"\n"].concat());
        let mut rest = &bytes[..];
        while let [first, later @ ..] = rest {
            let run = rest.iter().take(u16::MAX.into()).take_while(|&&byte| byte == 0).count();
            if run >= MIN_RUN {
                input.extend([ZEROS, &(run as u16).to_le_bytes()].concat());
                rest = &rest[run..];
            } else {
                input.push(*first);
                rest = later;
                if input.ends_with(ZEROS) {
                    // A run of no zeros keeps these two bytes from being taken for one.
                    input.splice(input.len() - 1..input.len() - 1, [ZEROS, &[0, 0]].concat());
                }
            }
        }
    }
    input
}

pub fn unpack(input: &[u8]) -> Files {
    let (mut files, mut rest) = (Files::new(), split(input, HEADING).1);
    while !rest.is_empty() && files.len() < MAX_FILES {
        let (part, later) = split(rest, HEADING);
        let (path, body) = split(part, b"\n");
        if let Some(path) = str::from_utf8(path).ok().filter(|path| stays_inside(path)) {
            files.insert(path.to_owned(), expand(body));
        }
        rest = later;
    }
    files
}

/// A temporary folder with the files, but for those whose path leads through another.
pub fn write(files: &Files) -> Folder {
    let folder = Folder::new();
    for (path, bytes) in files {
        let path = folder.path().join(path);
        let _ = fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, bytes));
    }
    folder
}

fn stays_inside(path: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._- ".contains(&byte);
    let is_name = |part: &str| !part.is_empty() && !part.starts_with('.') && part.bytes().all(is_plain);
    path.len() <= MAX_PATH_BYTES && path.split('/').all(is_name)
}

fn expand(mut body: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    while !body.is_empty() && bytes.len() < MAX_FILE_BYTES {
        let (plain, rest) = split(body, ZEROS);
        let (run, rest) = rest.split_first_chunk().unwrap_or((&[0; 2], &[]));
        bytes.extend_from_slice(plain);
        bytes.extend_from_slice(&vec![0; u16::from_le_bytes(*run).into()]);
        body = rest;
    }
    bytes
}

/// What comes before the first `mark`, and after it.
fn split<'a>(bytes: &'a [u8], mark: &[u8]) -> (&'a [u8], &'a [u8]) {
    memchr::memmem::find(bytes, mark).map_or((bytes, &[]), |at| (&bytes[..at], &bytes[at + mark.len()..]))
}
