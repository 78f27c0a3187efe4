"""What a real API server and its controllers make of the chart. No pod runs."""

import base64
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pytest

from programs import Failed, eventually, run
from release import Release, admits, role, selects

SERVICES = {"gateway": 2, "persistence": 2, "power": 2, "pool": 1}
KINDS = "deployments,services,secrets,poddisruptionbudgets,networkpolicies,horizontalpodautoscalers"


@pytest.fixture
def release(cluster: None, request: pytest.FixtureRequest) -> Iterator[Release]:
    values = {"postgres": {"host": "db"}, "maps": {"PEI": {"shards": 3}, "demo": {"shards": 1}}}
    release = Release(request.node.name.replace("_", "-")[:60].strip("-"), values)
    yield release
    release.helm("uninstall", release.name, "--ignore-not-found")
    eventually("the pods to go", lambda: not release.get("pods"))


def pods_become(release: Release, maps: dict[str, int]) -> list[dict]:
    wanted = Counter(SERVICES | maps)
    eventually(f"the pods {wanted}", lambda: Counter(map(role, release.get("pods"))) == wanted)
    return release.get("pods")


def contents(release: Release) -> dict[str, tuple]:
    found = release.get(KINDS, "--selector=app.kubernetes.io/name=worldkeep")
    return {
        f"{item['kind']}/{item['metadata']['name']}": (
            item["metadata"]["uid"],
            item.get("spec") or item["data"],
        )
        for item in found
    }


def changes(before: dict, after: dict) -> set[str]:
    return {name for name in before | after if before.get(name) != after.get(name)}


def uids(pods: list[dict]) -> set[str]:
    return {pod["metadata"]["uid"] for pod in pods}


def test_scaling_one_map_changes_nothing_else(release: Release) -> None:
    assert "deploy/worldkeep-map-demo" in release.apply()
    pods, before = pods_become(release, {"PEI": 3, "demo": 1}), contents(release)
    assert sum(name.startswith("Secret/") for name in before) == 3

    release.change("--set=maps.demo.shards=4")
    assert uids(pods) < uids(pods_become(release, {"PEI": 3, "demo": 4}))
    assert changes(before, contents(release)) == {"Deployment/worldkeep-map-demo"}

    release.change("--set=maps.demo=null")
    assert uids(pods_become(release, {"PEI": 3})) == uids([pod for pod in pods if role(pod) != "demo"])
    gone = {"Deployment/worldkeep-map-demo", "PodDisruptionBudget/worldkeep-map-demo"}
    assert changes(before, contents(release)) == gone


def test_pods_are_confined(release: Release) -> None:
    release.values["postgres"]["passwordSecret"] = {"name": "postgres"}
    release.apply()
    pods = pods_become(release, {"PEI": 3, "demo": 1})
    with pytest.raises(Failed, match="violates PodSecurity"):
        release.kubectl("run", "unconfined", "--image=none")

    budgets, policies = release.get("poddisruptionbudgets"), release.get("networkpolicies")
    stranger = {"metadata": {"labels": {"app.kubernetes.io/component": "gateway"}}}
    for pod in pods:
        [container] = pod["spec"]["containers"]
        assert container["securityContext"]["readOnlyRootFilesystem"]
        assert pod["spec"]["terminationGracePeriodSeconds"] > 15
        assert sum(selects(budget["spec"]["selector"], pod) for budget in budgets) == 1
        assert admits(policies, stranger, pod, container["ports"][0]["containerPort"]) == (
            role(pod) == "gateway"
        )
        assert admits(policies, stranger, pod, 7409)
        sources = [
            s for volume in pod["spec"]["volumes"] for s in volume.get("projected", {}).get("sources", [])
        ]
        own = {"postgres"} if role(pod) == "persistence" else set()
        assert {source["secret"]["name"] for source in sources} == {"worldkeep-secret", "worldkeep-tls"} | own


def test_maps_with_awkward_names_stay_apart(release: Release) -> None:
    names = ["a-b", "a.b", "a_b", "A-B", "a--b", "-", "..", "123", "true", "x" * 64, "x" * 63 + "y", "x" * 32]
    release.name = "r" * 51
    release.values["maps"] = {name: {"shards": 1} for name in names}
    release.apply()
    pods = pods_become(release, dict.fromkeys(names, 1))
    for deployment in release.get("deployments"):
        assert len({role(pod) for pod in pods if selects(deployment["spec"]["selector"], pod)}) == 1


