"""Runs `kubeadm init`, `join` or `upgrade` with this node's settings. They are not kept: they may hold a token."""

from __future__ import annotations

import base64
import json
import os

from ansible.module_utils.cadastre_files import read, write
from ansible.module_utils.cadastre_kubeadm import (
    FOLDER,
    RECORD,
    UNFINISHED,
    Kubeadm,
    own_version,
    read_record,
)
from ansible.module_utils.cadastre_module import PRIVATE_JSON, Data, serve
from ansible.module_utils.cadastre_process import run
from ansible.module_utils.cadastre_services import take_first_snapshot

ARGUMENTS = {
    "command": {"choices": ["init", "join", "upgrade apply", "upgrade node"], "required": True},
    "settings": PRIVATE_JSON,
}

ENCRYPTION = f"{FOLDER}/encryption.json"


def new_encryption() -> str:
    """The key that encrypts Secrets in etcd. It is made on the first control node, and only copied to the others."""
    key = {"name": "key1", "secret": base64.b64encode(os.urandom(32)).decode()}
    resources = [{"resources": ["secrets"], "providers": [{"secretbox": {"keys": [key]}}]}]
    return json.dumps(
        {"apiVersion": "apiserver.config.k8s.io/v1", "kind": "EncryptionConfiguration", "resources": resources}
    )


def install(command: str, settings: Data) -> None:
    record = {"command": command, "kubelet_defaults": True}
    with Kubeadm.staged(settings, record, settings["cluster"].get("kubernetesVersion") or own_version()) as kubeadm:
        node = {**kubeadm.node, "patches": {"directory": str(kubeadm.patches)}}
        if command == "init":
            kubeadm.call("config", "validate")
            write({ENCRYPTION: read(ENCRYPTION) or new_encryption()})
            path = kubeadm.write_documents(node, kubeadm.cluster, kubeadm.kubelet, kubeadm.proxy)
        else:
            kubeadm.patch_kubelet()
            path = kubeadm.write_documents(node)
        run("systemctl", "enable", "--quiet", "kubelet")
        # If kubeadm is cut short, the next run finds the note and starts the host over.
        write({UNFINISHED: f"{command}\n", RECORD: json.dumps(record)})
        run("kubeadm", command, f"--config={path}", *(["--skip-token-print"] if command == "init" else []))
        write({UNFINISHED: None})
    if command == "init" or "controlPlane" in node:
        take_first_snapshot()


def upgrade(command: str, settings: Data) -> None:
    version = own_version()
    with Kubeadm.staged(settings, read_record(settings), version) as kubeadm:
        kubeadm.patch_kubelet()
        target = ["--yes", version] if command == "upgrade apply" else []
        run("kubeadm", *command.split(), *target, f"--patches={kubeadm.patches}")


def operate(command: str, settings: Data) -> Data:
    (install if command in ("init", "join") else upgrade)(command, settings)
    return {"changed": True}


if __name__ == "__main__":
    serve(ARGUMENTS, operate)
