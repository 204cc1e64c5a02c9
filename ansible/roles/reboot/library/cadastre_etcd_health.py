"""Waits until etcd can do without a node's member (`spared`), or has it back (`back`). It changes nothing.

It asks the members themselves, since a pod stays Ready for a while after its node has died.
"""

from __future__ import annotations

import json

from ansible.module_utils.cadastre_api import kubectl_command
from ansible.module_utils.cadastre_module import Data, serve
from ansible.module_utils.cadastre_process import HostError, attempt, wait_for_success

ARGUMENTS = {
    "node": {"type": "str", "required": True},
    # This host's node, whose pod runs etcdctl.
    "asked": {"type": "str", "required": True},
    "until": {"type": "str", "required": True, "choices": ["spared", "back"]},
    "timeout": {"type": "int", "required": True},
}

PKI = "/etc/kubernetes/pki/etcd"
ETCDCTL = ["etcdctl", f"--cacert={PKI}/ca.crt", f"--cert={PKI}/server.crt", f"--key={PKI}/server.key"]


def etcdctl(asked: str, *arguments: str) -> str:
    """It exits 1 if a member is unhealthy, and has still answered."""
    result = attempt(*kubectl_command(), "exec", f"etcd-{asked}", "--", *ETCDCTL, "--write-out=json", *arguments)
    if not result.stdout.strip():
        raise HostError(f"etcd cannot be asked on {asked}: {result.stderr.strip()}")
    return result.stdout


def read_voters(asked: str) -> dict[str, bool]:
    """Whether each voting member is healthy, by name. One that has never started has only an ID."""
    members = json.loads(etcdctl(asked, "member", "list"))["members"]
    endpoints = json.loads(etcdctl(asked, "endpoint", "health", "--cluster"))
    healthy = {entry["endpoint"] for entry in endpoints if entry["health"]}
    return {
        member.get("name") or f"{member['ID']:x}": not healthy.isdisjoint(member.get("clientURLs", []))
        for member in members
        if not member.get("isLearner")
    }


def require_spared(node: str, voters: dict[str, bool]) -> None:
    """With one or two members no reboot can keep the majority, and the plan has said so."""
    majority = len(voters) // 2 + 1
    others = {name: is_healthy for name, is_healthy in voters.items() if name != node}
    if sum(others.values()) < min(majority, len(others)):
        down = ", ".join(sorted(name for name, is_healthy in others.items() if not is_healthy))
        raise HostError(
            f"etcd is not healthy on {down}, so a reboot of {node} would cost it its majority. "
            "Bring that back, or retire it."
        )


def require_back(node: str, voters: dict[str, bool]) -> None:
    if not voters.get(node):
        raise HostError(f"etcd is not healthy on {node}. See the log of the pod etcd-{node}.")


def wait(node: str, asked: str, until: str, timeout: int) -> Data:
    require = require_spared if until == "spared" else require_back
    wait_for_success(lambda: require(node, read_voters(asked)), timeout)
    return {"changed": False}


if __name__ == "__main__":
    serve(ARGUMENTS, wait)
