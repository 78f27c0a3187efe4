"""Runs programs, to their end or in the background."""

import socket
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, TypeVar

T = TypeVar("T")


class Failed(AssertionError):
    """A program ended with an error."""


def run(*words: object, stdin: str | None = None, timeout: float = 400, **options: Any) -> str:
    command = [str(word) for word in words]
    done = subprocess.run(
        command, check=False, input=stdin, capture_output=True, text=True, timeout=timeout, **options
    )
    if done.returncode:
        raise Failed(f"{' '.join(command)}\n{done.stdout}{done.stderr}")
    return done.stdout


def eventually(what: str, look: Callable[[], T], seconds: float = 180) -> T:
    """The first true result of `look`, which may fail meanwhile."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if seen := look():
                return seen
        except Failed as failure:
            seen = failure
        assert time.monotonic() < deadline, f"gave up waiting for {what}: {seen}"
        time.sleep(0.5)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def certificate(folder: Path, name: str, subject_names: str) -> tuple[Path, Path, Path]:
    """A new CA, a certificate from it, and that one's key."""
    ca, ca_key, cert, key = (folder / f"{name}{end}" for end in ("-ca.crt", "-ca.key", ".crt", ".key"))
    new = [
        "openssl",
        "req",
        "-x509",
        "-days",
        "2",
        "-nodes",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
    ]
    run(*new, "-subj", f"/CN=CA of {name}", "-out", ca, "-keyout", ca_key)
    extensions = ["-addext", f"subjectAltName={subject_names}", "-addext", "basicConstraints=CA:FALSE"]
    run(*new, *extensions, "-subj", f"/CN={name}", "-CA", ca, "-CAkey", ca_key, "-out", cert, "-keyout", key)
    return ca, cert, key


class Servers:
    """Programs in the background, each with a log in the folder. They are killed, newest first."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.running: dict[str, subprocess.Popen] = {}

    def start(self, name: str, *words: object, **options: Any) -> subprocess.Popen:
        with open(self.folder / f"{name}.log", "w") as log:
            process = subprocess.Popen(
                [str(word) for word in words], stdin=subprocess.DEVNULL, stdout=log, stderr=log, **options
            )
        self.running[name] = process
        return process

    def wait_for(self, what: str, look: Callable[[], object]) -> None:
        """Gives up at once if any of the programs ends."""

        def look_while_all_run() -> object:
            for name, process in self.running.items():
                assert process.poll() is None, f"{name} ended:\n{self.log(name)[-2000:]}"
            return look()

        eventually(what, look_while_all_run)

    def log(self, name: str) -> str:
        return (self.folder / f"{name}.log").read_text(errors="replace")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in reversed(self.running.values()):
            process.kill()
            process.wait()
