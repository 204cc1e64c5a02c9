"""Runs the filters on the files that the real kubeadm writes, for reconfiguration.test.ts.

Each case is a control node that was `installed` with some settings, `edited` since, and is now `declared` with others.
"""

import functools
import json
import sys
import tempfile
from pathlib import Path

import ansible.module_utils

PLAYBOOKS = Path(__file__).parents[2] / "ansible/playbooks"
ansible.module_utils.__path__.append(str(PLAYBOOKS / "module_utils"))
sys.path.append(str(PLAYBOOKS / "filter_plugins"))

from ansible.module_utils.cadastre_kubeadm import CERTIFICATES, Kubeadm, own_version
from ansible.module_utils.cadastre_process import HostError
from ansible.plugins.filter.core import combine
from cadastre_reconfiguration import reconfiguration
from cadastre_settings import comparisons

VERSION = own_version()
RECORD = {"command": "init", "kubelet_defaults": False}
KUBEADM = "kubeadm.k8s.io/v1beta4"
BASE = {
    "init": {
        "apiVersion": KUBEADM,
        "nodeRegistration": {"name": "cp1", "criSocket": "unix:///run/containerd/containerd.sock"},
    },
    "endpoint": {"advertiseAddress": "192.0.2.1"},
    "cluster": {
        "apiVersion": KUBEADM,
        "kind": "ClusterConfiguration",
        "controlPlaneEndpoint": "cadastre-api:6443",
        "encryptionAlgorithm": "ECDSA-P256",
        "networking": {"podSubnet": "10.244.0.0/16", "serviceSubnet": "10.96.0.0/12"},
        "apiServer": {"certSANs": ["localhost"]},
    },
    "kubelet": {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"},
    "proxy": {"apiVersion": "kubeproxy.config.k8s.io/v1alpha1", "kind": "KubeProxyConfiguration"},
}
PLAN = {
    "leader": "cp1",
    "active": ["cp1"],
    "upgrade": [],
    "version": VERSION.removeprefix("v"),
    "marks": {"control": "node-role.kubernetes.io/control-plane"},
    "hosts": {"cp1": {"member": True}},
    "cluster": {"nodes": {"cp1": {"taints": {}}}},
}


def staged(settings):
    return Kubeadm.staged(combine(BASE, json.loads(settings), recursive=True), RECORD, VERSION)


@functools.cache
def render(settings):
    with staged(settings) as kubeadm:
        migrated = kubeadm.call("config", "migrate", option="--old-config")
        return {
            "declared": {key: getattr(kubeadm, key) for key in ("node", "endpoint", "cluster", "kubelet", "proxy")},
            "rendered": kubeadm.kubelet_files() | kubeadm.manifests(),
            "cluster": {
                "version": VERSION,
                "configuration": migrated.split("---\n")[1],
                "proxy": kubeadm.call("init", "phase", "addon", "kube-proxy", "--print-manifest"),
            },
        }


@functools.cache
def certificates(settings):
    with staged(settings) as kubeadm, tempfile.TemporaryDirectory() as pki:
        for phase in ("ca", "etcd-ca", *CERTIFICATES):
            kubeadm.call("init", "phase", "certs", phase, certificatesDir=pki)
        return {phase: Path(pki, f"{name}.crt").read_text() for phase, (name, _) in CERTIFICATES.items()}


def report_of(installed, declared, config_maps):
    return {
        **render(declared),
        "files": render(installed)["rendered"] | certificates(installed),
        "certificates": {phase: phase for phase in CERTIFICATES},
        "cluster": {**render(declared)["cluster"], "stored": config_maps},
    }


def config_map(name, key, text, manager="kubeadm"):
    fields = [{"manager": manager, "fieldsV1": {"f:data": {}}}]
    return {"metadata": {"name": name, "managedFields": fields}, "data": {key: text}}


def installed_config_maps(installed, edits):
    keys = {"kubeadm-config": "ClusterConfiguration", "kubelet-config": "kubelet", "kube-proxy": "config.conf"}
    empty = {name: config_map(name, key, "") for name, key in keys.items()}
    texts = {
        name: each["text"] for name, each in comparisons(report_of(installed, installed, empty))["config_maps"].items()
    }
    return {
        name: config_map(name, key, texts[name].replace(*edits[name]), "kubectl-edit")
        if name in edits
        else config_map(name, key, texts[name])
        for name, key in keys.items()
    }


def decide(case):
    installed, declared = (json.dumps(case.get(key, {})) for key in ("installed", "declared"))
    edits = case.get("edited", {})
    try:
        report = report_of(installed, declared, installed_config_maps(installed, edits))
    except HostError as error:
        report = {"files": {}, "error": str(error)}
    for path, text in report["files"].items():
        report["files"][path] = text.replace(*edits.get(Path(path).name, ("", "")))
    report |= {"record": RECORD, "recorded": True, "upgrading": False, "unfinished": [], **case.get("report", {})}
    shared = {"kubeadm_cluster_configuration": {"cp1": {}, **case.get("others", {})}}
    if proxy := case.get("unused_proxy"):
        shared["kubeadm_proxy_configuration"] = {"cp1": proxy}
        report["cluster"]["proxy"] = ""
    return reconfiguration(
        {"cp1": comparisons(report)}, PLAN | case.get("plan", {}), shared, case.get("limited", False)
    )


print(json.dumps([decide(case) for case in json.load(sys.stdin)]))