def test_secrets_outlive_new_names_and_the_release(release: Release, tmp_path: Path) -> None:
    release.apply()
    before = contents(release)
    release.values["tls"] = {"names": ["play.example.com", "192.0.2.7"]}
    release.apply()
    renamed = contents(release)
    assert changes(before, renamed) == {"Secret/worldkeep-tls", "Deployment/worldkeep-gateway"}

    (tmp_path / "ca").write_bytes(base64.b64decode(before["Secret/worldkeep-tls"][1]["ca.crt"]))
    (tmp_path / "cert").write_bytes(base64.b64decode(renamed["Secret/worldkeep-tls"][1]["tls.crt"]))
    for name in ("-verify_hostname=worldkeep", "-verify_hostname=play.example.com", "-verify_ip=192.0.2.7"):
        run("openssl", "verify", "-CAfile", tmp_path / "ca", name, tmp_path / "cert")

    release.helm("uninstall", release.name, "--wait")
    assert {name.split("/")[0] for name in contents(release)} == {"Secret"}
    release.apply()
    assert not any(name.startswith("Secret/") for name in changes(renamed, contents(release)))


def test_an_upgrade_keeps_the_autoscalers_count(release: Release) -> None:
    release.apply()
    release.values["maps"]["PEI"]["autoscaling"] = {"maxShards": 6, "actionsPerSecond": 500, "cpuPercent": 70}
    pods = pods_become(release, {"PEI": 3, "demo": 1})
    release.apply()
    [autoscaler] = release.get("horizontalpodautoscalers")
    assert (autoscaler["spec"]["minReplicas"], autoscaler["spec"]["maxReplicas"]) == (3, 6)
    target = autoscaler["spec"]["scaleTargetRef"]["name"]
    release.kubectl("scale", f"deploy/{target}", "--replicas=5")
    release.apply()
    assert uids(pods) < uids(pods_become(release, {"PEI": 5, "demo": 1}))

    release.values["maps"]["new"] = {"shards": 2, "autoscaling": {"maxShards": 3, "cpuPercent": 70}}
    release.apply()
    pods_become(release, {"PEI": 5, "demo": 1, "new": 2})


def test_the_other_values_are_accepted(release: Release) -> None:
    for kind in ("PodMonitor", "PrometheusRule"):
        define(kind)
    rules = {
        "groups": [{"name": "g", "rules": [{"alert": "A", "expr": "up", "labels": {"a": "{{ $value }}"}}]}]
    }
    peer = {"ipBlock": {"cidr": "192.0.2.0/24"}}
    release.values |= {
        "image": {"digest": "sha256:" + "0" * 64, "pullSecrets": ["registry"]},
        "pods": {"nodeSelector": {"a": "b"}, "tolerations": [{"operator": "Exists"}], "labels": {"c": "d"}},
        "pool": {"shards": 1, "nodeSelector": {"e": "f"}, "user": 0, "annotations": {"g": "h"}},
        "gateway": {"service": {"type": "LoadBalancer", "loadBalancerSourceRanges": ["192.0.2.0/24"]}},
        "secret": {"existingSecret": "ours"},
        "tls": {"existingSecret": "ours"},
        "telemetry": {"podMonitor": True, "rules": json.dumps(rules), "labels": {"release": "prometheus"}},
        "networkPolicy": {"gatewayFrom": [peer], "metricsFrom": [], "egress": [{"to": [peer]}]},
    }
    release.apply()
    for pod in pods_become(release, {"PEI": 3, "demo": 1}):
        assert pod["spec"]["nodeSelector"] == ({"e": "f"} if role(pod) == "pool" else {"a": "b"})
        assert ("runAsUser" in pod["spec"]["securityContext"]) == (role(pod) != "pool")
        assert selects(release.named("podmonitors")["pods"]["spec"]["selector"], pod)
    assert not release.named("secrets")
    assert release.get("prometheusrules", "--selector=release=prometheus")[0]["spec"] == rules
    assert release.named("networkpolicies")["all"]["spec"]["egress"][-1] == {"to": [peer]}


def define(kind: str) -> None:
    """One of the Prometheus Operator's kinds, without its schema."""
    group, plural = "monitoring.coreos.com", f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    definition = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }
    run("kubectl", "apply", "--filename=-", stdin=json.dumps(definition))
    eventually(kind, lambda: run("kubectl", "wait", "--for=condition=Established", f"crd/{plural}.{group}"))
