"""A release of the chart, in a namespace of its own that enforces the restricted Pod Security level."""

import json
from pathlib import Path

from programs import eventually, run

CHART = Path(__file__).resolve().parents[2] / "deploy/helm"


class Release:
    name = "worldkeep"

    def __init__(self, namespace: str, values: dict) -> None:
        self.namespace, self.values = namespace, values
        run("kubectl", "create", "namespace", namespace)
        run("kubectl", "label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
        eventually("the namespace's account", lambda: self.get("serviceaccounts"))

    def kubectl(self, *words: object, stdin: str | None = None) -> str:
        return run("kubectl", "--namespace", self.namespace, *words, stdin=stdin)

    def helm(self, *words: object, stdin: str | None = None) -> str:
        return run("helm", "--namespace", self.namespace, *words, stdin=stdin)

    def apply(self, *flags: object) -> str:
        """Installs or upgrades it with its `values`, and returns the notes."""
        values = json.dumps(self.values)
        return self.helm("upgrade", "--install", self.name, CHART, "--values=-", *flags, stdin=values)

    def change(self, *flags: object) -> str:
        return self.helm("upgrade", self.name, CHART, "--reset-then-reuse-values", *flags)

    def get(self, kinds: str, *flags: str) -> list[dict]:
        return json.loads(self.kubectl("get", kinds, "--output=json", *flags))["items"]

    def named(self, kinds: str) -> dict[str, dict]:
        """The release's objects, by their names without its own."""
        found = self.get(kinds, f"--selector=app.kubernetes.io/instance={self.name}")
        return {item["metadata"]["name"].removeprefix(f"{self.name}-"): item for item in found}

    def secret(self, name: str, files: dict[str, Path]) -> None:
        self.kubectl("create", "secret", "generic", name, *(f"--from-file={k}={v}" for k, v in files.items()))


def role(pod: dict) -> str:
    """A shard's map, or else the pod's component."""
    maps = [arg.removeprefix("--map=") for arg in pod["spec"]["containers"][0]["args"] if "--map=" in arg]
    return maps[0] if maps else pod["metadata"]["labels"]["app.kubernetes.io/component"]


def selects(selector: dict, pod: dict) -> bool:
    labels = pod["metadata"]["labels"]
    expressions = selector.get("matchExpressions", [])
    assert all(expression["operator"] == "In" for expression in expressions)
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        labels.get(expression["key"]) in expression["values"] for expression in expressions
    )


def admits(policies: list[dict], caller: dict, pod: dict, port: int) -> bool:
    """Whether network policies let one pod call another of its namespace. The tests' node enforces none."""
    specs = [policy["spec"] for policy in policies if selects(policy["spec"]["podSelector"], pod)]
    return not specs or any(
        any(allowed["port"] == port for allowed in rule["ports"])
        and any(selects(peer.get("podSelector", {}), caller) for peer in rule.get("from", [{}]))
        for spec in specs
        for rule in spec.get("ingress", [])
    )
