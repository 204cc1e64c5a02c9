"""Decides what to change on a running cluster, and what to refuse, from the comparisons of cadastre_settings.py. Pure.

An earlier release applied no setting after the install, so its users made changes by hand. On a node that has no
record yet, those are never dropped. Once a node holds nothing undeclared it gets its record, and hand edits are undone.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

Data = dict[str, Any]

RECORD = "/etc/cadastre/kubeadm.json"
REBUILD = "Restore it, or rebuild the cluster with down and up."
REJOIN = "Restore it, or retire the node and declare it again."
FIXED_FIELDS = (
    r"networking\..*|controlPlaneEndpoint|certificatesDir|etcd\.local\.dataDir|etcd\.external\..*"
    r"|encryptionAlgorithm|caCertificateValidityPeriod|(dns|proxy)\.disabled"
    r"|featureGates\.(PublicKeysECDSA|RootlessControlPlane)"
)
# What cannot change after the install, by component.
FIXED = {
    "kubeadm-config": (FIXED_FIELDS, REBUILD),
    "kube-apiserver": (r"--(service-cluster-ip-range|secure-port|advertise-address|etcd-prefix)", REBUILD),
    "kube-controller-manager": (r"--(cluster-cidr|service-cluster-ip-range|node-cidr-mask-size.*)", REBUILD),
    "etcd": (r"--(name|data-dir|wal-dir|initial-advertise-peer-urls)", REJOIN),
    "kubelet": (r"cgroupDriver|staticPodPath|podLogsDir|--(cgroup-driver|root-dir)", REJOIN),
}
# The kubelet reads these only when it first registers. Taking one out is harmless.
AT_REGISTRATION = re.compile(r"--node-labels|--provider-id|providerID|registerWithTaints")
IMAGE_FIELDS = re.compile(r"(.*\.)?image(Repository|Tag)")
ADDON_IMAGE_FIELDS = re.compile(r"imageRepository|dns\.image.*")
# kubeadm derives these from other settings, so no document names them.
DERIVED = re.compile(r"\w+Probe\.httpGet\.(host|port|scheme)|ports|--cluster-name")
# The part of the ClusterConfiguration that speaks of each component.
SECTIONS = {
    "apiserver-certificate": "apiServer",
    "etcd-server-certificate": "etcd",
    "etcd-peer-certificate": "etcd",
    "etcd": "etcd",
    "kube-apiserver": "apiServer",
    "kube-controller-manager": "controllerManager",
    "kube-scheduler": "scheduler",
}
MOST_NAMED = 4


@dataclass
class Decision:
    leader: str
    # The changes for library/cadastre_rollout.py, by node in the order of the rollout.
    nodes: dict[str, list[Data]] = field(default_factory=dict)
    # Those for library/cadastre_publish.py.
    cluster: Data = field(default_factory=dict)
    # What happens to each node, in words.
    details: dict[str, list[str]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def differences(comparison: Data) -> list[str]:
    current, wanted = comparison["current"], comparison["wanted"]
    return sorted(key for key in current.keys() | wanted.keys() if current.get(key) != wanted.get(key))


def listed(keys: list[str]) -> str:
    """Never the values, which may be secret."""
    more = f" and {len(keys) - MOST_NAMED} more" if len(keys) > MOST_NAMED else ""
    return ", ".join(keys[:MOST_NAMED]) + more


def words(value: object) -> set[str]:
    """Every key and every text in a document."""
    if isinstance(value, dict):
        return {word for key, item in value.items() for word in (key, *words(item))}
    if isinstance(value, list):
        return {word for item in value for word in words(item)}
    return {value} if isinstance(value, str) else set()


def is_named(key: str, known: set[str]) -> bool:
    """Whether a document speaks of a setting such as `--oidc-client-id`, `volume audit` or `ipvs.strictARP`."""
    name = key.split(" ", 1)[-1].removeprefix("--")
    return name in known or (" " not in key and any(name.endswith(f".{word}") for word in known))


def given_by_cluster(comparison: Data, config_maps: Data) -> set[str]:
    """The settings that a node has from the cluster's ConfigMaps, and so from an earlier declaration."""
    section = SECTIONS.get(comparison["component"])
    stored = config_maps["kubeadm-config" if section else "kubelet-config"]
    if stored["edited"]:
        return set()
    if not section:
        return {key for key, value in comparison["current"].items() if stored["current"].get(key) == value}
    known = words([value for key, value in stored["current"].items() if key.startswith(section)])
    if any(map(IMAGE_FIELDS.fullmatch, differences(stored))):
        known.add("image")
    return {key for key in comparison["current"] if is_named(key, known)}


def declared_words(component: str, declared: Data) -> set[str]:
    if component in SECTIONS:
        return words(declared["cluster"].get(SECTIONS[component]))
    if component.startswith("kubelet"):
        return words([declared["kubelet"], declared["node"]["nodeRegistration"].get("kubeletExtraArgs")])
    return words(declared["proxy" if component == "kube-proxy" else "cluster"])


