"""Gives one node's services their new files, each seen to work before the next. If one fails, all get the former back.

A change is `{component, files}`, or has certificates to `renew` in place of files. It may also list the `flags` that
are new to a program, and name that program's `image`. In check mode the programs are only asked whether they know
those flags.
"""

from __future__ import annotations

import fcntl
import re
import uuid
from typing import NamedTuple

from ansible.module_utils.cadastre_files import ROLLOUT_LOCK, Backup, Files, read, write
from ansible.module_utils.cadastre_kubeadm import (
    Kubeadm,
    own_version,
    read_record,
    running_version,
)
from ansible.module_utils.cadastre_module import PRIVATE_JSON, Data, serve
from ansible.module_utils.cadastre_process import (
    HostError,
    RunInterruptedError,
    attempt,
    connection,
    wait_until,
)
from ansible.module_utils.cadastre_services import Service, service_of

ARGUMENTS = {
    "changes": PRIVATE_JSON,
    # Its `name`, `address`, the API's `port` and `virtual_address`, the `timeout` of a restart, and whether it is a
    # `member`, with services to watch.
    "node": {"type": "dict", "required": True},
    # The kubeadm role's, to make certificates and pull images with.
    "settings": PRIVATE_JSON,
}

OUTSIDE_CONTROL_PLANE = {"record", "etcd-snapshots", "balancer", "kubelet"}
CTR = ["ctr", "--namespace=k8s.io"]
BAD_FLAG = re.compile(
    r"^.*(?:unknown flag|flag provided but not defined|invalid (?:argument|value|boolean) .*flag).*", re.MULTILINE
)


class Begun(NamedTuple):
    service: Service
    backup: Backup
    former: Files


def check_flags(changes: list[Data], node: Data, **_: object) -> Data:
    """A program that cannot be asked is left to the rollout, which undoes what does not start."""
    for change in (change for change in changes if change.get("flags")):
        program = change["component"]
        sandbox = [*CTR, "run", "--rm", change["image"], f"cadastre-{uuid.uuid4().hex}"] if "image" in change else []
        answer = attempt(*sandbox, program, *change["flags"], "--version")
        if refusal := BAD_FLAG.search(answer.stderr + answer.stdout):
            raise HostError(
                f"{program} of {node['name']} refuses its new flags: {refusal.group()}\nNothing was changed."
            )
    return {"changed": False}


def lacks(image: str) -> bool:
    return image not in attempt(*CTR, "images", "list", "--quiet").stdout.split()


def files_of(change: Data, kubeadm: Kubeadm) -> Files:
    if "certificate" in change:
        return kubeadm.certificate(change["certificate"])
    return kubeadm.renewed(change["renew"]) if "renew" in change else change["files"]


def with_materials(changes: list[Data], settings: Data) -> list[Data]:
    """Makes the certificates and pulls the images, while every service still runs."""
    with Kubeadm.staged(settings, read_record(settings), running_version() or own_version()) as kubeadm:
        for image in (change["image"] for change in changes if "image" in change):
            try:
                if lacks(image):
                    kubeadm.call("config", "images", "pull")
            except HostError:
                if lacks(image):
                    raise
        return [{**change, "files": files_of(change, kubeadm)} for change in changes]


def take_snapshot() -> None:
    """etcd's pod may still be starting, after a run that was interrupted."""
    if not wait_until(lambda: attempt("systemctl", "start", "cadastre-etcd-snapshot.service").status == 0, 120):
        raise HostError("No snapshot of etcd could be taken first. See journalctl --unit=cadastre-etcd-snapshot.")


def restore(begun: Begun) -> None:
    with connection.ignored():
        write(begun.former)
        begun.service.load()


def apply(change: Data, node: Data, history: list[Begun]) -> None:
    service = service_of(change["component"], node)
    backup = Backup(change["component"])
    with service.out_of_service():
        files = service.prepare(change["files"])
        begun = Begun(service, backup, backup.take(files))
        history.append(begun)
        try:
            with connection.ignored():
                write(files)
                service.load()
            if node["member"]:
                service.verify()
        except RunInterruptedError:
            # Nobody would undo a bad setting. The backup stays, so that the next run sees this change through.
            restore(begun)
            raise
    backup.discard()


def undo(history: list[Begun], node: Data) -> str:
    try:
        for begun in reversed(history):
            begun.backup.take(begun.former)
            restore(begun)
            if node["member"]:
                begun.service.verify_restored()
            begun.backup.discard()
    except HostError as error:
        return f"{node['name']} has its former settings back, but fails on them too: {error}"
    return f"{node['name']} runs on its former settings again." if history else f"{node['name']} was not changed."


def is_due(change: Data) -> bool:
    differs = any(read(path) != text for path, text in change["files"].items())
    return differs or change.get("due", False) or Backup(change["component"]).exists()


def roll_out(changes: list[Data], node: Data, settings: Data | None) -> Data:
    with open(ROLLOUT_LOCK, "w") as lock:
        # An interrupted run may still be putting its files back.
        fcntl.flock(lock, fcntl.LOCK_EX)
        changes = list(filter(is_due, with_materials(changes, settings) if settings else changes))
        if node["member"] and any(change["component"] not in OUTSIDE_CONTROL_PLANE for change in changes):
            take_snapshot()
        history: list[Begun] = []
        for change in changes:
            try:
                apply(change, node, history)
            except (HostError, OSError) as error:
                failure = f"The change to {change['component']} failed on {node['name']}:\n{error}"
                remedy = "Remove the cause" if "renew" in change else "Correct the setting"
                raise HostError(f"{failure}\n{undo(history, node)} {remedy}, and run up again.") from error
    return {"changed": bool(changes)}


if __name__ == "__main__":
    serve(ARGUMENTS, roll_out, check=check_flags)
