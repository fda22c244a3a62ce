"""A real Kubernetes API server on etcd. It has no nodes, so it validates and stores what it is given."""

import json
import secrets
import ssl
from contextlib import asynccontextmanager

import httpx

from tests.support.programs import Program, eventually, free_port

NAMESPACES = {"xapp": "ricxapp", "rapp": "nonrtric", "sim": "ricplt"}


class Cluster:
    def __init__(self, run, kubeconfig):
        self._run, self._kubeconfig = run, kubeconfig

    def helm(self, *arguments):
        return self._run("helm", "--kubeconfig", self._kubeconfig, *arguments)

    def kubectl(self, *arguments, stdin=None):
        return self._run("kubectl", "--kubeconfig", self._kubeconfig, *arguments, stdin=stdin)

    def deploy(self, part, *settings):
        """Install the part's chart, or upgrade it."""
        values = [f"--set={setting}" for setting in settings]
        return self.helm(
            "upgrade", "--install", f"jamwatch-{part}", f"helm/jamwatch-{part}", "-n", NAMESPACES[part], *values
        )

    def objects(self, kind):
        """Those of our namespaces, by (namespace, name)."""
        found = json.loads(self.kubectl("get", kind, "--all-namespaces", "-o", "json"))["items"]
        named = {(each["metadata"]["namespace"], each["metadata"]["name"]): each for each in found}
        return {key: each for key, each in named.items() if key[0] in NAMESPACES.values()}


@asynccontextmanager
async def running_cluster(program, run, folder):
    etcd_url, peer_url, port = f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}", free_port()
    token, key, certificate = secrets.token_hex(16), folder / "key.pem", folder / "certificate.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    run("openssl", *request.split(), "-keyout", key, "-out", certificate)
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    etcd = [
        *(program("etcd"), f"--listen-client-urls={etcd_url}", f"--advertise-client-urls={etcd_url}"),
        *(f"--listen-peer-urls={peer_url}", f"--initial-advertise-peer-urls={peer_url}"),
        f"--initial-cluster=default={peer_url}",
    ]
    server = [
        *(program("kube-apiserver"), f"--etcd-servers={etcd_url}", f"--token-auth-file={folder / 'tokens.csv'}"),
        *("--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", f"--secure-port={port}"),
        *(f"--tls-cert-file={certificate}", f"--tls-private-key-file={key}", "--endpoint-reconciler-type=none"),
        *(f"--service-account-key-file={key}", f"--service-account-signing-key-file={key}"),
        *("--service-account-issuer=test", "--disable-admission-plugins=ServiceAccount"),
    ]
    url = f"https://127.0.0.1:{port}"
    kubeconfig = {
        "current-context": "test",
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin"}}],
        "clusters": [{"name": "test", "cluster": {"server": url, "certificate-authority": str(certificate)}}],
        "users": [{"name": "admin", "user": {"token": token}}],
    }
    (folder / "kubeconfig").write_text(json.dumps(kubeconfig))
    cluster = Cluster(run, folder / "kubeconfig")
    trust, headers = ssl.create_default_context(cafile=certificate), {"Authorization": f"Bearer {token}"}
    with Program(etcd, folder / "etcd.log"), Program(server, folder / "apiserver.log") as apiserver:
        await eventually(
            lambda: httpx.get(f"{url}/readyz", verify=trust, headers=headers, trust_env=False).is_success,
            apiserver.output,
        )
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        for name in NAMESPACES.values():
            namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}}
            cluster.kubectl("create", "-f", "-", stdin=json.dumps(namespace))
        yield cluster
