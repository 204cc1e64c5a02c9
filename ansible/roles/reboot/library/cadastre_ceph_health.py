"""Waits until Ceph is `settled`, can also do without a node (`spared`), or has its daemons `back`. It changes nothing.

It asks Ceph itself, since the health that Rook shows can be a minute old.
"""

from __future__ import annotations

import json
from typing import NamedTuple

from ansible.module_utils.cadastre_api import kubectl
from ansible.module_utils.cadastre_module import Data, serve
from ansible.module_utils.cadastre_process import HostError, wait_for_success

ARGUMENTS = {
    "node": {"type": "str", "required": True},
    "namespace": {"type": "str", "required": True},
    "until": {"type": "str", "required": True, "choices": ["settled", "spared", "back"]},
    "timeout": {"type": "int", "required": True},
}

UNSETTLED = {"stale", "recovering", "recovery_wait", "backfilling", "backfill_wait"}
FEWEST_MONITORS_TO_SPARE_ONE = 3


class Daemons(NamedTuple):
    osds: list[str]
    monitors: list[str]


def ceph(namespace: str, *arguments: str) -> str:
    client = ["ceph", f"--conf=/var/lib/rook/{namespace}/{namespace}.config", "--connect-timeout=10"]
    return kubectl(f"--namespace={namespace}", "exec", "deployment/rook-ceph-operator", "--", *client, *arguments)


def ask_ceph(namespace: str, *arguments: str) -> Data:
    answer = ceph(namespace, *arguments, "--format=json")
    try:
        return json.loads(answer)
    except ValueError as error:
        raise HostError(f"Its answer to {' '.join(arguments)} is not JSON: {answer[:200]}") from error


def daemons_of(namespace: str, node: str) -> Daemons:
    """Those that Rook ties to the node, and means to run."""
    selector = "--selector=app in (rook-ceph-osd,rook-ceph-mon)"
    listed = kubectl(f"--namespace={namespace}", "get", "deployments", selector, "--output=json")
    daemons = Daemons([], [])
    for deployment in json.loads(listed)["items"]:
        labels, spec = deployment["metadata"]["labels"], deployment["spec"]
        host = spec["template"]["spec"].get("nodeSelector", {}).get("kubernetes.io/hostname")
        if host != node or not spec["replicas"]:
            continue
        if labels["app"] == "rook-ceph-osd":
            daemons.osds.append(labels["ceph-osd-id"])
        else:
            daemons.monitors.append(labels["mon"])
    return daemons


def require_settled(status: Data) -> None:
    """While an OSD is away, such as for maintenance, its placement groups cannot become clean."""
    is_whole = status["osdmap"]["num_up_osds"] == status["osdmap"]["num_osds"]
    needed = {"active", "clean"} if is_whole else {"active"}
    for group in status["pgmap"].get("pgs_by_state", []):
        states = set(group["state_name"].split("+"))
        if not needed <= states or states & UNSETTLED:
            raise HostError(f"{group['count']} placement groups are {group['state_name']}.")


def require_spared(namespace: str, daemons: Daemons, status: Data) -> None:
    """Ceph is not asked for what it could never grant, such as to do without all of its OSDs."""
    if 0 < len(daemons.osds) < status["osdmap"]["num_osds"]:
        ceph(namespace, "osd", "ok-to-stop", *daemons.osds)
    if daemons.monitors and status["monmap"]["num_mons"] >= FEWEST_MONITORS_TO_SPARE_ONE:
        ceph(namespace, "mon", "ok-to-stop", *daemons.monitors)


def require_back(namespace: str, daemons: Daemons, status: Data) -> None:
    up = {str(osd["osd"]) for osd in ask_ceph(namespace, "osd", "dump")["osds"] if osd["up"]}
    down = [f"osd.{osd}" for osd in daemons.osds if osd not in up]
    down += [f"mon.{monitor}" for monitor in daemons.monitors if monitor not in status["quorum_names"]]
    if down:
        raise HostError(f"These are down: {', '.join(down)}.")


def require(namespace: str, node: str, until: str) -> None:
    status = ask_ceph(namespace, "status")
    require_settled(status)
    if until == "spared":
        require_spared(namespace, daemons_of(namespace, node), status)
    elif until == "back":
        require_back(namespace, daemons_of(namespace, node), status)
        # That status may be from before the last OSD came up, when less was asked of it.
        require_settled(ask_ceph(namespace, "status"))


def wait(node: str, namespace: str, until: str, timeout: int) -> Data:
    try:
        wait_for_success(lambda: require(namespace, node, until), timeout)
    except HostError as error:
        problem = f"cannot do without {node}" if until == "spared" else f"has not recovered from the reboot of {node}"
        raise HostError(f'After {timeout} seconds, Ceph {problem}: {error}\nSee "ceph health detail".') from error
    return {"changed": False}


if __name__ == "__main__":
    serve(ARGUMENTS, wait)
