"""Decides what a restore does to each host, and why a backup or a restore is refused. It changes nothing.

`archive` is the variable `cadastre_restore`, which core/converge/restore/restore.ts sets.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

Data = dict[str, Any]

# A plain `down` would also delete the machines that Cadastre made, and their volumes with them.
AFRESH = 'Reinstall it, or reset every host with "down --from bootstrap", and restore again.'


def minor(version: str) -> int:
    return int(version.split(".")[1])


def is_control(host: Data) -> bool:
    return "control" in host["roles"]


def was_cut_short(host: Data) -> bool:
    """Whether kubeadm was stopped while it made this control node, which then holds nothing worth keeping."""
    return is_control(host) and host.get("unfinished") in ("init", "join")


def survivors(plan: Data) -> list[Data]:
    return [host for host in plan["hosts"].values() if host.get("member") and not was_cut_short(host)]


def backup_problems(plan: Data) -> list[str]:
    """Half-way through either, no one version or state of the cluster could be recorded."""
    remedies = {
        "upgrade": "An upgrade of {} has not ended. Run up first.",
        "restore": "A restore of {} has not ended. Finish it first.",
    }
    return [
        remedies[host["unfinished"]].format(name)
        for name, host in plan["hosts"].items()
        if is_control(host) and host.get("unfinished") in remedies
    ]


def membership_problems(plan: Data) -> Iterator[str]:
    """A member of etcd that the restore passed over would go on serving the old data."""
    for name, host in plan["hosts"].items():
        if is_control(host) and host["maintenance"] and not host["retire"]:
            yield f"{name} is in maintenance, and a restore takes every control node. Take it out, or retire it."
        elif host.get("member") and host["holds_etcd"] and (host["retire"] or not is_control(host)):
            yield f"{name} holds etcd, and is not to be a control node. Power it off, or declare it as one."


def survivor_problems(plan: Data, archive: Data) -> Iterator[str]:
    version = archive["version"]
    for host in (host for host in survivors(plan) if not host["retire"]):
        name, running = host["name"], host["kubelet_version"] or version
        if host["authority"] != archive["authority"]:
            yield f"{name} trusts another certificate authority than the archive's, as another install does. {AFRESH}"
        elif minor(running) > minor(version) or (is_control(host) and minor(running) < minor(version)):
            yield f"{name} runs Kubernetes {running}, and the archive is of {version}. {AFRESH}"
        elif is_control(host) and host["unfinished"] == "upgrade":
            yield f"An upgrade of {name} has begun and not ended. {AFRESH}"
        elif is_control(host) and name in plan["renewals"]["ended"]:
            yield (
                f"Certificates of {name} have ended, so it could not serve the restored data. Run up first: it renews "
                "them even if it then fails, and that alone may bring the cluster back."
            )


def air_gap_problems(plan: Data, cadastre: Data, version: str) -> Iterator[str]:
    """The program may be for another processor, so it is searched for the version and not asked."""
    folder = cadastre["topology"]["kubernetes"].get("air_gap", {}).get("binaries")
    if not folder or all(plan["hosts"][name].get("member") for name in plan["peers"]):
        return
    kubeadm = Path(cadastre["root"], folder, "kubeadm")
    if kubeadm.is_file() and f"v{version}".encode() not in kubeadm.read_bytes():
        yield (
            f"The kubeadm in {folder} is not {version}, as the archive is. "
            "Put that version in kubernetes.air_gap.binaries."
        )


def restore_problems(plan: Data, cadastre: Data, archive: Data) -> list[str]:
    return [
        *membership_problems(plan),
        *survivor_problems(plan, archive),
        *air_gap_problems(plan, cadastre, archive["version"]),
    ]


def restore_plan(plan: Data, archive: Data) -> Data:
    """The install's plan, as its roles need it to prepare a control node that neither founds nor joins."""
    controls = plan["controls"]
    start_over = [name for name in controls if was_cut_short(plan["hosts"][name])]
    hosts = plan["hosts"] | {name: plan["hosts"][name] | {"member": False, "start_over": True} for name in start_over}
    return {
        **plan,
        "hosts": hosts,
        "cluster": None,
        "version": archive["version"],
        "endpoint": {**plan["endpoint"], "address": plan["endpoint"]["final_address"]},
        "leader": controls[0],
        "init": False,
        "upgrade": [],
        "join_control": [],
        "start_over": start_over,
        # The members of the new etcd cluster, and those of them that have no Kubernetes yet.
        "restored": controls,
        "reinstalled": [name for name in controls if not hosts[name]["member"]],
        # Every node whose kubelet is to report. A reinstalled worker joins later, as it does in any `up`.
        "returning": [name for name in plan["active"] if name in controls or hosts[name].get("member")],
    }


def restore_actions(plan: Data) -> list[Data]:
    details = dict.fromkeys(plan["restored"], "its etcd data is replaced")
    details |= dict.fromkeys(plan["reinstalled"], "rebuilt from the archive")
    return [{"action": "restore", "node": name, "detail": detail} for name, detail in details.items()]


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {
            "cadastre_backup_problems": backup_problems,
            "cadastre_restore_problems": restore_problems,
            "cadastre_restore_plan": restore_plan,
            "cadastre_restore_actions": restore_actions,
        }
