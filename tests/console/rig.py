"""Real Worldkeep processes, and a small client of their WebSocket API."""

import json
import os
import queue
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, TypeVar

from websockets.sync.client import connect

REPOSITORY = Path(__file__).parents[2]
BINARY = Path(os.environ.get("WORLDKEEP_TEST_BINARY") or REPOSITORY / "target/debug/worldkeep").resolve()
SECRET = "a secret that only these tests know"
PATIENCE_SECONDS = 60

Json = dict[str, Any]
T = TypeVar("T")


def eventually(what: str, check: Callable[[], T | None], pause: Callable[[float], None] = time.sleep) -> T:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := check()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        pause(0.1)
    return result


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


class RefusedError(Exception):
    """A call ended with a status other than OK."""


class Cluster:
    """Owns the processes that it starts. A subclass says which."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.address = free_address()
        self.processes: list[subprocess.Popen[str]] = []
        self.operator_token = self.token("rig", "operator")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes:
            process.kill()
        for process in self.processes:
            process.wait()

    def spawn(self, *args: str) -> subprocess.Popen[str]:
        environment = os.environ | {"WORLDKEEP_SECRET": SECRET, "WORLDKEEP_LOG": "error"}
        self.processes.append(
            subprocess.Popen([BINARY, *args], env=environment, stdout=subprocess.PIPE, text=True)
        )
        return self.processes[-1]

    def start(self, *args: str) -> subprocess.Popen[str]:
        """Starts a service, and waits until it is ready."""
        process = self.spawn(*args)
        lines: queue.Queue[str] = queue.Queue()

        def read() -> None:
            for line in process.stdout or []:
                lines.put(line)
            lines.put("")

        threading.Thread(target=read, daemon=True).start()
        while "ready on" not in (line := lines.get(timeout=PATIENCE_SECONDS)):
            assert line, f"{args[0]} ended before it was ready"
        return process

    def run(self, *args: str) -> str:
        process = self.spawn(*args)
        printed, _ = process.communicate(timeout=5 * PATIENCE_SECONDS)
        self.processes.remove(process)
        assert process.returncode == 0, f"{args[0]} failed: {printed}"
        return printed.strip()

    def token(self, subject: str, role: str, lifetime: str = "1h") -> str:
        return self.run("token", "--subject", subject, "--role", role, "--lifetime", lifetime)

    def call(self, method: str, message: Json | None = None, token: str | None = None) -> Json:
        token = self.operator_token if token is None else token
        with connect(f"ws://{self.address}/socket", proxy=None, max_size=None) as wire:
            frame = {"call": 1, "method": f"worldkeep.v1.{method}", "token": token, "message": message or {}}
            wire.send(json.dumps(frame))
            answer = json.loads(wire.recv(PATIENCE_SECONDS))
        if "status" in answer:
            raise RefusedError(answer["status"]["message"])
        return answer["message"]


class Dev(Cluster):
    def launch(self, *flags: str) -> None:
        # On a loaded machine, a short lease would lapse.
        own = ["--listen", self.address, "--data-dir", str(self.folder / "data"), "--lease-period", "20s"]
        self.start("dev", *own, *flags)


class Apart(Cluster):
    """Each service in a process of its own."""

    def launch(self, database_url: str, shards: int) -> None:
        self.persistence = free_address()
        self.start(
            "persistence",
            "--listen",
            self.persistence,
            "--database-url",
            database_url,
            "--lease-period",
            "20s",
        )
        self.start_gateway()
        for _ in range(shards):
            self.add("shard")

    def start_gateway(self) -> None:
        self.gateway = self.start("gateway", "--listen", self.address, "--persistence", self.persistence)

    def add(self, service: str) -> None:
        self.start(service, "--persistence", self.persistence)

    def import_map(self, source: Path, *flags: str) -> None:
        self.run("import", "map", str(source), "--addr", self.address, *flags)

        def is_served() -> bool:
            maps = self.call("AdminService/GetStatus").get("maps", [])
            return bool(maps) and not any(entry.get("unservedRegions") for entry in maps)

        eventually("every region to be served", is_served)