def set_by_hand(comparison: Data, declared: Data, given: set[str]) -> list[str]:
    """A setting that the file lacks cannot be lost."""
    known = declared_words(comparison["component"], declared)
    held = [key for key in differences(comparison) if key in comparison["current"] and key not in given]
    return [key for key in held if not is_named(key, known) and not DERIVED.fullmatch(key)]


def fixed_problems(comparison: Data, keys: list[str], where: str) -> Iterator[str]:
    pattern, remedy = FIXED.get(comparison["component"], ("", ""))
    # A file that is missing or broken shows nothing of what the install chose.
    for key in keys if comparison["current"].get("kind") else []:
        if re.fullmatch(pattern, key):
            yield f"{key} of {where} cannot change after the install. {remedy}"
        elif AT_REGISTRATION.fullmatch(key) and key in comparison["wanted"]:
            yield (
                f"{key} of {where} is read only when a node joins. "
                "Restore it. For labels and taints, use the node's own keys."
            )


def judge(comparison: Data, by_hand: list[str], where: str, decision: Decision) -> list[str]:
    """The settings to change. Those that cannot be, and those that are left, are noted in the decision."""
    keys = [key for key in differences(comparison) if key not in by_hand]
    decision.problems += fixed_problems(comparison, keys, where)
    remedy = "Declare them in the kubeadm_*_configuration variables, or undo them by hand."
    if by_hand and keys:
        decision.problems.append(
            f"To change {where} would drop settings that are not declared: {listed(by_hand)}. {remedy}"
        )
    elif by_hand:
        decision.notices.append(
            f"Settings of {where} are not declared: {listed(by_hand)}. "
            f"They stay, but an upgrade may drop them. {remedy}"
        )
    return keys


def node_change(comparison: Data, keys: list[str]) -> Data:
    wanted = comparison["wanted"]
    return {
        **{key: comparison[key] for key in ("component", "files", "certificate") if key in comparison},
        **({"image": wanted["image"]} if "image" in wanted else {}),
        "paths": list(comparison["files"]),
        "flags": [f"{key}={value}" for key in keys if key.startswith("--") for value in wanted.get(key, [])],
        "keys": keys,
        "due": True,
    }


def registration_problems(name: str, report: Data, plan: Data) -> Iterator[str]:
    taints = plan["cluster"]["nodes"].get(name, {}).get("taints", {})
    registration = report["declared"]["node"]["nodeRegistration"]
    if registration["name"] != name:
        yield f"nodeRegistration.name of {name} must be the node's name in the topology. Take it out."
    if not registration["criSocket"].endswith("/run/containerd/containerd.sock"):
        yield f"nodeRegistration.criSocket of {name} cannot change: Cadastre installs containerd. Take it out."
    for taint in registration.get("taints") or []:
        if taint["key"] != plan["marks"]["control"] and f"{taint['key']}:{taint['effect']}" not in taints:
            yield (
                f"nodeRegistration.taints is read only when a node joins, and {name} lacks {taint['key']}. "
                "Declare it in the node's taints instead."
            )


def decide_node(name: str, report: Data, config_maps: Data, decision: Decision) -> bool:
    """Whether the node holds nothing that was set by hand."""
    is_clean = True
    for comparison in report["node"]:
        component = comparison["component"]
        given = given_by_cluster(comparison, config_maps)
        by_hand = [] if report["recorded"] else set_by_hand(comparison, report["declared"], given)
        keys = judge(comparison, by_hand, f"{component} on {name}", decision)
        if keys or component in report["unfinished"]:
            decision.nodes.setdefault(name, []).append(node_change(comparison, keys))
        is_clean = is_clean and not by_hand
    return is_clean


def decide_cluster(leader: Data, is_taken_over: bool, decision: Decision) -> bool:
    """Whether the ConfigMaps hold nothing that was set by hand."""
    is_clean = True
    for name, comparison in leader["config_maps"].items():
        # Half-way through an upgrade kube-proxy is left to kubeadm, until the pass that follows.
        if name == "kube-proxy" and leader["upgrading"]:
            continue
        is_suspect = comparison["edited"] and not is_taken_over
        by_hand = set_by_hand(comparison, leader["declared"], set()) if is_suspect else []
        keys = judge(comparison, by_hand, f"the ConfigMap {name}", decision)
        if keys or comparison["unfinished"]:
            decision.cluster[name] = comparison["text"]
        if name == "kubeadm-config" and any(map(ADDON_IMAGE_FIELDS.fullmatch, keys)):
            decision.cluster["images"] = leader["cluster"]["version"]
        is_clean = is_clean and not by_hand
    return is_clean


