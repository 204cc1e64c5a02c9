"""The part of the preflight that asks whether Ceph can start on the hosts. Pure: it reads and changes nothing."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any

Data = dict[str, Any]
Problems = Iterator[str]

# What kubeadm's API server, controller manager, scheduler and etcd request together.
CONTROL_PLANE = {"millicpus": 650, "memory_mib": 100}
# What the kubeadm role reserves, unless the site reserves anything itself.
RESERVATION = {"kubeReserved": {"cpu": "100m", "memory": "256Mi"}, "systemReserved": {"memory": "256Mi"}}
EVICTION = {"memory.available": "100Mi"}
UNITS = {"": 1, "m": 1e-3, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "Ti": 2**40}
REMEDY = "or lower cephClusterSpec.resources in layer_values.{release}."


def leftover_problems(host: Data) -> Problems:
    """Rook passes over a disk that is not blank, and its monitors never start on another Ceph's keys."""
    name = host["name"]
    if host["ceph_monitor"]:
        yield (
            f"{name} holds {host['ceph_monitor']} of an earlier Ceph, on which a new one cannot start. "
            "Move /var/lib/rook aside, and wipe the disks that it used, the metadata disk too."
        )
    for path, disk in host["disks"].items() if "storage" in host["roles"] else []:
        if not disk["present"]:
            yield f"{name} has no disk {path}. Correct its disks."
        elif disk["signature"]:
            yield (
                f"{path} of {name} is not blank ({disk['signature']}), so Ceph would not take it. "
                "Correct its disks, or wipe it if its data may go."
            )


def quantity(text: object) -> float:
    """Of a Kubernetes quantity. One that is malformed counts for nothing, and is the kubelet's to refuse."""
    found = re.fullmatch(r"(\d*\.?\d+)([A-Za-z]*)", str(text))
    return float(found[1]) * UNITS.get(found[2], 0) if found else 0


def eviction_bytes(host: Data, kubelet: Data) -> float:
    """A site's own thresholds take the place of all of the kubelet's, unless it has them merged."""
    declared = kubelet.get("evictionHard")
    defaults = EVICTION if declared is None or kubelet.get("mergeDefaultEvictionSettings") else {}
    threshold = str({**defaults, **(declared or {})}.get("memory.available", 0))
    if not threshold.endswith("%"):
        return quantity(threshold)
    # 100% turns a threshold off.
    return quantity(threshold[:-1]) % 100 / 100 * host["memory_mib"] * UNITS["Mi"]


def count_cpus(cpu_set: str) -> int:
    """Of a list such as `0,2-3`."""
    return sum(int(last or first) - int(first) + 1 for first, last in re.findall(r"(\d+)(?:-(\d+))?", cpu_set))


def allocatable(host: Data, kubelet: Data) -> Data:
    """What the scheduler may hand out, given the site's settings of the kubelet."""
    settings = kubelet if any("reserved" in key.lower() for key in kubelet) else RESERVATION
    reserved = [settings.get(key) or {} for key in RESERVATION]
    cpus = count_cpus(str(kubelet.get("reservedSystemCPUs", ""))) or sum(quantity(each.get("cpu")) for each in reserved)
    memory = sum(quantity(each.get("memory")) for each in reserved) + eviction_bytes(host, kubelet)
    return {"millicpus": round((host["cpus"] - cpus) * 1000), "memory_mib": host["memory_mib"] - memory / UNITS["Mi"]}


def load_of(host: Data, requests: Data, *daemons: str) -> Data:
    """What is requested of a host by the pods that can run nowhere else, and by one pod of each of `daemons`."""
    pods = [requests[daemon]["each"] for daemon in daemons]
    pods += [CONTROL_PLANE] if "control" in host["roles"] else []
    pods += [requests["osds"][host["name"]]] if host["name"] in requests["osds"] else []
    return {key: sum(pod[key] for pod in pods) for key in CONTROL_PLANE}


def has_room(host: Data, requests: Data, *daemons: str) -> bool:
    return all(amount <= host["allocatable"][key] for key, amount in load_of(host, requests, *daemons).items())


def describe(amount: Data) -> str:
    return f"{amount['millicpus'] / 1000:g} CPU and {amount['memory_mib']:.0f} MiB"


def osd_problems(host: Data, requests: Data) -> Problems:
    if host["name"] in requests["osds"] and not has_room(host, requests):
        askers = "its OSDs and control plane" if "control" in host["roles"] else "its OSDs"
        yield (
            f"{host['name']} has {describe(host['allocatable'])} for pods, "
            f"and {askers} request {describe(load_of(host, requests))}. "
            f"Give it more, declare fewer disks, {REMEDY.format_map(requests)}"
        )


def is_tainted(host: Data) -> bool:
    return "control" in host["roles"] and "worker" not in host["roles"]


def daemon_problems(hosts: list[Data], requests: Data) -> Problems:
    """Each monitor needs a host of its own, and so does each manager. A monitor and a manager may share one."""
    allowed = [host for host in hosts if requests["on_control"] or not is_tainted(host)]
    monitor, manager, both = (
        {host["name"] for host in allowed if has_room(host, requests, *daemons)}
        for daemons in (["mon"], ["mgr"], ["mon", "mgr"])
    )
    monitors, managers = requests["mon"]["hosts"], requests["mgr"]["hosts"]
    if len(monitor) < monitors or len(manager) < managers or len(monitor | manager) + len(both) < monitors + managers:
        yield (
            f"Beside the OSDs, Ceph needs {describe(requests['mon']['each'])} for a monitor on {monitors} of the "
            f"hosts, and {describe(requests['mgr']['each'])} for a manager on {managers}. The hosts lack that room. "
            f"Give them more, add a worker, {REMEDY.format_map(requests)}"
        )


def ceph_problems(plan: Data, requests: Data | None, kubelet: Data) -> Problems:
    """Of a Ceph that runs, only the hosts that arrive are judged."""
    is_new = plan["cluster"]["lacks_ceph"] if plan["cluster"] else plan["init"]
    names = [name for name in plan["peers"] if name in plan["active"]] if is_new else plan["arriving"]
    hosts = [{**plan["hosts"][name], "allocatable": allocatable(plan["hosts"][name], kubelet)} for name in names]
    for host in hosts if is_new else []:
        yield from leftover_problems(host)
    if not requests:
        return
    too_small = [problem for host in hosts for problem in osd_problems(host, requests)]
    yield from too_small
    # A host that did not answer may have the room.
    if is_new and not too_small and names == plan["active"]:
        yield from daemon_problems(hosts, requests)


def problems(plan: Data, cadastre: Data, purpose: str, kubelet: Data) -> list[str]:
    if purpose != "bootstrap" or not cadastre["installs_ceph"]:
        return []
    return list(ceph_problems(plan, cadastre["internal"]["preflight"]["ceph_requests"], kubelet))


class FilterModule:
    def filters(self) -> dict[str, Callable[..., list[str]]]:
        return {"cadastre_ceph_problems": problems}
