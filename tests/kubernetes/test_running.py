"""The pods run on a real kubelet, and bots play two maps through all that an operator does."""

import base64
import contextlib
import json
import os
import secrets
import signal
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pytest

import node
import stores
from programs import Failed, Servers, certificate, eventually, run
from release import Release, admits, role

MAPS = {"Big_Isle.2": 2, "demo": 1}
BOTS = 6
SMALL = {"resources": {"requests": {"cpu": "50m"}}}


class World(Release):
    def __init__(self, servers: Servers) -> None:
        values = {part: dict(SMALL) for part in ("shard", "gateway", "persistence", "power")}
        values |= {"image": {"tag": "test", "pullPolicy": "Never"}}
        super().__init__("running", values | {"maps": {name: {"shards": n} for name, n in MAPS.items()}})
        self.servers, self.folder = servers, servers.folder
        self.binary = os.environ["WORLDKEEP_TEST_BINARY"]

    def inside(self, *words: object) -> str:
        return self.kubectl("exec", f"deploy/{self.name}-gateway", "--", *words)

    def outside(self, *words: object) -> list[object]:
        """A command that reaches the gateway's Service."""
        address = f"{self.named('services')['gateway']['spec']['clusterIP']}:7400"
        return [self.binary, *words, "--addr", address, "--tls-ca", self.fetch("tls", "ca.crt")]

    def fetch(self, secret: str, key: str) -> Path:
        file = self.folder / key
        file.write_bytes(base64.b64decode(self.named("secrets")[secret]["data"][key]))
        return file

    def operator_token(self) -> str:
        return self.inside("worldkeep", "token", "--role", "operator", "--subject", "ann").strip()

    def settle(self, maps: dict[str, int]) -> None:
        """Waits until the rollouts are over, and each map's regions are all on so many of its own shards."""
        self.kubectl("rollout", "status", "deploy", "--timeout=300s")
        eventually(
            "old pods to go", lambda: all("deletionTimestamp" not in p["metadata"] for p in self.get("pods"))
        )

        def is_served() -> bool:
            status = json.loads(self.inside("worldkeep", "status", "--json"))
            owners = {shard["id"]: shard["map"] for shard in status["shards"]}
            worlds = [world for world in status["maps"] if world["name"] in maps]
            held = Counter(owners[s["shard"]] for world in worlds for s in world["shares"] if s["regions"])
            return held == maps and all(world["power"] and not world["unserved_regions"] for world in worlds)

        eventually(f"the shards {maps}", is_served)

    @contextlib.contextmanager
    def played(self, name: str) -> Iterator[None]:
        """Bots play both maps before, during and after the block, and the audit finds all that they did."""
        token = f"--token={self.operator_token()}"
        records = {world: self.folder / f"{name}-{world}.jsonl" for world in MAPS}
        flags = [token, f"--players={BOTS}", "--rate=2", "--duration=1h", f"--prefix={name}"]
        bots = [
            self.servers.start(
                record.stem, *self.outside("bots", *flags, f"--map={world}", f"--record={record}")
            )
            for world, record in records.items()
        ]

        for record in records.values():
            wait_for_every_bot(record)
        yield
        for record in records.values():
            wait_for_every_bot(record)
        for process in bots:
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        for record in records.values():
            audit = json.loads(run(*self.outside("audit", token, "--json", f"--record={record}")))
            print(self.servers.log(record.stem), audit)
            assert audit["checked_actions"] == record.read_text().count("\n")
            assert (audit["duplicated"], audit["missing"], audit["lost_actions"]) == (0, 0, 0)


def wait_for_every_bot(record: Path) -> None:
    eventually("a record", record.exists)
    start = record.read_text().count("\n")

    def players() -> set[str]:
        return {json.loads(line)["player"] for line in record.read_text().split("\n")[start:-1]}

    eventually(f"the bots of {record.stem}", lambda: len(players()) == BOTS)


@pytest.fixture(scope="module")
def world(cluster: None, scratch: Path) -> Iterator[World]:
    for name in ("node", "world"):
        (scratch / name).mkdir()
    binary = os.environ["WORLDKEEP_TEST_BINARY"]
    with node.running(scratch / "node", binary, "worldkeep:test"), Servers(scratch / "world") as servers:
        world = World(servers)
        stores.start(servers, world)
        try:
            # Both replicas of persistence start on an empty database, and no map is there yet.
            world.apply("--wait", "--timeout=3m")
            world.inside("sh", "-c", "worldkeep init /tmp/demo && worldkeep import map /tmp/demo")
            run(binary, "init", world.folder / "Big_Isle.2")
            run(
                *world.outside(
                    "import", "map", world.folder / "Big_Isle.2", f"--token={world.operator_token()}"
                )
            )
            world.settle(MAPS)
            yield world
        finally:
            (world.folder / "pods.log").write_text(
                world.kubectl("describe", "pods") + world.kubectl("events")
            )


def assert_no_restarts(world: World) -> None:
    assert not [
        role(pod) for pod in world.get("pods") if pod["status"]["containerStatuses"][0]["restartCount"]
    ]


