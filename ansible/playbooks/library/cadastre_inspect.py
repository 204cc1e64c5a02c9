"""Reports a member's files beside those that kubeadm would write for the declared settings. It changes nothing.

filter_plugins/cadastre_settings.py reads the report.
"""

from __future__ import annotations

import json
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from ansible.module_utils import cadastre_api as api
from ansible.module_utils.cadastre_files import read, unfinished_changes
from ansible.module_utils.cadastre_kubeadm import (
    CERTIFICATES,
    FOLDER,
    RECORD,
    UNFINISHED,
    Kubeadm,
    own_version,
    read_record,
    running_version,
)
from ansible.module_utils.cadastre_module import PRIVATE_JSON, Data, serve
from ansible.module_utils.cadastre_process import HostError, attempt, wait_until
from ansible.module_utils.cadastre_services import KEEPALIVED, KUBE_VIP, SNAPSHOT_TIMER

ARGUMENTS = {
    "settings": PRIVATE_JSON,
    "control": {"type": "bool", "required": True},
    # Whether to report on the cluster's own ConfigMaps too.
    "leader": {"type": "bool", "required": True},
}

# What the apiserver, etcd and balancer roles write.
ROLE_FILES = [
    *(f"{FOLDER}/{name}.json" for name in ("audit-policy", "admission", "kube-apiserver")),
    *(f"/etc/systemd/system/cadastre-etcd-snapshot.{kind}" for kind in ("service", "timer")),
    "/etc/cadastre/etcd-snapshot.py",
    KEEPALIVED,
    KUBE_VIP,
]
CONFIG_MAPS = ["kubeadm-config", "kubelet-config", "kube-proxy"]


def stopped_units() -> list[str]:
    units = [SNAPSHOT_TIMER, "keepalived.service"]
    shown = attempt("systemctl", "show", "--property=ActiveState,UnitFileState", *units).stdout.split("\n\n")
    running = {"ActiveState=active", "UnitFileState=enabled"}
    return [unit for unit, state in zip(units, shown) if set(state.split()) != running]


def is_upgrading(version: str) -> bool:
    """Half-way through an upgrade, kubeadm would write the files of another version than the one that runs."""
    minors = {tuple(each.split(".")[:2]) for each in (version, running_version() or version)}
    return (read(UNFINISHED) or "").strip() == "upgrade" or len(minors) > 1


def stored_config_maps() -> Data:
    """The API server may be restarting, after an upgrade or a run that was interrupted."""
    query = ["configmaps", *CONFIG_MAPS, "--ignore-not-found", "--show-managed-fields"]
    listing = api.get(*query)
    if listing is None:
        wait_until(lambda: api.get(*query), 120)
        listing = json.loads(api.kubectl("get", *query, "--output=json"))
    return {item["metadata"]["name"]: item for item in listing["items"]}


def inspect_cluster(kubeadm: Kubeadm) -> Data:
    stored = stored_config_maps()
    configuration = stored["kubeadm-config"]["data"]["ClusterConfiguration"]
    version = re.findall(r"^kubernetesVersion: (\S+)", configuration, re.MULTILINE)[0]
    migrated = kubeadm.call("config", "migrate", option="--old-config", kubernetesVersion=version)
    has_proxy = "kube-proxy" in stored
    return {
        "stored": stored,
        "version": version,
        "configuration": next(text for text in migrated.split("---\n") if "\nkind: ClusterConfiguration\n" in text),
        "proxy": kubeadm.call("init", "phase", "addon", "kube-proxy", "--print-manifest") if has_proxy else "",
    }


def inspect(settings: Data, control: bool, leader: bool) -> Data:
    record = read_record(settings)
    version = own_version()
    report = {
        "record": record,
        "recorded": Path(RECORD).exists(),
        "upgrading": is_upgrading(version),
        "unfinished": unfinished_changes(),
        "stopped": stopped_units() if control else [],
        "files": {path: read(path) for path in ROLE_FILES if control},
    }
    staged = partial(Kubeadm.staged, settings, record, running_version() or version)
    try:
        with staged() as kubeadm, staged() as for_cluster, ThreadPoolExecutor() as pool:
            of_cluster = pool.submit(inspect_cluster, for_cluster) if leader else None
            rendered = kubeadm.kubelet_files() | (kubeadm.manifests() if control else {})
            certificates = {phase: f"{kubeadm.pki}/{name}.crt" for phase, (name, _) in CERTIFICATES.items() if control}
            report["files"] |= {path: read(path) for path in [*rendered, *certificates.values()]}
            cluster = of_cluster and of_cluster.result()
    except HostError as error:
        return {**report, "error": str(error)}
    declared = {"node": kubeadm.node, "endpoint": kubeadm.endpoint, "cluster": kubeadm.cluster}
    declared |= {"kubelet": kubeadm.kubelet, "proxy": kubeadm.proxy}
    return {**report, "declared": declared, "rendered": rendered, "certificates": certificates, "cluster": cluster}


if __name__ == "__main__":
    serve(ARGUMENTS, inspect, check=inspect)
