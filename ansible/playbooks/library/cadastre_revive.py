"""Replaces a node's certificates that have ended. It needs no API server, and undoes nothing: the former ones are dead.

The stages are apart because etcd on one node cannot be seen to work before a majority has been renewed.
"""

from __future__ import annotations

import contextlib
import fcntl
import time
from pathlib import Path

from ansible.module_utils import cadastre_api as api
from ansible.module_utils.cadastre_files import ROLLOUT_LOCK, write
from ansible.module_utils.cadastre_kubeadm import (
    Kubeadm,
    own_version,
    read_record,
    running_version,
)
from ansible.module_utils.cadastre_module import PRIVATE_JSON, Data, serve
from ansible.module_utils.cadastre_process import (
    HostError,
    connection,
    run,
    unit_log,
    wait_until,
)
from ansible.module_utils.cadastre_services import complaints, service_of

ARGUMENTS = {
    # `sign` runs on a control node, and gives the `kubelet_login` that `renew` installs on the node itself.
    "stage": {"choices": ["sign", "renew", "verify"], "required": True},
    # From filter_plugins/cadastre_certificates.py.
    "changes": PRIVATE_JSON,
    # As for cadastre_rollout.py.
    "node": {"type": "dict", "required": True},
    "settings": PRIVATE_JSON,
    "kubelet_login": PRIVATE_JSON,
    # Whether an API server still answers, which two control nodes that restart at once could end.
    "is_serving": {"type": "bool", "default": False},
}

# How long the next control node waits for this one, which may itself be waiting for the next one's etcd.
TURN_SECONDS = 90


def staged(settings: Data) -> contextlib.AbstractContextManager[Kubeadm]:
    return Kubeadm.staged(settings, read_record(settings), running_version() or own_version())


def control_plane(changes: list[Data]) -> list[Data]:
    return [change for change in changes if change["component"] != "kubelet"]


def sign(node: Data, settings: Data, **_: object) -> Data:
    with staged(settings) as kubeadm:
        return {"changed": False, "kubelet_login": kubeadm.kubelet_login(node["name"])}


def install_kubelet_login(login: str) -> None:
    """The kubelet can renew its certificate later only if the current one is a link."""
    current = Path(api.KUBELET_CERTIFICATE)
    file = current.with_name(time.strftime("kubelet-client-%Y-%m-%d-%H-%M-%S.pem"))
    write({str(file): login})
    link = current.with_name("kubelet-client-updated.pem")
    link.unlink(missing_ok=True)
    link.symlink_to(file)
    link.replace(current)


def renewed_files(changes: list[Data], settings: Data) -> dict[str, dict[str, str]]:
    if not changes:
        return {}
    with staged(settings) as kubeadm:
        return {change["component"]: kubeadm.renewed(change["renew"]) for change in changes}


def renew(changes: list[Data], node: Data, settings: Data, kubelet_login: str | None, is_serving: bool) -> Data:
    renewed = renewed_files(control_plane(changes), settings)
    with open(ROLLOUT_LOCK, "w") as lock, connection.ignored():
        fcntl.flock(lock, fcntl.LOCK_EX)
        for component, files in renewed.items():
            write(service_of(component, node).prepare(files))
        if kubelet_login:
            install_kubelet_login(kubelet_login)
        # This also ends its back-off from the pods that kept failing.
        run("systemctl", "restart", "kubelet")
    if is_serving and renewed:
        with contextlib.suppress(HostError):
            verify(changes, {**node, "timeout": TURN_SECONDS})
    return {"changed": True}


def verify_kubelet(node: Data) -> None:
    began = time.time()
    heartbeats: set[str | None] = set()

    def beats() -> bool:
        heartbeats.add(api.heartbeat(node["name"]))
        return len(heartbeats - {None}) > 1

    if not wait_until(beats, node["timeout"]):
        raise HostError(f"It does not report to the API server.\n{complaints(unit_log('kubelet', began))}")


def verify(changes: list[Data], node: Data, **_: object) -> Data:
    for component in (change["component"] for change in changes):
        try:
            if component == "kubelet":
                verify_kubelet(node)
            else:
                service_of(component, node).verify()
        except HostError as error:
            raise HostError(
                f"{node['name']} has new certificates, but its {component} did not come to work on them:\n{error}\n"
                "A majority of the control nodes must be up and renewed. Then run up again."
            ) from error
    return {"changed": False}


def revive(stage: str, **arguments: object) -> Data:
    return {"sign": sign, "renew": renew, "verify": verify}[stage](**arguments)


if __name__ == "__main__":
    serve(ARGUMENTS, revive)
