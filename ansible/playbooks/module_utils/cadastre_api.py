"""Talks to the API server from a host: as the administrator on a control node, and as the kubelet on any."""

from __future__ import annotations

import http.client
import json
import re
import ssl
from typing import Any

from ansible.module_utils.cadastre_files import read
from ansible.module_utils.cadastre_process import attempt, run

Data = dict[str, Any]

MANIFESTS = "/etc/kubernetes/manifests"
KUBELET_CERTIFICATE = "/var/lib/kubelet/pki/kubelet-client-current.pem"


def flag(name: str, manifest: str) -> str | None:
    found = re.findall(rf"--{name}=(\S+)", read(f"{MANIFESTS}/{manifest}.yaml") or "")
    return found[-1] if found else None


def kubectl_command() -> list[str]:
    """It asks this host's own API server, since another's answer says nothing of this one."""
    return [
        "kubectl",
        "--kubeconfig=/etc/kubernetes/admin.conf",
        f"--server=https://127.0.0.1:{flag('secure-port', 'kube-apiserver')}",
        "--tls-server-name=kubernetes",
        "--namespace=kube-system",
    ]


def kubectl(*arguments: str, stdin: str = "") -> str:
    return run(*kubectl_command(), *arguments, stdin=stdin)


def get(*arguments: str) -> Data | None:
    """An object or a list of kube-system, or None if it cannot be read now."""
    result = attempt(*kubectl_command(), "--request-timeout=5s", "--output=json", "get", *arguments)
    return json.loads(result.stdout) if result.status == 0 else None


def is_ready(item: Data | None) -> bool:
    conditions = (item or {}).get("status", {}).get("conditions", [])
    return any(entry["type"] == "Ready" and entry["status"] == "True" for entry in conditions)


def fetch(authority: str, path: str, context: ssl.SSLContext) -> str | None:
    server = http.client.HTTPSConnection(authority, timeout=5, context=context)
    try:
        server.request("GET", path)
        response = server.getresponse()
        return response.read().decode() if response.status == http.HTTPStatus.OK else None
    except (OSError, http.client.HTTPException):
        return None
    finally:
        server.close()


def get_as_kubelet(path: str) -> Data | None:
    """A node that was joined by hand may have no kubectl."""
    context = ssl.create_default_context(cafile="/etc/kubernetes/pki/ca.crt")
    # Python 3.13 would refuse the certificates of an older kubeadm, which lack an optional field.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.load_cert_chain(KUBELET_CERTIFICATE)
    servers = re.findall(r"server: https://(\S+)", read("/etc/kubernetes/kubelet.conf") or "")
    answer = fetch(servers[0], path, context) if servers else None
    return json.loads(answer) if answer else None


def heartbeat(node: str) -> str | None:
    """When this host's kubelet last reported."""
    lease = get_as_kubelet(f"/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/{node}")
    return (lease or {}).get("spec", {}).get("renewTime")


def served_certificate(address: str, port: int) -> bytes | None:
    """What a TLS server there shows, or None if there is none."""
    context = ssl.create_default_context()
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    server = http.client.HTTPSConnection(address, port, timeout=3, context=context)
    try:
        server.connect()
        return server.sock.getpeercert(binary_form=True)
    except OSError:
        return None
    finally:
        server.close()
