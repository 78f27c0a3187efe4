//! `keygen`, certificates as people keep them, and what is said when they are wrong.

use std::{fs, os::unix::fs::PermissionsExt, path::Path, time::Duration};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};
use worldkeep_client::{Client, Tls};
use worldkeep_cluster_tests::{Finished, Process, SECRET, eventually, free_address, run, worldkeep};
use worldkeep_runtime::tls::issue::Key;

use super::Keys;

/// It has no persistence to reach.
fn service(name: &str, flags: &[String]) -> Process {
    let args = [name, "--secret", SECRET, "--listen", "127.0.0.1:0", "--persistence", &free_address()];
    Process::spawn(worldkeep(&args).args(flags))
}

async fn health(address: &str, keys: &Keys) -> Finished {
    run(&["health", "--addr", address, "--tls-ca", &keys.path("ca.pem")]).await
}

fn expired_certificate(keys: &Keys) -> String {
    let [ca, key] = ["ca-key.pem", "key.pem"].map(|name| Key::load(Path::new(&keys.path(name))).unwrap());
    ca.certify(&key, &[], Duration::from_secs(1_000_000_000)).unwrap()
}

#[tokio::test]
async fn keygen_writes_only_what_is_missing() {
    let keys = Keys::new().await;
    let names =
        ["cert.pem", "ca.pem", "secret", "ca-key.pem", "key.pem", "postgres-password", "redis-password"];
    let before = names.map(|name| keys.read(name));
    let is_private = |name| fs::metadata(keys.path(name)).unwrap().permissions().mode() & 0o77 == 0;
    assert_eq!(names.map(is_private), [false, false, true, true, true, true, true]);

    let args = ["keygen", "--out", &keys.path(""), "--name", "play.example.com", "--name", "10.1.2.3"];
    assert!(run(&args).await.success().stderr.contains("play.example.com"));
    assert_eq!(names.map(|name| keys.read(name)), before);
    fs::remove_file(keys.path("cert.pem")).unwrap();
    assert_eq!(run(&args).await.success().stderr, "");
    assert_eq!(names.map(|name| keys.read(name))[1..], before[1..]);
    keys.openssl("verify -x509_strict -CAfile ca.pem -verify_hostname play.example.com cert.pem").await;
    keys.openssl("verify -CAfile ca.pem -verify_ip 10.1.2.3 cert.pem").await;

    fs::remove_file(keys.path("key.pem")).unwrap();
    run(&args).await.failure("not its key.pem");
}

#[tokio::test]
async fn a_service_names_the_file_that_is_wrong() {
    let (keys, other) = (Keys::new().await, Keys::new().await);
    keys.openssl("pkey -in key.pem -aes128 -passout pass:phrase -out locked.pem").await;
    for (index, flag, file, cause) in [
        (0, "cert", keys.path("absent.pem"), "absent.pem: No such file"),
        (0, "cert", keys.path("key.pem"), "holds no certificate"),
        (0, "cert", keys.write("short.pem", &keys.read("cert.pem")[..200]), "cut short"),
        (0, "cert", keys.write("expired.pem", &expired_certificate(&keys)), "expired"),
        (1, "key", other.path("key.pem"), "is not the key of"),
        (1, "key", keys.path("locked.pem"), "is encrypted"),
        (2, "ca", other.path("ca.pem"), "not signed by a trusted CA"),
    ] {
        let mut flags = keys.flags();
        flags[index] = format!("--tls-{flag}={file}");
        service("power", &flags).finish().await.failure(cause);
    }
    service("power", &keys.flags()[..2]).finish().await.failure("go together");
    run(&["gateway", "--secret", SECRET, "--listen", "0.0.0.0:0"]).await.failure("--plaintext");
}

#[tokio::test]
async fn keys_and_chains_are_read_as_people_save_them() {
    let keys = Keys::new().await;
    keys.openssl("ec -in key.pem -out sec1.pem").await;
    keys.openssl("genrsa -traditional -out pkcs1.pem 2048").await;
    keys.openssl("pkey -in pkcs1.pem -out pkcs8.pem").await;
    let [ca, rsa] = ["ca-key.pem", "pkcs8.pem"].map(|name| Key::load(Path::new(&keys.path(name))).unwrap());
    let for_rsa = ca.certify(&rsa, &[], std::time::UNIX_EPOCH.elapsed().unwrap()).unwrap();
    let as_on_windows = |text: &str| format!("\u{feff}{}", text.trim().replace('\n', "\r\n"));
    let root = as_on_windows(&keys.read("ca.pem"));
    keys.write("ca.pem", &root);
    for (certificate, key) in [(keys.read("cert.pem"), "sec1.pem"), (for_rsa, "pkcs1.pem")] {
        keys.write("cert.pem", &(as_on_windows(&certificate) + &root));
        keys.write("key.pem", &as_on_windows(&keys.read(key)));
        let mut power = service("power", &keys.flags());
        health(&power.ready().await, &keys).await.success();
    }
}

#[tokio::test]
async fn a_client_is_told_what_is_wrong_and_a_renewal_needs_no_restart() {
    let (keys, public, renewed) = (Keys::new().await, Keys::new().await, Keys::new().await);
    let shown = [("cert", "cert.pem"), ("cert-key", "key.pem")]
        .map(|(flag, file)| format!("--public-{flag}={}", public.path(file)));
    let mut secure =
        [service("gateway", &[&keys.flags()[..], &shown].concat()), service("power", &keys.flags())];
    let [gateway, power] = [secure[0].ready().await, secure[1].ready().await];
    for (name, address) in [("gateway", &gateway), ("power", &power)] {
        // A client that never says a word holds up no other.
        let _silent = TcpStream::connect(address).await.unwrap();
        health(address, &keys).await.success();
        health(address, &renewed).await.failure("not signed by a trusted CA");
        run(&["health", "--addr", address]).await.failure("only TLS");
        let mut plain = service(name, &[]);
        health(&plain.ready().await, &keys).await.failure("does not speak TLS");
    }
    let (mut browser, mut page) = (TcpStream::connect(&gateway).await.unwrap(), String::new());
    browser.write_all(b"GET / HTTP/1.1\r\nhost: localhost\r\n\r\n").await.unwrap();
    browser.read_to_string(&mut page).await.unwrap();
    assert!(page.starts_with("HTTP/1.1 400") && page.contains("https://"), "{page}");

    let trusting = |keys: &Keys| Tls::with_ca(&keys.read("ca.pem")).unwrap();
    Client::connect_with(&gateway, Some(&trusting(&public))).await.unwrap();
    assert!(Client::connect_with(&gateway, Some(&trusting(&keys))).await.unwrap_err().is_untrusted());
    // The variable stands in for the system's roots.
    let mut by_roots = worldkeep(&["health", "--addr", &format!("https://{gateway}")]);
    Process::spawn(by_roots.env("SSL_CERT_FILE", public.path("ca.pem"))).finish().await.success();

    public.write("cert.pem", &expired_certificate(&public));
    keys.write("cert.pem", &renewed.read("cert.pem"));
    eventually("a warning", async || secure[1].stderr().contains("is not the key of").then_some(())).await;
    health(&power, &keys).await.success();
    keys.write("key.pem", &renewed.read("key.pem"));
    eventually("the new certificate", async || {
        Client::connect_with(&power, Some(&trusting(&renewed))).await.ok()
    })
    .await;
    let refusal = async || Client::connect_with(&gateway, Some(&trusting(&public))).await.err();
    eventually("the expired certificate", async || {
        refusal().await.filter(|it| it.to_string().contains("expired"))
    })
    .await;
}
