"""Packs a fresh snapshot of etcd and the cluster's keys into one file, in a private folder of the host."""

from __future__ import annotations

import tarfile
from pathlib import Path

from ansible.module_utils import cadastre_api as api
from ansible.module_utils.cadastre_archive import KEYS, SNAPSHOT, lacks_etcdutl
from ansible.module_utils.cadastre_etcd import EtcdError, Tools, empty_folder
from ansible.module_utils.cadastre_module import Data, serve
from ansible.module_utils.cadastre_process import HostError

ARGUMENTS = {"archive": {"type": "path", "required": True}}

# What the API server and etcd must have been started with, for the archive's files to be the ones in use.
EXPECTED_FLAGS = {
    ("kube-apiserver", "encryption-provider-config"): KEYS["kubernetes/cadastre/encryption.json"],
    ("kube-apiserver", "service-account-signing-key-file"): KEYS["kubernetes/pki/sa.key"],
    ("kube-apiserver", "client-ca-file"): KEYS["kubernetes/pki/ca.crt"],
    ("etcd", "trusted-ca-file"): KEYS["kubernetes/pki/etcd/ca.crt"],
}


def require_usual_keys() -> None:
    for (program, flag), path in EXPECTED_FLAGS.items():
        if api.flag(flag, program) != path:
            raise HostError(f"{program} does not run with --{flag}={path}, so a backup could not be restored.")


def pack(archive: str) -> Data:
    require_usual_keys()
    folder = empty_folder(Path(archive).parent)
    tools = Tools.of_this_host(folder)
    try:
        revision = tools.revision()
    except EtcdError as error:
        raise HostError(f"etcd does not answer with a majority, so its data may be out of date.\n{error}") from error
    snapshot = tools.save()
    if file_tool := tools.file_tool():
        # It reads every page, and fails on a database that etcd could not open.
        tools.call(file_tool, "snapshot", "status", str(snapshot))
    configuration = folder / "kubeadm.yaml"
    stored = api.kubectl("get", "configmap/kubeadm-config", "--output=jsonpath={.data.ClusterConfiguration}")
    configuration.write_text(stored)
    with tarfile.open(archive, "w:gz", compresslevel=1, dereference=True) as packed:
        for name, path in {**KEYS, "kubeadm.yaml": configuration, SNAPSHOT: snapshot}.items():
            packed.add(path, name)
    return {
        "changed": False,
        "etcd": {"version": tools.version(), "revision": revision},
        "notices": [] if file_tool else [f"Only the snapshot's checksum was checked. {lacks_etcdutl(tools.image)}"],
    }


if __name__ == "__main__":
    serve(ARGUMENTS, pack)
