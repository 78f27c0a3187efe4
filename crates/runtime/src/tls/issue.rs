//! Makes a cluster's own CA and certificate.

use std::{path::Path, time::Duration};

use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, Error, ExtendedKeyUsagePurpose, IsCa,
    Issuer, KeyPair, KeyUsagePurpose,
};
use rustls::pki_types::ServerName;
use sha2::{Digest, Sha256};

use super::{CLUSTER_NAME, FileError, pem::File};

const DAY: Duration = Duration::from_secs(86_400);
const CA_DAYS: u32 = 20 * 365;
const CERTIFICATE_DAYS: u32 = 10 * 365;
const USUAL_NAMES: [&str; 4] = [CLUSTER_NAME, "localhost", "127.0.0.1", "::1"];

pub fn check_name(name: &str) -> Result<(), &'static str> {
    ServerName::try_from(name).map(drop).map_err(|_| "must be a host name or an IP address, with no port")
}

/// Each `now` is the time since the Unix epoch, and each result is PEM.
pub struct Key(KeyPair);

impl Key {
    /// A new P-256 key.
    pub fn generate() -> Result<String, Error> {
        Ok(KeyPair::generate()?.serialize_pem())
    }

    pub fn load(path: &Path) -> Result<Self, FileError> {
        let file = File::read(path)?;
        KeyPair::try_from(&file.key()?).map(Self).map_err(|_| file.fault("is not a key in PKCS#8 form"))
    }

    /// The certificate of the CA that has this key.
    pub fn authority(&self, now: Duration) -> Result<String, Error> {
        Ok(self.as_authority(now).self_signed(&self.0)?.pem())
    }

    /// A certificate from this CA for the cluster's usual names, and `names`.
    pub fn certify(&self, key: &Self, names: &[String], now: Duration) -> Result<String, Error> {
        let mut all: Vec<String> = USUAL_NAMES.map(str::to_owned).into();
        all.extend(names.iter().filter(|name| !USUAL_NAMES.contains(&name.as_str())).cloned());
        let mut params = described(CertificateParams::new(all)?, CLUSTER_NAME, now, CERTIFICATE_DAYS);
        params.is_ca = IsCa::ExplicitNoCa;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        params.use_authority_key_identifier_extension = true;
        Ok(params.signed_by(&key.0, &Issuer::new(self.as_authority(now), &self.0))?.pem())
    }

    /// The name follows from the key, so two CAs differ, and the key alone can sign again.
    fn as_authority(&self, now: Duration) -> CertificateParams {
        let name = format!("Worldkeep CA {:.16x}", Sha256::digest(self.0.public_key_raw()));
        let mut params = described(CertificateParams::default(), &name, now, CA_DAYS);
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        params
    }
}

fn described(mut params: CertificateParams, name: &str, now: Duration, days: u32) -> CertificateParams {
    let now = rcgen::date_time_ymd(1970, 1, 1) + now;
    // It starts early, for clocks that disagree.
    (params.not_before, params.not_after) = (now - DAY, now + DAY * days);
    params.serial_number = Some(rand::random::<[u8; 16]>().to_vec().into());
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, name);
    params
}
