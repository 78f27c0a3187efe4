"""etcd, an API server and a controller manager, on loopback."""

import json
import os
import secrets

from programs import Servers, certificate, free_port, run

SERVICE_RANGE = "10.96.0.0/24"


def start(servers: Servers) -> None:
    """Also makes it the only cluster that this process's children know."""
    folder = servers.folder
    store, peers, port = (f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}", free_port())
    ca, cert, key = certificate(folder, "api", "IP:127.0.0.1")
    token = secrets.token_hex(16)
    (folder / "tokens").write_text(f"{token},admin,admin,system:masters\n")
    config = folder / "kubeconfig"
    cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": str(ca)}
    contents = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    config.touch(0o600)
    config.write_text(json.dumps(contents))
    for name in [name for name in os.environ if name.startswith("HELM_")]:
        del os.environ[name]
    os.environ.update(KUBECONFIG=str(config), KUBECACHEDIR=str(folder / "cache"))

    servers.start(
        "etcd",
        "etcd",
        f"--data-dir={folder}/etcd",
        f"--listen-client-urls={store}",
        f"--advertise-client-urls={store}",
        f"--listen-peer-urls={peers}",
    )
    servers.start(
        "api",
        "kube-apiserver",
        f"--etcd-servers={store}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        f"--secure-port={port}",
        f"--tls-cert-file={cert}",
        f"--tls-private-key-file={key}",
        f"--token-auth-file={folder}/tokens",
        "--authorization-mode=RBAC",
        "--service-account-issuer=test",
        f"--service-account-key-file={cert}",
        f"--service-account-signing-key-file={key}",
        f"--service-cluster-ip-range={SERVICE_RANGE}",
        "--kubelet-preferred-address-types=InternalIP",
    )
    servers.wait_for("the API server", lambda: run("kubectl", "get", "--raw=/readyz"))
    servers.start("controllers", "kube-controller-manager", *client_flags())


def client_flags() -> list[str]:
    return [f"--kubeconfig={os.environ['KUBECONFIG']}", "--leader-elect=false", "--secure-port=0"]
