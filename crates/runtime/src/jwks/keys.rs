//! The public keys of a JWK Set. A key decides its algorithm: a token never does.

use std::{collections::HashSet, sync::Mutex};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use jsonwebtoken::{Algorithm, DecodingKey};
use serde_json::Value;
use sha2::{Digest as _, Sha256};

use crate::auth::Digest;

const MAX_KEYS: usize = 256;
const MAX_REMEMBERED: usize = 1 << 16;

pub struct Keys {
    keys: Vec<Key>,
    /// Whole tokens whose signature was good. Each call brings its token again, and checking it is slow.
    verified: Mutex<HashSet<Digest>>,
}

struct Key {
    id: String,
    algorithm: (&'static str, Algorithm),
    key: DecodingKey,
    published: Value,
}

impl PartialEq for Keys {
    fn eq(&self, other: &Self) -> bool {
        self.keys.iter().map(|key| &key.published).eq(other.keys.iter().map(|key| &key.published))
    }
}

impl Keys {
    /// Leaves out keys of other kinds and for other uses, as RFC 7517 asks.
    pub fn parse(text: &str) -> Result<Self, String> {
        let set: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| format!("is not JSON: {error}"))?;
        let listed = set["keys"].as_array().ok_or("is not a JWK Set: it has no list of \"keys\"")?;
        if listed.len() > MAX_KEYS {
            return Err(format!("has more than {MAX_KEYS} keys"));
        }
        Ok(Self { keys: listed.iter().filter_map(Key::new).collect(), verified: Mutex::default() })
    }

    pub fn ids(&self) -> Vec<&str> {
        self.keys.iter().map(|key| key.id.as_str()).collect()
    }

    pub fn has(&self, id: &str) -> bool {
        self.keys.iter().any(|key| key.id == id)
    }

    /// `id` and `algorithm` are from the token's header.
    pub fn verify(&self, token: &str, id: &str, algorithm: &str) -> Result<(), &'static str> {
        let digest: Digest = Sha256::digest(token).into();
        let verified = || self.verified.lock().expect("a panic ends the process");
        if verified().contains(&digest) {
            return Ok(());
        }
        let key = self.keys.iter().find(|key| key.id == id && key.algorithm.0 == algorithm);
        let key = key.ok_or("the login service has no key with its kid and algorithm")?;
        let (signed, signature) = token.rsplit_once('.').ok_or("it is not a JWT")?;
        if !jsonwebtoken::crypto::verify(signature, signed.as_bytes(), &key.key, key.algorithm.1)
            .unwrap_or(false)
        {
            return Err("its signature is wrong");
        }
        let mut verified = verified();
        if verified.len() >= MAX_REMEMBERED {
            verified.clear();
        }
        verified.insert(digest);
        Ok(())
    }
}

impl Key {
    fn new(jwk: &Value) -> Option<Self> {
        // The library panics at a key that is too short.
        let number = |name: &str, least: usize, most: usize| {
            let text = jwk[name].as_str()?.trim_end_matches('=');
            (least..=most).contains(&BASE64_URL_SAFE_NO_PAD.decode(text).ok()?.len()).then_some(text)
        };
        let (algorithm, key) = match (jwk["kty"].as_str()?, jwk["crv"].as_str()) {
            ("RSA", _) => (
                ("RS256", Algorithm::RS256),
                DecodingKey::from_rsa_components(number("n", 256, 513)?, number("e", 1, 4)?),
            ),
            ("EC", Some("P-256")) => (
                ("ES256", Algorithm::ES256),
                DecodingKey::from_ec_components(number("x", 32, 32)?, number("y", 32, 32)?),
            ),
            ("OKP", Some("Ed25519")) => {
                (("EdDSA", Algorithm::EdDSA), DecodingKey::from_ed_components(number("x", 32, 32)?))
            }
            _ => return None,
        };
        let allows = |name: &str, value: &str| jwk[name].is_null() || jwk[name] == value;
        let id = jwk["kid"].as_str().unwrap_or_default().to_owned();
        (allows("use", "sig") && allows("alg", algorithm.0)).then_some(Self {
            id,
            algorithm,
            key: key.ok()?,
            published: jwk.clone(),
        })
    }
}
