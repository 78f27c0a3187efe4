"""What needs no cluster."""

import json
import re

import pytest

from programs import Failed, run
from release import CHART


def render(values: dict, name: str = "worldkeep") -> str:
    values = {"postgres": {"host": "db"}, "secret": {"existingSecret": "s"}} | values
    values = {"tls": {"existingSecret": "t"}} | values
    return run("helm", "template", name, CHART, "--values=-", stdin=json.dumps(values))


def test_lint() -> None:
    run("helm", "lint", "--strict", CHART)
    run("helm", "lint", "--strict", CHART, "--set=postgres.host=db,maps.PEI.shards=3,maps.demo.shards=1")


def test_the_chart_is_of_this_version() -> None:
    version = re.search(r'^version = (".*")', (CHART / "../../Cargo.toml").read_text(), re.MULTILINE)[1]
    assert f"appVersion: {version}\n" in (CHART / "Chart.yaml").read_text()


def autoscaled(shards: int, **autoscaling: int) -> dict:
    return {"maps": {"demo": {"shards": shards, "autoscaling": autoscaling}}}


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"map": {}}, "map"),
        ({"maps": {"demo": {"shard": 2}}}, "shard"),
        ({"maps": {"demo": {}}}, "shards"),
        ({"maps": {"demo": 2}}, "demo"),
        ({"maps": {"demo": {"shards": -1}}}, "shards"),
        ({"maps": {"demo": {"shards": 1.5}}}, "shards"),
        ({"maps": {"demo": {"shards": "two"}}}, "shards"),
        ({"maps": {"my map": {"shards": 1}}}, "my map"),
        ({"maps": {"x" * 65: {"shards": 1}}}, "x" * 65),
        ({"maps": {"demo": {"shards": 1, "resources": {"limits": {"memory": "1GB"}}}}}, "memory"),
        (autoscaled(1, maxShards=2), "cpuPercent|actionsPerSecond"),
        (autoscaled(3, maxShards=2, cpuPercent=70), "demo: .* from 1 to maxShards"),
        (autoscaled(0, maxShards=2, cpuPercent=70), "demo: .* from 1 to maxShards"),
        (autoscaled(1, maxShards=2, cpuPercent=70) | {"shard": {"resources": None}}, "requests.cpu"),
        ({"gateway": {"replica": 3}}, "replica"),
        ({"gateway": {"allowOrigins": ["example.com"]}}, "allowOrigins"),
        ({"gateway": {"jwks": {"url": "https://login.example.com/keys"}}}, "issuer and audience"),
        ({"persistence": {"leasePeriod": "3"}}, "leasePeriod"),
        ({"postgres": {}}, "postgres.host is required"),
        ({"postgres": {"host": "postgres://db/worldkeep"}}, "host"),
        ({"postgres": {"host": "db", "password": "hunter2"}}, "password"),
        ({"postgres": {"host": "db", "sslMode": "prefer"}}, "sslMode"),
        ({"telemetry": {"traceRatio": 2}}, "traceRatio"),
        ({"telemetry": {"rules": "alerts.yml"}}, "a file of Prometheus rules"),
    ],
)
def test_bad_values_are_refused(values: dict, named: str) -> None:
    with pytest.raises(Failed) as refusal:
        render(values)
    assert re.search(named, str(refusal.value).split("Error:", 1)[1])


def test_a_name_that_no_service_can_have_is_refused() -> None:
    with pytest.raises(Failed, match="the release's name must be"):
        render({}, "1.world")


def test_ipv6_addresses_are_in_brackets() -> None:
    manifest = render({"ipFamily": "IPv6", "postgres": {"host": "fd00::1"}})
    for flag in ("--listen=[::]:7402", "--advertise=[$(POD_IP)]:7402", "@[fd00::1]:5432/"):
        assert flag in manifest
