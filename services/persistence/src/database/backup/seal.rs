//! The end of a backup file: a mark, the format's version, and the SHA-256 of all before them.
//!
//! SQLite has no checksums of its own. It ignores what follows its last page, so it can still open the file.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    path::Path,
};

use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::{BackupError, Result, at};

const SQLITE_HEADER: &[u8; 16] = b"SQLite format 3\0";
const MARK: &[u8; 16] = b"worldkeep backup";
const FORMAT: u32 = 1;
const SEAL_BYTES: u64 = 16 + 4 + 32;

/// Returns the file's new length.
pub fn append(file: &mut File) -> io::Result<u64> {
    file.rewind()?;
    let digest = digest_of(&*file)?;
    file.write_all(&[&MARK[..], &FORMAT.to_le_bytes(), &digest].concat())?;
    file.stream_position()
}

/// Copies all but the seal, and checks the copy against it.
pub fn copy_checked(backup: &Path, draft: &NamedTempFile) -> Result<()> {
    // Opening a pipe would block for ever.
    let metadata = backup.metadata().map_err(at(backup))?;
    if !metadata.is_file() {
        return Err(BackupError::NotABackup);
    }
    let mut file = File::open(backup).map_err(at(backup))?;
    if read(&mut file).ok().as_ref() != Some(SQLITE_HEADER) {
        return Err(BackupError::NotABackup);
    }
    let length = metadata.len().checked_sub(SEAL_BYTES).ok_or(BackupError::Truncated)?;
    let (mark, format, digest) = read_seal(&mut file, length).map_err(at(backup))?;
    if mark != *MARK {
        return Err(BackupError::Truncated);
    }
    if format != FORMAT {
        return Err(BackupError::NewerFormat(format));
    }
    let mut copy = draft.as_file();
    let copied = file.rewind().and_then(|()| io::copy(&mut file.take(length), &mut copy));
    let found =
        copied.and_then(|_| copy.rewind()).and_then(|()| digest_of(copy)).map_err(at(draft.path()))?;
    if found == digest { Ok(()) } else { Err(BackupError::Damaged) }
}

fn read_seal(file: &mut File, offset: u64) -> io::Result<([u8; 16], u32, [u8; 32])> {
    file.seek(SeekFrom::Start(offset))?;
    Ok((read(file)?, u32::from_le_bytes(read(file)?), read(file)?))
}

fn read<const N: usize>(file: &mut File) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes).map(|()| bytes)
}

fn digest_of(mut file: &File) -> io::Result<[u8; 32]> {
    let mut hasher = Sha256::new();
    io::copy(&mut file, &mut hasher).map(|_| hasher.finalize().into())
}
