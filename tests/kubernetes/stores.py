"""Postgres and Redis outside the cluster. Each wants TLS, with a CA of its own, and a password."""

import shutil
from pathlib import Path

from node import ADDRESS
from programs import Servers, certificate, run
from release import Release

# It would break a URL.
PASSWORD = "p@ss/w#rd?"


def start(servers: Servers, release: Release) -> None:
    """Also gives the release its Secrets and values for them."""
    folder = servers.folder
    password = folder / "password"
    password.write_text(PASSWORD)
    postgres_ca, postgres_cert, postgres_key = certificate(folder, "postgres", f"IP:{ADDRESS}")
    redis_ca, redis_cert, redis_key = certificate(folder, "redis", f"IP:{ADDRESS}")
    run("chown", "-R", "nobody", folder)

    tools = Path(shutil.which("initdb")).resolve().parent
    data = folder / "data"
    as_nobody = {"user": "nobody", "cwd": "/"}
    # An unoptimised build is too slow at SCRAM.
    login = ["--username=worldkeep", "--auth=md5", f"--pwfile={password}"]
    run(tools / "initdb", data, *login, "--encoding=UTF8", "--locale=C", "--no-sync", **as_nobody)
    (data / "pg_hba.conf").write_text("hostssl all all all md5\n")
    servers.start(
        "postgres",
        *(tools / "postgres", "-D", data, "-h", ADDRESS, "-k", ""),
        *("--ssl=on", f"--ssl_cert_file={postgres_cert}", f"--ssl_key_file={postgres_key}"),
        # Shared memory that has a name would outlive a killed server.
        "--dynamic_shared_memory_type=mmap",
        **as_nobody,
    )
    servers.start(
        "redis",
        *("redis-server", "--bind", ADDRESS, "--port", 0, "--tls-port", 6379, "--save", "", "--dir", folder),
        *("--tls-cert-file", redis_cert, "--tls-key-file", redis_key, "--tls-auth-clients", "no"),
        *("--user", "default", "off", "--user", "worldkeep", "on", f">{PASSWORD}", "~*", "&*", "+@all"),
    )
    for name in ("postgres", "redis"):
        servers.wait_for(name, lambda name=name: "ready to accept" in servers.log(name).lower())

    release.secret("postgres", {"password": password, "ca.crt": postgres_ca})
    release.secret("redis", {"word": password, "root": redis_ca})
    secret = {"name": "postgres"}
    release.values |= {
        "postgres": {"host": ADDRESS, "database": "postgres", "passwordSecret": secret, "caSecret": secret},
        "redis": {"host": ADDRESS, "user": "worldkeep", "passwordSecret": {"name": "redis", "key": "word"}},
        "trustedCaSecret": {"name": "redis", "key": "root"},
    }
