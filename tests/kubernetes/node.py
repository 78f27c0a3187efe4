"""A node: containerd, a kubelet, kube-proxy and CoreDNS, with a scheduler.

It needs the namespaces that tests/helm makes. Control groups are all that it has outside them.
"""

import contextlib
import json
import os
import shutil
import signal
from collections.abc import Iterator
from pathlib import Path

import control_plane
import image
from programs import Servers, eventually, run

ADDRESS = "10.200.0.1"
POD_RANGE = "10.201.0.0/24"
SOCKET = "/run/containerd/containerd.sock"
# A kubelet sets these for the whole machine unless they have these values. It is shown files that do.
KERNEL_SETTINGS = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1_000_000,
    "kernel/keys/root_maxbytes": 25_000_000,
}
CONTAINERD = """
version = 2
[plugins."io.containerd.internal.v1.opt"]
path = "/run/containerd/opt"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "pause:test"
restrict_oom_score_adj = true
disable_apparmor = true
cni = { bin_dir = "/usr/lib/cni", conf_dir = "/run/cni" }
"""


@contextlib.contextmanager
def running(folder: Path, binary: str, tag: str) -> Iterator[None]:
    assert os.getppid() == 1, "run this through tests/helm, which keeps it apart from the machine"
    group = folder.parent.name.replace(".", "-")
    hierarchies = [Path(path) for path in run("findmnt", "-lno", "TARGET", "-t", "cgroup,cgroup2").split()]
    groups = [hierarchy / group for hierarchy in hierarchies]
    isolate()
    try:
        for path in groups:
            path.mkdir()
        with Servers(folder) as servers:
            start_runtime(servers, binary, tag)
            start_kubernetes(servers, group)
            yield
    finally:
        for log in Path("/var/log/containers").glob("*.log"):
            with contextlib.suppress(FileNotFoundError):
                shutil.copy(log, folder)
        eventually("the pods' end", lambda: all(map(remove_group, groups)), 30)


def isolate() -> None:
    for path in ("/run", "/var/lib", "/var/log"):
        run("mount", "-t", "tmpfs", "--make-shared", "tmpfs", path)
    for setting, value in KERNEL_SETTINGS.items():
        stand_in = Path("/run", setting.replace("/", "."))
        stand_in.write_text(f"{value}\n")
        run("mount", "--bind", stand_in, f"/proc/sys/{setting}")
    run("ip", "link", "add", "node", "type", "bridge")
    run("ip", "address", "add", f"{ADDRESS}/32", "dev", "node")
    run("ip", "link", "set", "node", "up")
    run("ip", "route", "add", control_plane.SERVICE_RANGE, "dev", "node")


def start_runtime(servers: Servers, binary: str, tag: str) -> None:
    ipam = {"type": "host-local", "subnet": POD_RANGE, "routes": [{"dst": "0.0.0.0/0"}]}
    network = {"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "ptp", "ipam": ipam}]}
    Path("/run/cni").mkdir()
    Path("/run/cni/pods.conflist").write_text(json.dumps(network))
    Path("/run/containerd.toml").write_text(CONTAINERD)
    servers.start("containerd", "containerd", "--config=/run/containerd.toml")
    ctr = ["ctr", f"--address={SOCKET}", "--namespace=k8s.io"]
    servers.wait_for("containerd", lambda: run(*ctr, "version"))
    archive = Path("/run/image.tar")
    for contents in [("pause:test", {}, ["sleep", "infinity"]), (tag, {"worldkeep": binary}, ["worldkeep"])]:
        image.write(archive, *contents)
        run(*ctr, "images", "import", archive)
    archive.unlink()


def start_kubernetes(servers: Servers, group: str) -> None:
    kubeconfig = os.environ["KUBECONFIG"]
    kubelet = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "containerRuntimeEndpoint": f"unix://{SOCKET}",
        "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
        "authorization": {"mode": "AlwaysAllow"},
        "cgroupRoot": f"/{group}",
        "failCgroupV1": False,
        "failSwapOn": False,
        "protectKernelDefaults": True,
        "oomScoreAdj": 0,
        "localStorageCapacityIsolation": False,
        "evictionHard": {"memory.available": "1Mi"},
        "imageGCHighThresholdPercent": 100,
        "clusterDNS": [ADDRESS],
        "clusterDomain": "cluster.local",
        "resolvConf": "",
    }
    Path("/run/kubelet.json").write_text(json.dumps(kubelet))
    Path("/run/Corefile").write_text(
        f".:53 {{\n bind {ADDRESS}\n kubernetes cluster.local {{\n kubeconfig {kubeconfig} test\n }}\n}}\n"
    )
    as_node = [f"--kubeconfig={kubeconfig}", "--hostname-override=node"]
    servers.start("scheduler", "kube-scheduler", *control_plane.client_flags())
    servers.start("kubelet", "kubelet", *as_node, "--config=/run/kubelet.json", f"--node-ip={ADDRESS}")
    # The size of the table of connections is the whole machine's too.
    servers.start("proxy", "kube-proxy", *as_node, "--conntrack-max-per-core=0", "--oom-score-adj=0")
    servers.start("dns", "coredns", "-conf", "/run/Corefile")
    servers.wait_for("the node", lambda: run("kubectl", "wait", "--for=condition=Ready", "node/node"))


def remove_group(group: Path) -> bool:
    """Kills what runs in one of our control groups. Whether the group is gone."""
    for path, _, _ in os.walk(group, topdown=False):
        with contextlib.suppress(OSError):
            for process in map(int, Path(path, "cgroup.procs").read_text().split()):
                if process:
                    os.kill(process, signal.SIGKILL)
            os.rmdir(path)
    return not group.exists()


def connections() -> set[tuple[str, str, int]]:
    """The caller, the address that answered and its port, of the TCP connections that the node has routed."""
    found = set()
    for line in Path("/proc/net/nf_conntrack").read_text().splitlines():
        if " tcp " in line and "[ASSURED]" in line:
            fields = [word.split("=") for word in line.split() if "=" in word]
            caller, server = (value for key, value in fields if key == "src")
            _, port = (value for key, value in fields if key == "sport")
            found.add((caller, server, int(port)))
    return found
