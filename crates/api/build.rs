//! Compiles `proto/` without `protoc`.

use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;

const ROOT: &str = "../../proto";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={ROOT}");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let public =
        ["world", "admin", "editor", "instance", "socket"].map(|name| format!("worldkeep/v1/{name}.proto"));
    let internal = ["history", "level", "maps", "moderation", "persistence", "power", "shard", "stored"]
        .map(|name| format!("worldkeep/internal/v1/{name}.proto"));

    let public_files = protox::compile(&public, [ROOT])?;
    let all_files = protox::compile(internal.iter().chain(&public), [ROOT])?;
    fs::write(out.join("public.bin"), public_files.encode_to_vec())?;
    fs::write(out.join("internal.bin"), all_files.encode_to_vec())?;

    tonic_prost_build::configure()
        .build_transport(false)
        .bytes(".")
        // Few entities have one.
        .boxed(".worldkeep.v1.Entity.fitting")
        // It would double the size of every notice.
        .boxed(".worldkeep.internal.v1.Reply.kind.entity")
        .compile_fds(all_files)?;

    // The gateway's own server, whose streams carry events that were encoded once for all clients.
    fs::create_dir_all(out.join("gateway"))?;
    tonic_prost_build::configure()
        .build_client(false)
        .codec_path("crate::codec::Frugal")
        .out_dir(out.join("gateway"))
        .extern_path(".worldkeep.v1", "crate::v1")
        .extern_path(".worldkeep.v1.WatchResponse", "crate::Encoded")
        .extern_path(".worldkeep.v1.PlayResponse", "crate::Encoded")
        .compile_fds(public_files)?;
    Ok(())
}
