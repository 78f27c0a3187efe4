//! Players' tokens from a studio's login service.

use std::{
    convert::Infallible,
    path::Path,
    sync::{Arc, Mutex},
    time::UNIX_EPOCH,
};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use jsonwebtoken::{Algorithm, EncodingKey, crypto::sign};
use rcgen::{KeyPair, SigningKey};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tonic::Status;
use worldkeep_client::{Client, Tls, v1};
use worldkeep_cluster_tests::{Cluster, Process, SECRET, eventually, run, worldkeep};
use worldkeep_runtime::tls::{Identity, Listener};

use super::Keys;

const ISSUER: &str = "https://login.example.com";
const CHECKS: [&str; 4] = ["--jwt-issuer", ISSUER, "--jwt-audience", "island"];

fn encode(bytes: impl AsRef<[u8]>) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}

/// A key of the login service, whose id is the name of its algorithm.
struct Signer(&'static str, KeyPair);

impl Signer {
    fn jwk(&self) -> Value {
        let (kid, raw) = (self.0, self.1.public_key_raw());
        match kid {
            "RS256" => {
                json!({"kid": kid, "kty": "RSA", "use": "sig", "n": encode(&raw[9..265]), "e": "AQAB"})
            }
            "ES256" => {
                json!({"kid": kid, "kty": "EC", "crv": "P-256", "x": encode(&raw[1..33]), "y": encode(&raw[33..])})
            }
            _ => json!({"kid": kid, "kty": "OKP", "crv": "Ed25519", "x": encode(raw)}),
        }
    }

    /// A good token of ann's, but for `changes` to its claims, or to `alg` and `kid`.
    fn token(&self, changes: Value) -> String {
        let now = UNIX_EPOCH.elapsed().unwrap().as_secs();
        let mut claims =
            json!({"sub": "ann", "iss": ISSUER, "aud": "island", "iat": now - 1, "exp": now + 3600});
        let mut header = json!({"alg": self.0, "kid": self.0, "version": 2});
        for (name, value) in changes.as_object().unwrap() {
            let part = if header.get(name).is_some() { &mut header } else { &mut claims };
            part[name] = value.clone();
        }
        // A login service may add any field to the header, but the cluster's own tokens have only text there.
        if header["alg"] == "HS256" {
            header["version"] = "2".into();
        }
        let signed = format!("{}.{}", encode(header.to_string()), encode(claims.to_string()));
        let signature = match header["alg"].as_str().unwrap() {
            "none" => String::new(),
            "HS256" => {
                sign(signed.as_bytes(), &EncodingKey::from_secret(self.1.public_key_raw()), Algorithm::HS256)
                    .unwrap()
            }
            "ES256" => {
                sign(signed.as_bytes(), &EncodingKey::from_ec_der(self.1.serialized_der()), Algorithm::ES256)
                    .unwrap()
            }
            _ => encode(self.1.sign(signed.as_bytes()).unwrap()),
        };
        format!("{signed}.{signature}")
    }
}

#[derive(Default)]
struct Site {
    page: String,
    reads: usize,
}

/// Serves the page at the URL that it returns.
async fn publish(keys: &Keys, site: Arc<Mutex<Site>>) -> String {
    let tcp = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://{}/keys?key=hunter2", tcp.local_addr().unwrap());
    let identity =
        Identity::load(Path::new(&keys.path("cert.pem")), Path::new(&keys.path("key.pem"))).unwrap();
    let mut listener = Listener::new(tcp, Some(identity));
    tokio::spawn(async move {
        loop {
            let service = service_fn(|_| {
                let mut site = site.lock().unwrap();
                site.reads += 1;
                std::future::ready(Ok::<_, Infallible>(http::Response::new(site.page.clone())))
            });
            let connection = TokioIo::new(listener.accept().await);
            let _ = http1::Builder::new().keep_alive(false).serve_connection(connection, service).await;
        }
    });
    url
}

async fn list_maps(client: &Client, token: &str) -> Result<(), Status> {
    client.with_token(token).unwrap().world().list_maps(v1::ListMapsRequest {}).await.map(drop)
}

#[tokio::test]
async fn a_studios_tokens_are_players_and_follow_its_keys() {
    let keys = Keys::new().await;
    keys.openssl("genpkey -algorithm RSA -pkeyopt rsa_keygen_bits:2048 -out rsa.pem").await;
    let rsa = Signer("RS256", KeyPair::from_pem(&keys.read("rsa.pem")).unwrap());
    let curve = Signer("ES256", KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap());
    let edwards = Signer("EdDSA", KeyPair::generate_for(&rcgen::PKCS_ED25519).unwrap());
    let short = json!({"kid": "short", "kty": "OKP", "crv": "Ed25519", "x": "AAAA"});
    let page = json!({"keys": [rsa.jwk(), short, curve.jwk()]}).to_string();
    let site = Arc::new(Mutex::new(Site { page, reads: 0 }));
    let (url, tls, ca) = (publish(&keys, site.clone()).await, keys.flags(), keys.path("ca.pem"));
    let cluster = Cluster::dev(&[&["--jwks", &url, &tls[0], &tls[1], &tls[2]][..], &CHECKS].concat()).await;
    let trust = Tls::with_ca(&keys.read("ca.pem")).unwrap();
    let client = Client::connect_with(&cluster.address, Some(&trust)).await.unwrap();
    let assert_refused = async |token: &str, cause: &str| {
        let status = list_maps(&client, token).await.unwrap_err();
        assert!(
            status.code() == tonic::Code::Unauthenticated && status.message().contains(cause),
            "{cause}: {status:?}"
        );
    };

    let boastful = curve.token(json!({"role": "operator", "aud": ["shop", "island"]}));
    for token in [&rsa.token(json!({})), &boastful] {
        eventually("the keys to be read", async || list_maps(&client, token).await.ok()).await;
        let player = client.with_token(token).unwrap();
        let login = player.world().login(v1::LoginRequest::default()).await.unwrap().into_inner();
        assert_eq!(login.player.unwrap().id, "ann");
        let refused = player.admin().get_status(v1::GetStatusRequest::default()).await.unwrap_err();
        assert_eq!(refused.code(), tonic::Code::PermissionDenied);
    }
    for (changes, cause) in [
        (json!({"iss": "https://other.example.com"}), "another issuer"),
        (json!({"aud": "shop"}), "another audience"),
        (json!({"aud": null}), "another audience"),
        (json!({"exp": 1}), "expired"),
        (json!({"nbf": 1u64 << 40}), "not valid yet"),
        (json!({"sub": "@server"}), "must not start"),
        (json!({"alg": "none"}), "no key"),
        (json!({"alg": "HS256", "role": "player"}), "InvalidSignature"),
        (json!({"kid": "ES256"}), "no key"),
    ] {
        assert_refused(&rsa.token(changes), cause).await;
    }
    assert_refused(
        &Signer("ES256", KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap()).token(json!({})),
        "signature is wrong",
    )
    .await;
    cluster.run(&["revoke", "--tls-ca", &ca, &boastful]).await.success();
    assert_refused(&boastful, "revoked").await;
    cluster.run(&["revoke", "--tls-ca", &ca, "--subject", "bo"]).await.success();
    assert_refused(&rsa.token(json!({"sub": "bo"})), "revoked").await;

    let reads = site.lock().unwrap().reads;
    for _ in 0..100 {
        assert_refused(&edwards.token(json!({"kid": "short"})), "no key").await;
    }
    assert!(site.lock().unwrap().reads < reads + 50);
    let (old, new) = (rsa.token(json!({})), edwards.token(json!({})));
    list_maps(&client, &old).await.unwrap();
    site.lock().unwrap().page = json!({"keys": [edwards.jwk()]}).to_string();
    eventually("the new key to be taken", async || list_maps(&client, &new).await.ok()).await;
    assert_refused(&old, "no key").await;

    site.lock().unwrap().page = " ".repeat(2 << 20);
    assert_refused(&old, "no key").await;
    let log = || cluster.processes[0].stderr();
    eventually("a warning", async || log().contains("length limit").then_some(())).await;
    list_maps(&client, &edwards.token(json!({"sub": "cy"}))).await.unwrap();
    assert!(!log().contains("hunter2"));
}

#[tokio::test]
async fn a_gateway_starts_only_with_a_sound_file_or_an_https_url() {
    let keys = Keys::new().await;
    let gateway = [&["gateway", "--secret", SECRET, "--listen", "127.0.0.1:0"][..], &CHECKS].concat();
    let nowhere = worldkeep_cluster_tests::free_address();
    let gateway = [&gateway[..], &["--persistence", &nowhere, "--jwks"]].concat();
    for (place, cause) in [
        (format!("http://{nowhere}/keys?key=hunter2"), "https://"),
        (keys.path("ca.pem"), "is not JSON"),
        (keys.write("shared.json", r#"{"keys": [{"kty": "oct", "k": "AAAA"}]}"#), "has no key"),
    ] {
        assert!(!run(&[&gateway[..], &[&place]].concat()).await.failure(cause).stderr.contains("hunter2"));
    }
    let file = keys.write(
        "keys.json",
        &json!({"keys": [Signer("ES256", KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap()).jwk()]}).to_string(),
    );
    let mut process = Process::spawn(worldkeep(&gateway).arg(&file));
    process.ready().await;
    keys.write("keys.json", r#"{"keys": []}"#);
    eventually("the file to be read again", async || process.stderr().contains("keys: []").then_some(()))
        .await;
}
