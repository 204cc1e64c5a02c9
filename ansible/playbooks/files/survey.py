"""Runs on a host, changes nothing, and prints as JSON all that the playbooks decide from.

One round trip in place of fact gathering. Its argument is JSON: `port`, `names` to resolve, `disks` to look at,
`files` to look for, the `marker_path`, the `rook_namespace` if Ceph is declared, the `route_protocol` of the routes to
pods, the `virtual_address` that this host may come to hold, and when it was `asked`, by the control machine's clock.
"""

from __future__ import annotations

import base64
import contextlib
import glob
import hashlib
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

Facts = dict[str, Any]

PROGRAMS = ["apt-get", "auditd", "conntrack", "containerd", "curl", "iptables", "keepalived", "runc"]
PROGRAMS += ["lvm", "unattended-upgrade"]
# Where each kernel feature shows, whether it is built in or loaded as a module.
FEATURES = {"br_netfilter": "/proc/sys/net/bridge", "ip_vs": "/proc/net/ip_vs"}
TRACES_OF_KUBERNETES = [
    "/etc/kubernetes/kubelet.conf",
    "/etc/kubernetes/admin.conf",
    "/etc/kubernetes/manifests/*.yaml",
    "/var/lib/kubelet/kubeconfig",
    "/var/lib/etcd/member",
]
OTHER_DISTRIBUTIONS = ["/var/lib/rancher/k3s", "/var/lib/rancher/rke2", "/var/lib/k0s", "/var/snap/microk8s"]
# Without it, swap that is off now may be back after a reboot.
SWAP_MASK = "/etc/systemd/system/swap.target"
# These turn swap on by themselves, past that target.
SWAP_SERVICES = ["zramswap.service", "zram-config.service", "dphys-swapfile.service"]
API_LINE = r"^(.*# cadastre: the Kubernetes API.*)"
# roles/host_files notes here what is written and not yet loaded.
UNLOADED = "/var/lib/cadastre/unloaded"
CAP_SYS_RESOURCE = 24
# What a rollout keeps of a node's configuration until the node is healthy on the new one.
FORMER_FILES = "/etc/cadastre/rollout/*.tar"
RESTART_SECONDS = 90
API_MANIFEST = "/etc/kubernetes/manifests/kube-apiserver.yaml"
CERTIFICATE_FILES = [
    "/etc/kubernetes/*.conf",
    "/etc/kubernetes/pki/*.crt",
    "/etc/kubernetes/pki/etcd/*.crt",
    "/var/lib/kubelet/pki/kubelet-client-current.pem",
]
# Only whether they are there is reported.
AUTHORITY_KEYS = ["/etc/kubernetes/pki/*ca.key", "/etc/kubernetes/pki/etcd/ca.key"]
# The listener of roles/port_trial ends when this is connected to.
PORT_TRIAL_SOCKET = "\0cadastre-port-trial"


def read(path: str) -> str:
    try:
        return Path(path).read_text(errors="replace")
    except FileNotFoundError:
        return ""


def run(*command: str) -> str | None:
    """What a command printed, or None if it failed."""
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout
    except (OSError, subprocess.SubprocessError):
        return None


def match(pattern: str, text: str | None) -> str | None:
    found = re.search(pattern, text or "", re.MULTILINE)
    return found.group(1) if found else None


def all_present(patterns: list[str]) -> list[str]:
    return [path for pattern in patterns for path in sorted(glob.glob(pattern))]


def first_present(patterns: list[str]) -> str | None:
    return next(iter(all_present(patterns)), None)


def resolve(name: str) -> str | None:
    try:
        return socket.gethostbyname(name)
    except (OSError, UnicodeError):
        return None


def machine(files: list[str]) -> Facts:
    container = run("systemd-detect-virt", "--container") is not None
    active = [feature for feature, path in FEATURES.items() if os.path.exists(path)]
    capabilities = int(match(r"^CapEff:\s+(\w+)", read("/proc/self/status")) or "0", 16)
    return {
        "systemd": os.path.isdir("/run/systemd/system"),
        "container": container,
        "kernel": os.uname().release,
        "cpus": os.cpu_count(),
        "memory_mib": int(match(r"^MemTotal:\s+(\d+)", read("/proc/meminfo")) or 0) // 1024,
        "swap": not container and (len(read("/proc/swaps").splitlines()) > 1 or not os.path.islink(SWAP_MASK)),
        "swap_services": [link for name in SWAP_SERVICES for link in glob.glob(f"/etc/systemd/system/*.wants/{name}")],
        "stacks_apparmor": read("/proc/sys/kernel/apparmor_restrict_unprivileged_unconfined").strip() == "1",
        "cgroup_v2": os.path.exists("/sys/fs/cgroup/cgroup.controllers"),
        "may_lower_oom_score": bool(capabilities >> CAP_SYS_RESOURCE & 1),
        "features": active + re.findall(r"\t(overlay)$", read("/proc/filesystems"), re.MULTILINE),
        "modules": [name for name in ["overlay", *FEATURES] if run("modprobe", "--dry-run", name) is not None],
        "programs": [name for name in PROGRAMS if shutil.which(name)] + list(filter(os.path.exists, files)),
    }