def shared_problems(variables: dict[str, Data], plan: Data) -> Iterator[str]:
    leader = plan["leader"]
    for variable, values in variables.items():
        if others := [name for name, value in values.items() if value != values[leader]]:
            yield (
                f"{variable} is one setting for the whole cluster, but differs on {others[0]} and {leader}. "
                "Set it in the topology's vars."
            )
    pinned = variables["kubeadm_cluster_configuration"][leader].get("kubernetesVersion")
    if pinned and plan["cluster"] and str(pinned).lstrip("v") != plan["version"]:
        yield "kubeadm_cluster_configuration cannot change kubernetesVersion. Take it out, and set kubernetes.version."


def lacks_proxy(leader: Data | None) -> bool:
    return leader is not None and "config_maps" in leader and "kube-proxy" not in leader["config_maps"]


def describe(change: Data) -> str:
    return f"{change['component']}: {listed(change['keys'])}" if change.get("keys") else change["component"]


def describe_all(plan: Data, decision: Decision) -> dict[str, list[str]]:
    details = {
        name: [describe(change) for change in decision.nodes.get(name, []) if change["component"] != "record"]
        for name in [*plan["active"], plan["leader"]]
    }
    members = [name for name in plan["active"] if plan["hosts"][name]["member"]]
    for name in members if "kube-proxy" in decision.cluster else []:
        details[name].append("kube-proxy")
    shared = {"images": "the add-ons' images", "kubeadm-config": "the cluster's stored settings"}
    shared["kubelet-config"] = shared["kubeadm-config"]
    if "images" in decision.cluster or not any(details.values()):
        details[plan["leader"]] += dict.fromkeys(shared[key] for key in shared if key in decision.cluster)
    return details


def decide_members(reports: dict[str, Data], plan: Data, limited: bool, decision: Decision) -> None:
    leader = reports[plan["leader"]]
    controls = [report for report in reports.values() if report["certificates"]]
    shares_nothing = decide_cluster(leader, all(report["recorded"] for report in controls), decision)
    for name in (name for name in plan["active"] if name in reports):
        report = reports[name]
        decision.problems += registration_problems(name, report, plan)
        if report["upgrading"]:
            if name not in plan["upgrade"]:
                decision.problems.append(
                    f"An upgrade of {name} has begun and not ended. Set kubernetes.version to that of its kubeadm."
                )
            continue
        is_clean = decide_node(name, report, leader["config_maps"], decision)
        if is_clean and not report["recorded"] and (shares_nothing or not report["certificates"]):
            record = {"component": "record", "files": {RECORD: json.dumps(report["record"])}, "paths": [RECORD]}
            decision.nodes[name] = [record, *decision.nodes.get(name, [])]
    if limited and decision.cluster:
        decision.notices.append(f"The changes to {', '.join(decision.cluster)} wait for a run with no --limit.")
        decision.cluster = {}
    down = [name for name, node in plan["cluster"]["nodes"].items() if node.get("ready") is False]
    if down and "images" in decision.cluster and "kube-proxy" in leader["config_maps"]:
        decision.problems.append(
            f"kube-proxy cannot get another image while {down[0]} is not Ready. Bring it back first, or retire it."
        )


def reconfiguration(inspections: dict[str, Data], plan: Data, variables: dict[str, Data], limited: bool) -> Data:
    """`inspections` is by host. `variables` has each host's value of those that are for the whole cluster."""
    reports = {name: report for name, report in inspections.items() if "files" in report}
    decision = Decision(plan["leader"], problems=list(shared_problems(variables, plan)))
    if any(variables.get("kubeadm_proxy_configuration", {}).values()) and lacks_proxy(reports.get(plan["leader"])):
        decision.notices.append("kubeadm_proxy_configuration has no effect: this cluster has no kube-proxy.")
    errors = {report["error"]: name for name, report in reversed(reports.items()) if "error" in report}
    decision.problems += [f"On {name}, {error}" for error, name in errors.items()]
    if reports and not errors:
        decide_members(reports, plan, limited, decision)
        decision.details = describe_all(plan, decision)
    return vars(decision)


def reported(decision: Data, host: Data, other_changes: list[Data], check_mode: bool) -> Data:
    """What to tell Cadastre of one host. The other changes are those of the apiserver, etcd and balancer roles."""
    name = host["name"]
    details = [*map(describe, other_changes if host["member"] else []), *decision["details"].get(name, [])]
    paths = [path for change in other_changes + decision["nodes"].get(name, []) for path in change["paths"]]
    stats = {
        "cadastre_actions": [{"action": "reconfigure", "node": name, "detail": "; ".join(details)}] if details else [],
        "cadastre_host_files": [{"node": name, "path": path} for path in dict.fromkeys(paths) if check_mode],
        "cadastre_notices": decision["notices"] if name == decision["leader"] else [],
    }
    return {key: value for key, value in stats.items() if value}


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Data]]:
        return {"cadastre_reconfiguration": reconfiguration, "cadastre_reconfiguration_stats": reported}
