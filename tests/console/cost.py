"""Measures what an open console costs a busy cluster.

A real page is opened once, zoomed in on the crowd with every layer. Its frames are then replayed by a light client in
alternate spells, so that Chromium takes no processor from the cluster while that is measured.
"""

import argparse
import json
import os
import secrets
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from console import Console, launch
from rig import REPOSITORY, Apart, Json, eventually
from traffic import Traffic

MAP = "unlimited-rp-xmas"
SCALE = 2
# After a console opens or closes, this long is not counted.
SETTLING_SECONDS = 1.5
RECORDED_SECONDS = 6
TARGET = 0.95


@dataclass
class Spell:
    actions_per_second: float
    cpu_ms_per_action: float


def psql(url: str, statement: str) -> str:
    return subprocess.run(
        ["psql", url, "-AtXqc", statement], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


@contextmanager
def fresh_database(server: str) -> Iterator[str]:
    name = f"console_cost_{secrets.token_hex(4)}"
    psql(server, f"CREATE DATABASE {name}")
    try:
        yield urlsplit(server)._replace(path=f"/{name}").geturl()
    finally:
        psql(server, f"DROP DATABASE {name} WITH (FORCE)")


class Meter:
    """Counts acknowledged item moves, and the processor time of the services and their Postgres backends."""

    def __init__(self, cluster: Apart, database: str) -> None:
        self.record, self.database = cluster.folder / "record", database
        self.services = [process.pid for process in cluster.processes]

    def cpu_seconds(self, pids: list[int]) -> dict[int, float]:
        spent: Counter[int] = Counter()
        for pid in pids:
            for thread in Path(f"/proc/{pid}/task").glob("*/schedstat"):
                with suppress(OSError):
                    spent[pid] += int(thread.read_text().split()[0]) / 1e9
        return spent

    def actions(self) -> int:
        """The bots write a line for each, as they go."""
        return self.record.read_bytes().count(b"\n")

    def measure(self, seconds: float) -> Spell:
        backends = psql(self.database, "SELECT pid FROM pg_stat_activity WHERE datname = current_database()")
        pids = self.services + [int(pid) for pid in backends.split()]
        time.sleep(SETTLING_SECONDS)
        actions, cpu, begun = self.actions(), self.cpu_seconds(pids), time.monotonic()
        time.sleep(seconds)
        done = self.actions() - actions
        spent = sum(now - cpu[pid] for pid, now in self.cpu_seconds(pids).items())
        assert done > 0, "no action was acknowledged"
        return Spell(done / (time.monotonic() - begun), spent * 1000 / done)


def crowd(cluster: Apart) -> list[Json]:
    whole = {"least": {}, "most": {"x": 63, "z": 63}}
    return [
        player["position"] for player in cluster.call("AdminService/GetOverview", whole).get("players", [])
    ]


def record(cluster: Apart, size: tuple[int, int]) -> Traffic:
    """Opens a real page where it sees the most bots, and checks that it fetches only what is in view."""
    positions = [(at.get("x", 0), at.get("z", 0)) for at in crowd(cluster)]

    def seen_from(x: float, z: float) -> int:
        return sum(abs(a - x) < 250 and abs(b - z) < 200 for a, b in positions)

    x, z = max(positions, key=lambda at: seen_from(*at))
    with sync_playwright() as playwright:
        console = Console(
            launch(playwright), cluster.address, f"#map={MAP}&x={x:.0f}&z={z:.0f}&scale={SCALE}", size
        )
        console.sign_in(cluster.operator_token)
        traffic = console.traffic
        console.wait("objects", lambda: traffic.received.get("LAYER_OBJECTS"))
        console.page.wait_for_timeout(RECORDED_SECONDS * 1000)
        view = console.regions_in_view()
        console.context.close()
    assert not console.errors, console.errors
    assert traffic.fetched == view, f"fetched outside the view: {sorted(traffic.fetched - view)}"
    print(f"The page shows about {seen_from(x, z)} of {len(positions)} bots, in {len(view)} of 4096 regions.")
    print("It asked for and was sent those regions, and no others.")
    return traffic


@contextmanager
def replayed(cluster: Apart, traffic: Traffic, received: list[int]) -> Iterator[None]:
    """The page's stream, with its first snapshots, and its two polls at their fastest. Counts the bytes received."""
    frames = [frame for _, frame in traffic.sent]
    stream = next(frame["call"] for frame in frames if frame.get("method", "").endswith("/Play"))
    last = {frame["method"].rpartition("/")[2]: frame for frame in frames if "method" in frame}
    is_over = threading.Event()

    def poll() -> None:
        for second in range(sys.maxsize):
            wire.send(json.dumps(last["GetOverview"] | {"call": 2 + 2 * second}))
            if second % 3 == 0:
                wire.send(json.dumps(last["ListMaps"] | {"call": 3 + 2 * second}))
            if is_over.wait(1):
                return

    def read() -> None:
        with suppress(ConnectionClosed):
            while True:
                frame = wire.recv(decode=False)
                received.append(len(frame))
                if len(frame) < 500 and json.loads(frame).get("status", {}).get("code"):
                    failures.append(frame)

    failures: list[bytes] = []
    with connect(f"ws://{cluster.address}/socket", proxy=None, max_size=None, compression=None) as wire:
        for frame in frames:
            if frame["call"] == stream:
                wire.send(json.dumps(frame | {"call": 1}))
        poller, reader = threading.Thread(target=poll), threading.Thread(target=read)
        poller.start()
        reader.start()
        try:
            yield
        finally:
            is_over.set()
            poller.join()
    reader.join()
    assert not failures, failures


def report(name: str, without: list[float], with_console: list[float]) -> float:
    ratios = [open_ / closed for closed, open_ in zip(without, with_console, strict=True)]
    ratio = statistics.mean(with_console) / statistics.mean(without)
    error = statistics.stdev(ratios) / len(ratios) ** 0.5
    means = f"{statistics.mean(without):>10.2f}{statistics.mean(with_console):>10.2f}"
    print(f"{name:<20}{means}{ratio:>8.3f} ± {error:.3f}   {min(ratios):.3f} to {max(ratios):.3f}")
    return ratio


def compare(cluster: Apart, meter: Meter, traffic: Traffic, pairs: int, seconds: float) -> bool:
    spells: dict[bool, list[Spell]] = {False: [], True: []}
    received: list[int] = []
    for pair in range(pairs):
        # Each goes first in turn, so that a drift weighs on both.
        for is_open in (False, True) if pair % 2 else (True, False):
            with replayed(cluster, traffic, received) if is_open else nullcontext():
                spells[is_open].append(meter.measure(seconds))
    print(
        f"A console was sent {sum(received) / pairs / (seconds + SETTLING_SECONDS) / 1000:.0f} kB/s, snapshots included."
    )
    print(f"\n{'':<20}{'without':>10}{'with':>10}{'ratio':>8} ± error   {pairs} pairs' ratios")
    throughput = report(
        "actions/s", *([spell.actions_per_second for spell in side] for side in spells.values())
    )
    report("CPU ms per action", *([spell.cpu_ms_per_action for spell in side] for side in spells.values()))
    return throughput > TARGET


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bots", type=int, default=500)
    parser.add_argument("--rate", help="the most actions a second for each bot [unpaced]")
    parser.add_argument("--shards", type=int, default=2)
    parser.add_argument(
        "--pairs", type=int, default=10, help="of a spell with a console and one without; 2 or more"
    )
    parser.add_argument("--seconds", type=float, default=6, help="of each spell")
    args = parser.parse_args()
    server = os.environ.get("WORLDKEEP_TEST_POSTGRES") or sys.exit("set WORLDKEEP_TEST_POSTGRES")
    corpus = Path(os.environ.get("WORLDKEEP_TEST_CORPUS") or REPOSITORY.parent / "shared/corpus")

    with (
        fresh_database(server) as database,
        tempfile.TemporaryDirectory() as folder,
        Apart(Path(folder)) as cluster,
    ):
        cluster.launch(database, args.shards)
        cluster.add("power")
        cluster.import_map(corpus / "maps" / MAP, "--assets", str(corpus / "assets/vanilla"))
        meter = Meter(cluster, database)
        flags = ["--record", str(meter.record), *(["--rate", args.rate] if args.rate else [])]
        bots = cluster.spawn(
            "bots", "--addr", cluster.address, "--players", str(args.bots), "--duration", "1day", *flags
        )
        eventually("every bot to connect", lambda: len(crowd(cluster)) >= args.bots)
        traffic = record(cluster, (1440, 900))
        is_cheap = compare(cluster, meter, traffic, args.pairs, args.seconds)
        assert bots.poll() is None, "the bots ended early"
    if not is_cheap:
        sys.exit(f"an open console left less than {TARGET:.0%} of the throughput")


if __name__ == "__main__":
    main()