def end_port_trial() -> None:
    """A run that was interrupted leaves its listener for a while, on ports that would then seem to be in use."""
    with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as listener:
        listener.settimeout(5)
        listener.connect(PORT_TRIAL_SOCKET)
        listener.makefile().read()


def network(names: list[str], route_protocol: int) -> Facts:
    links = json.loads(run("ip", "-json", "-4", "address", "show", "scope", "global") or "[]")
    routes = json.loads(run("ip", "-json", "-4", "route", "show", "default") or "[]")
    pod_routes = json.loads(run("ip", "-json", "-4", "route", "show", "proto", str(route_protocol)) or "[]")
    hosts_files = ["/etc/hosts", *glob.glob("/etc/cloud/templates/hosts.debian.tmpl")]
    listening = re.findall(r":(\w{4}) \w+:0000 0A ", read("/proc/net/tcp") + read("/proc/net/tcp6"))
    return {
        "ports": sorted({int(port, 16) for port in listening}),
        "addresses": [
            {"address": entry["local"], "prefix": entry["prefixlen"], "interface": link["ifname"]}
            for link in links
            for entry in link.get("addr_info", [])
            if "local" in entry
        ],
        "interfaces": [name for _, name in socket.if_nameindex()],
        "default_interface": next((route.get("dev") for route in routes), None),
        "pod_routes": [route["dst"] for route in pod_routes],
        "api_lines": {path: match(API_LINE, read(path)) for path in hosts_files},
        "resolved": {name: resolve(name) for name in names},
    }


def neighbour_at(address: str, port: int) -> str | None:
    """The hardware address of what answers there. ARP alone shows nothing, since some networks answer it for all."""
    try:
        socket.create_connection((address, port), timeout=1).close()
    except ConnectionRefusedError:
        pass
    except OSError:
        return None
    return match(r"lladdr (\S+)", run("ip", "neighbour", "show", "to", address))


def sandbox_tag() -> str | None:
    """Of the pause image that this host's kubeadm expects."""
    version = run("kubeadm", "version", "--output=short")
    images = version and run("kubeadm", "config", "images", "list", f"--kubernetes-version={version.strip()}")
    return match(r"/pause:(\S+)", images)


def software() -> Facts:
    release = read("/etc/os-release")
    return {
        "distribution": match(r'^ID="?([\w.-]+)', release),
        "codename": match(r'^VERSION_CODENAME="?([\w.-]+)', release),
        "apt_proxy": os.path.exists("/etc/apt/apt.conf.d/95cadastre-proxy"),
        "apt_source": "signed-by=/usr/share/keyrings/kubernetes.asc" in read("/etc/apt/sources.list.d/kubernetes.list"),
        "containerd_path": shutil.which("containerd"),
        "containerd_version": match(r"(\d+\.\d+\.\d+)", run("containerd", "--version")),
        "kubelet_path": shutil.which("kubelet"),
        "sandbox_tag": sandbox_tag(),
        "stopped": [name for name in ("containerd", "kubelet") if run("systemctl", "is-active", name) is None],
        "unloaded": [os.path.basename(path) for path in glob.glob(f"{UNLOADED}/*")],
    }


def installation(marker_path: str) -> Facts:
    authority = read("/etc/kubernetes/pki/ca.crt").strip()
    return {
        "marker": read(marker_path) or None,
        "unfinished": read("/etc/cadastre/unfinished").strip() or None,
        "rollout": first_present([FORMER_FILES]),
        "trace": first_present(TRACES_OF_KUBERNETES),
        "other_distribution": first_present(OTHER_DISTRIBUTIONS),
        "joined": os.path.exists("/etc/kubernetes/kubelet.conf"),
        "holds_etcd": os.path.exists("/var/lib/etcd/member"),
        "authority": hashlib.sha256(authority.encode()).hexdigest() if authority else None,
        "kubelet_version": match(r"v(\d+\.\d+\.\d+)", run("kubelet", "--version")),
        "node_ip": match(r"--node-ip=([\d.]+)", read("/var/lib/kubelet/kubeadm-flags.env")),
        "certificates": {path: certificate_in(path) for path in all_present(CERTIFICATE_FILES)},
        "keys": all_present(AUTHORITY_KEYS),
        "policy": match(r"cadastre/policy: (\S+)", read(API_MANIFEST)),
        "keepalived": "Cadastre" in read("/etc/keepalived/keepalived.conf"),
        "kube_vip": os.path.exists("/etc/kubernetes/manifests/kube-vip.yaml"),
        "ceph_monitor": first_present(["/var/lib/rook/mon-*"]),
        "images": [os.path.basename(path) for path in glob.glob("/var/lib/containerd/cadastre-imported/*")],
    }


def certificate_in(path: str) -> str | None:
    """Never the key that a kubeconfig, or the kubelet's file, holds beside it."""
    text = read(path)
    with contextlib.suppress(ValueError):
        text = base64.b64decode(match(r"client-certificate-data: (\S+)", text) or "").decode() or text
    return match(r"(-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----)", text)


