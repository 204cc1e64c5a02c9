"""Waits until the controllers work and some nodes' kubelets report. It returns the nodes that stay silent.

After a restore every status is the one in the snapshot, so only a lease that is renewed shows a living program.
"""

from __future__ import annotations

import json

from ansible.module_utils import cadastre_api as api
from ansible.module_utils.cadastre_module import Data, serve
from ansible.module_utils.cadastre_process import HostError, wait_until

ARGUMENTS = {"nodes": {"type": "list", "elements": "str", "required": True}}

CONTROLLERS = ["kube-controller-manager", "kube-scheduler"]
LEASES = ["leases", "--all-namespaces"]
# Longer than the controller manager needs to mark a silent node, so that its condition is true afterwards.
SECONDS = 120

# A namespace and a name.
Lease = tuple[str, str]


def renewals(listing: Data | None) -> dict[Lease, str]:
    items = (listing or {}).get("items", [])
    return {(item["metadata"]["namespace"], item["metadata"]["name"]): item["spec"].get("renewTime") for item in items}


def await_leases(nodes: list[str]) -> Data:
    before = renewals(json.loads(api.kubectl("get", *LEASES, "--output=json")))
    controllers = {("kube-system", name) for name in CONTROLLERS if api.flag("leader-elect", name) != "false"}
    silent = controllers | {("kube-node-lease", name) for name in nodes}

    def are_renewed() -> bool:
        now = renewals(api.get(*LEASES))
        silent.difference_update(lease for lease, time in now.items() if time != before.get(lease))
        return not silent

    wait_until(are_renewed, SECONDS)
    if idle := sorted(name for _, name in silent & controllers):
        raise HostError(
            f"etcd is restored, but there is no sign of {' or '.join(idle)}. "
            "See /var/log/pods on the control nodes, correct the cause, and restore again."
        )
    return {"changed": False, "silent": sorted(name for _, name in silent)}


if __name__ == "__main__":
    serve(ARGUMENTS, await_leases)
