//! Files of certificates and keys, as people save them.

use std::{
    fs,
    io::Read,
    path::{Path, PathBuf},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};

use super::FileError;
use crate::settings;

/// A system's whole bundle of roots fits.
const MAX_BYTES: u64 = 1 << 20;

#[derive(PartialEq)]
pub struct File {
    pub path: PathBuf,
    pub text: String,
}

impl File {
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let text = read_text(path)?;
        // Joining files can leave a byte order mark, or no line break, between two blocks.
        let text = text.replace('\u{feff}', "").replace("-----BEGIN", "\n-----BEGIN");
        Ok(Self { path: path.to_owned(), text: text.lines().flat_map(|line| [line.trim(), "\n"]).collect() })
    }

    pub fn fault(&self, cause: impl ToString) -> FileError {
        FileError::new(&self.path, cause)
    }

    /// At least one.
    pub fn certificates(&self) -> Result<Vec<CertificateDer<'static>>, FileError> {
        match CertificateDer::pem_slice_iter(self.text.as_bytes()).collect::<Result<Vec<_>, _>>() {
            Ok(found) if found.is_empty() => Err(self.fault("holds no certificate in PEM form")),
            Ok(found) => Ok(found),
            Err(_) => Err(self.fault("is damaged or cut short")),
        }
    }

    /// PKCS#8, PKCS#1 or SEC1.
    pub fn key(&self) -> Result<PrivateKeyDer<'static>, FileError> {
        if self.text.contains("ENCRYPTED PRIVATE KEY") || self.text.contains("4,ENCRYPTED") {
            return Err(self.fault("is encrypted: `openssl pkey` writes it without its passphrase"));
        }
        PrivateKeyDer::from_pem_slice(self.text.as_bytes())
            .map_err(|_| self.fault("holds no private key in PEM form"))
    }
}

/// The text of a regular file, in UTF-8 or UTF-16.
pub fn read_text(path: &Path) -> Result<String, FileError> {
    let fault = |cause: &str| FileError::new(path, cause);
    // Opening a pipe would block for ever.
    if !fs::metadata(path).map_err(|error| fault(&error.to_string()))?.is_file() {
        return Err(fault("is not a regular file"));
    }
    let mut bytes = Vec::new();
    let read = fs::File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| fault(&error.to_string()))? as u64 > MAX_BYTES {
        return Err(fault("is larger than 1 MiB"));
    }
    settings::decode(bytes).ok_or_else(|| fault("is not text"))
}

pub fn encode(certificate: &CertificateDer<'_>) -> String {
    let lines: String = certificate.chunks(48).map(|line| BASE64_STANDARD.encode(line) + "\n").collect();
    format!("-----BEGIN CERTIFICATE-----\n{lines}-----END CERTIFICATE-----\n")
}
