//! Which tokens are revoked.

use std::collections::{BTreeMap, BTreeSet};

use tonic::Status;
use worldkeep_api::internal::Revocation;
use worldkeep_runtime::auth::{self, Claims, Digest};

/// What a revocation can name of a token.
#[derive(Clone)]
pub struct Credential {
    digest: Digest,
    subject: String,
    /// 0 if the token does not say, so that it counts as older than any revocation.
    issued_unix_ms: u64,
}

impl Credential {
    pub fn new(token: &str, claims: &Claims) -> Self {
        let issued_unix_ms = claims.issued.map_or(0, |seconds| (seconds * 1000.0).round() as u64);
        Self { digest: auth::digest(token), subject: claims.subject.clone(), issued_unix_ms }
    }
}

#[derive(Default)]
pub struct Revocations {
    tokens: BTreeSet<Digest>,
    /// Up to when each subject's tokens are revoked.
    subjects: BTreeMap<String, u64>,
}

impl Revocations {
    pub fn new(rows: Vec<Revocation>) -> Self {
        let mut all = Self::default();
        for Revocation { digest, subject, until_unix_ms } in rows {
            match Digest::try_from(&digest[..]) {
                Ok(digest) => drop(all.tokens.insert(digest)),
                Err(_) => drop(all.subjects.insert(subject, until_unix_ms)),
            }
        }
        all
    }

    /// A trusted caller has no token.
    pub fn check(&self, credential: Option<&Credential>) -> Result<(), Status> {
        let is_revoked = |Credential { digest, subject, issued_unix_ms }: &Credential| {
            self.tokens.contains(digest)
                || self.subjects.get(subject).is_some_and(|until| issued_unix_ms <= until)
        };
        match credential.is_some_and(is_revoked) {
            true => Err(Status::unauthenticated("the token has been revoked")),
            false => Ok(()),
        }
    }
}
