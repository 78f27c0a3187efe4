"""Stand-in images, made of this machine's programs and libraries, so that no registry is needed."""

import hashlib
import io
import json
import platform
import re
import shutil
import tarfile
from pathlib import Path

from programs import run


def write(archive: Path, tag: str, programs: dict[str, str], entrypoint: list[str]) -> None:
    """Writes what `docker save` would. `programs` are put in /bin, beside a few for scripts."""
    programs = {name: shutil.which(name) for name in ("sh", "sleep", "cat")} | programs
    libraries = {path for program in programs.values() for path in re.findall(r"/\S+", run("ldd", program))}
    layer = io.BytesIO()
    with tarfile.open(fileobj=layer, mode="w", dereference=True) as tar:
        for name, program in programs.items():
            tar.add(program, f"bin/{name}")
        for library in libraries:
            tar.add(library)
        # The real image has its roots here.
        tar.add("/etc/ssl/certs", recursive=False)
    config = {
        "os": "linux",
        "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()],
        "config": {"Entrypoint": entrypoint, "User": "10001:10001", "Env": ["PATH=/bin"]},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer.getbuffer()).hexdigest()}"]},
    }
    manifest = [{"Config": "config.json", "RepoTags": [tag], "Layers": ["layer.tar"]}]
    with tarfile.open(archive, "w") as tar:
        for name, data in [
            ("manifest.json", json.dumps(manifest).encode()),
            ("config.json", json.dumps(config).encode()),
            ("layer.tar", layer.getvalue()),
        ]:
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            tar.addfile(entry, io.BytesIO(data))