def describe_node(node: Facts) -> Facts:
    # A node states its own addresses, and they end up in commands: only a well-formed one is believed.
    stated = [entry["address"] for entry in node["status"].get("addresses", []) if entry["type"] == "InternalIP"]
    conditions = node["status"].get("conditions", [])
    annotations = node["metadata"].get("annotations", {})
    return {
        "address": next((address for address in stated if re.fullmatch(r"[0-9.]+", address)), None),
        "version": match(r"^v(\d+\.\d+\.\d+)", node["status"].get("nodeInfo", {}).get("kubeletVersion")),
        "pod_range": node["spec"].get("podCIDR"),
        "ready": any(each["type"] == "Ready" and each["status"] == "True" for each in conditions),
        "cordoned": bool(node["spec"].get("unschedulable")),
        "labels": node["metadata"].get("labels", {}),
        "taints": {f"{each['key']}:{each['effect']}": each.get("value", "") for each in node["spec"].get("taints", [])},
        "annotations": {key: value for key, value in annotations.items() if key.startswith("cadastre/")},
    }


def cilium_version(items: list[Facts]) -> str | None:
    """The tag of its agent's image: None with no agent, and `unknown` if the image has no version."""
    for item in items:
        if item["kind"] == "DaemonSet" and item["metadata"]["name"] == "cilium":
            image = item["spec"]["template"]["spec"]["containers"][0]["image"]
            return match(r":v?(\d+\.\d+\.\d+)", image) or "unknown"
    return None


def kubectl(port: int) -> list[str]:
    server = f"--server=https://127.0.0.1:{match(r'--secure-port=([0-9]+)', read(API_MANIFEST)) or port}"
    return ["kubectl", "--kubeconfig=/etc/kubernetes/admin.conf", server, "--tls-server-name=kubernetes"]


def api_refusal(port: int) -> str | None:
    """What kubectl says, if this host's API server answers and yet the administrator is not let in."""
    ask = [*kubectl(port), "--request-timeout=5s", "get", "--raw=/api/v1/nodes?limit=1"]
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        said = subprocess.run(ask, capture_output=True, text=True, check=False, timeout=60).stderr
        return match(r"(You must be logged in.*|\(Forbidden\).*|x509: .*)", said)
    return None


def cluster(port: int, rook_namespace: str | None) -> Facts | None:
    """The cluster as this host's own API server shows it, or None if that does not answer."""
    manifest = read(API_MANIFEST)
    get = [*kubectl(port), "--request-timeout=20s", "--output=json", "get"]
    listed = [*get, "--namespace=kube-system", "nodes,configmaps,daemonsets"]
    listing = run(*listed) if manifest else None
    # An interrupted rollout may have left the API server restarting.
    deadline = time.monotonic() + RESTART_SECONDS
    while manifest and listing is None and first_present([FORMER_FILES]) and time.monotonic() < deadline:
        time.sleep(2)
        listing = run(*listed)
    if listing is None:
        return None
    items = json.loads(listing)["items"]
    maps = {item["metadata"]["name"]: item.get("data", {}) for item in items if item["kind"] == "ConfigMap"}
    # Rook lists its monitors here before it starts the first. A query that failed shows no absence.
    monitors = [f"--namespace={rook_namespace}", "--ignore-not-found", "configmap/rook-ceph-mon-endpoints"]
    return {
        "lacks_ceph": rook_namespace is not None and run(*get, *monitors) == "",
        "cilium": cilium_version(items),
        "marker": maps.get("cadastre"),
        "configuration": maps.get("kubeadm-config", {}).get("ClusterConfiguration", ""),
        # CoreDNS is the last thing that `kubeadm init` must install.
        "initialised": "coredns" in maps,
        "nodes": {item["metadata"]["name"]: describe_node(item) for item in items if item["kind"] == "Node"},
    }


def disk(path: str) -> Facts:
    mounts = run("lsblk", "--noheadings", "--output=MOUNTPOINT", path)
    signature = match(r"^(?:PT)?TYPE=(.+)", run("blkid", "--probe", "--output=export", path))
    return {"present": mounts is not None, "mounts": (mounts or "").split(), "signature": signature}


def main() -> None:
    began = time.time()
    asked = json.loads(sys.argv[1])
    end_port_trial()
    with ThreadPoolExecutor() as pool:
        seen_cluster = pool.submit(cluster, asked["port"], asked["rook_namespace"])
        seen_software = pool.submit(software)
        facts = {**machine(asked["files"]), **network(asked["names"], asked["route_protocol"])}
        facts |= installation(asked["marker_path"])
    facts |= {**seen_software.result(), "cluster": seen_cluster.result()}
    disks = {path: disk(path) for path in asked["disks"]}
    virtual = None if facts["keepalived"] or facts["kube_vip"] else asked["virtual_address"]
    facts["address_holder"] = virtual and neighbour_at(virtual, asked["port"])
    facts["api_refusal"] = api_refusal(asked["port"]) if facts["holds_etcd"] and not facts["cluster"] else None
    facts["clock"] = {"asked": asked["asked"], "began": began, "ended": time.time()}
    print(json.dumps({**facts, "disks": disks}))


if __name__ == "__main__":
    main()