def test_the_services_find_each_other(world: World) -> None:
    # Only through Redis does one gateway know of the other.
    eventually(
        "Redis", lambda: len(json.loads(world.inside("worldkeep", "status", "--json"))["gateways"]) == 2
    )
    instance = json.loads(world.inside("worldkeep", "instance", "create", "dive", "--home=demo", "--json"))
    [pool] = [pod for pod in world.get("pods") if role(pod) == "pool"]

    def holders() -> list[str]:
        status = json.loads(world.inside("worldkeep", "status", "--json"))
        shares = [share for m in status["maps"] if m["id"] == instance["id"] for share in m["shares"]]
        return [
            s["address"] for s in status["shards"] for x in shares if x["shard"] == s["id"] and x["regions"]
        ]

    assert eventually("the instance's shard", holders) == [f"{pool['status']['podIP']}:7402"]
    assert_no_restarts(world)


def test_a_forwarded_port_reaches_the_gateway(world: World) -> None:
    forward = ["kubectl", "-n", world.namespace, "port-forward", f"svc/{world.name}-gateway", 7400]
    process = world.servers.start("forward", *forward)
    flags = ["--json", f"--token={world.operator_token()}", f"--tls-ca={world.fetch('tls', 'ca.crt')}"]
    listed = json.loads(eventually("the port", lambda: run(world.binary, "map", "list", *flags), 60))
    process.kill()
    assert MAPS.keys() <= {entry["name"] for entry in listed["maps"]}


def test_scaling_and_evictions_lose_nothing(world: World) -> None:
    with world.played("scaling"):
        world.change("--set=maps.demo.shards=3")
        world.settle(MAPS | {"demo": 3})
        assert_policies_admit_the_traffic(world)

        first, second, _ = (pod["metadata"]["name"] for pod in world.get("pods") if role(pod) == "demo")
        evict(world, first)
        with pytest.raises(Failed, match="disruption budget"):
            evict(world, second)

        world.change("--set=maps.demo.shards=1")
        world.settle(MAPS)
    assert_no_restarts(world)


def evict(world: World, pod: str) -> None:
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}}
    path = f"/api/v1/namespaces/{world.namespace}/pods/{pod}/eviction"
    world.kubectl("create", f"--raw={path}", "--filename=-", stdin=json.dumps(eviction))


def assert_policies_admit_the_traffic(world: World) -> None:
    pods = {pod["status"]["podIP"]: pod for pod in world.get("pods")}
    calls = [(pods[a], pods[b], port) for a, b, port in node.connections() if a in pods and b in pods]
    assert {port for _, _, port in calls} >= {7401, 7402}
    policies = world.get("networkpolicies")
    assert not [(role(a), role(b), port) for a, b, port in calls if not admits(policies, a, b, port)]


def test_replacing_every_pod_loses_nothing(world: World) -> None:
    """The upgrade is the first step of a rotation of the secret, and turns on the flags that are left."""
    (world.folder / "next").write_text(secrets.token_hex(32))
    world.secret("next", {"secret": world.folder / "next"})
    world.values["secret"] = {"previousSecret": "next"}
    world.values["telemetry"] = {"otlpEndpoint": f"http://{node.ADDRESS}:4317", "traceRatio": 0.5}
    world.values["persistence"] |= {"ledgerRetention": "30days", "maxInstances": 1_000_000}
    world.values["gateway"] |= {"allowOrigins": ["https://a.example", "https://b.example"]}
    world.values["gateway"] |= {
        "args": ["--max-speed=40"],
        "env": [{"name": "WORLDKEEP_THREADS", "value": "2"}],
    }
    old = {pod["metadata"]["name"]: role(pod) for pod in world.get("pods")}
    with world.played("upgrade"):
        followers = [
            world.servers.start(pod, "kubectl", "-n", world.namespace, "logs", "-f", pod) for pod in old
        ]
        world.apply()
        world.settle(MAPS)
    assert not old.keys() & {pod["metadata"]["name"] for pod in world.get("pods")}
    assert_no_restarts(world)
    run(*world.outside("status", f"--token={next_token(world)}"))

    for (pod, its_role), follower in zip(old.items(), followers, strict=True):
        follower.wait(60)
        log = world.servers.log(pod)
        assert stores.PASSWORD not in log
        if its_role in (*MAPS, "pool"):
            assert "draining before it stops" in log and "lease, which will expire" not in log


def next_token(world: World) -> str:
    secret = f"--secret-file={world.folder / 'next'}"
    return run(world.binary, "token", "--role=operator", "--subject=bob", secret).strip()


def test_clients_are_shown_the_public_certificate(world: World) -> None:
    address = world.named("services")["gateway"]["spec"]["clusterIP"]
    ca, cert, key = certificate(world.folder, "public", "DNS:play.example.com")
    world.secret("public", {"tls.crt": cert, "tls.key": key})
    jwks = {"url": f"https://{node.ADDRESS}:8443/keys", "issuer": "studio", "audience": "worldkeep"}
    world.values["gateway"] |= {"publicTlsSecret": "public", "jwks": jwks}
    world.apply()
    # This also shows that commands in the pod still reach it.
    world.settle(MAPS)
    name = ["-servername", "play.example.com", "-verify_hostname", "play.example.com", "-verify_return_error"]
    run("openssl", "s_client", "-connect", f"{address}:7400", "-CAfile", ca, *name, stdin="")
    assert_no_restarts(world)
