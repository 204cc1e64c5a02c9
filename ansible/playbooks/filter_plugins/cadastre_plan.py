"""Decides what the playbooks do, from the topology and the hosts' surveys. Pure: it reads and changes nothing."""

from __future__ import annotations

import ipaddress
import json
from collections.abc import Callable, Iterable
from typing import Any

import yaml

Data = dict[str, Any]

# Keeps pods off a new node until it has its labels and taints. cadastre_nodes.py takes it off.
JOINING_TAINT = {"key": "cadastre/joining", "effect": "NoSchedule"}


def numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.lstrip("v").split("."))


def is_address(text: str | None) -> bool:
    return bool(text) and str(text).replace(".", "").isdigit()


def data_disks(node: Data) -> list[str]:
    disks = [disk["name"] for disk in node["disks"] if disk["role"] == "data"]
    return [name if name.startswith("/") else f"/dev/{name}" for name in disks]


def survey_request(cadastre: Data, name: str, ansible_host: str) -> Data:
    topology, internal = cadastre["topology"], cadastre["internal"]
    network = topology["network"]
    node = next(node for node in topology["nodes"] if node["name"] == name)
    to_resolve = [ansible_host, network.get("control_plane_endpoint")]
    # A bench has its network to itself.
    may_hold = internal["balancer"]["virtual"] and "control" in node["roles"] and topology["target_kind"] != "lima"
    return {
        "port": network["control_plane_port"],
        "virtual_address": shared_address(network) if may_hold else None,
        "names": [name for name in to_resolve if name],
        "disks": data_disks(node),
        "rook_namespace": internal["rook_namespace"] if "ceph" in topology["layers"] else None,
        "marker_path": internal["marker_path"],
        "files": list(internal["cni"]["packages"]),
        "route_protocol": internal["route_protocol"],
    }


def shared_address(network: Data) -> str | None:
    """The declared address of the API: a virtual one, a load balancer's, or that of the only control node."""
    endpoint = network.get("control_plane_endpoint")
    declared = network.get("control_plane_lb", {}).get("ip") or network.get("control_plane_ip")
    return declared or (endpoint if is_address(endpoint) else None)


def node_address(node: Data, survey: Data, network: Data) -> str | None:
    """The address that a node has or will have in the cluster."""
    shared = shared_address(network)
    virtual = shared if "control_plane_lb" in network else None
    own = [entry for entry in survey["addresses"] if entry["address"] != virtual]
    by_default_route = [entry["address"] for entry in own if entry["interface"] == survey["default_interface"]]
    addresses = [entry["address"] for entry in own]
    candidates = [shared, *survey["resolved"].values(), *by_default_route, *addresses]
    found = next((address for address in candidates if address in addresses), None)
    return survey["node_ip"] or node["vars"].get("node_ip") or found


def interface_toward(address: str | None, survey: Data) -> str | None:
    for entry in survey["addresses"] if is_address(address) else []:
        if ipaddress.ip_address(address) in ipaddress.ip_interface(f"{entry['address']}/{entry['prefix']}").network:
            return entry["interface"]
    return survey["default_interface"]


def with_sudo(results: Iterable[Data], answers: Iterable[Data]) -> list[Data]:
    """Adds to each survey's result what the host said of its sudo, if it was asked."""
    return [{**result, "sudo": answer.get("stdout", "")} for result, answer in zip(results, answers)]


def describe_host(node: Data, result: Data, network: Data) -> Data:
    """A declared node together with its survey."""
    host = {
        **{key: node[key] for key in ("name", "roles", "retire")},
        "labels": node.get("labels") or {},
        "taints": node.get("taints") or [],
        "maintenance": bool(node.get("maintenance")),
        "answers": result.get("rc") == 0,
    }
    if not host["answers"]:
        error = result.get("module_stderr") or result.get("stderr") or result.get("msg")
        unreachable = bool(result.get("unreachable"))
        return {**host, "error": str(error).strip(), "sudo": result.get("sudo", ""), "unreachable": unreachable}
    survey = json.loads(result["stdout"])
    declared_interface = network.get("control_plane_lb", {}).get("interface")
    return {
        **host,
        **survey,
        "declared_address": node["vars"].get("node_ip"),
        "address": node_address(node, survey, network),
        "vip_interface": declared_interface or interface_toward(shared_address(network), survey),
    }


def read_marker(text: str) -> Data:
    try:
        return {key: json.loads(text)[key] for key in ("name", "target_kind")}
    except (ValueError, KeyError, TypeError):
        return {"name": "?", "target_kind": "unreadable marker"}


def foreign_reason(host: Data, marker: Data, authority: str | None, external: bool) -> str | None:
    """Why a host is someone else's. A node joined by hand has no marker, but trusts our certificate authority."""
    if host["marker"] and (theirs := read_marker(host["marker"])) != marker:
        return f"belongs to the topology {theirs['name']} ({theirs['target_kind']})"
    if (theirs := (host["cluster"] or {}).get("marker")) and {key: theirs.get(key) for key in marker} != marker:
        return f"runs the cluster of the topology {theirs.get('name')} ({theirs.get('target_kind')})"
    if external:
        return None
    if host["joined"] and authority and host["authority"] != authority:
        return "is a node of another cluster"
    trusted = host["marker"] or (authority and host["authority"] == authority)
    if trace := host["other_distribution"] or (None if trusted else host["trace"]):
        return f"has a Kubernetes that Cadastre did not install ({trace})"
    return None


def classify_hosts(topology: Data, results: list[Data], marker: Data, purpose: str) -> list[Data]:
    hosts = [describe_host(node, result, topology["network"]) for node, result in zip(topology["nodes"], results)]
    answering = [host for host in hosts if host["answers"]]
    founders = [h for h in answering if h["holds_etcd"] and h["marker"] and read_marker(h["marker"]) == marker]
    # A repository's own bootstrap marks the cluster alone. That is enough to read or harden it, never to reset it.
    if purpose in ("fetch", "hardening"):
        founders += [host for host in answering if (host["cluster"] or {}).get("marker") == marker]
    authority = founders[0]["authority"] if founders else None
    for host in answering:
        host["foreign"] = foreign_reason(host, marker, authority, topology["kubernetes"]["installer"] == "external")
    return hosts


def must_start_over(host: Data, ours: list[Data]) -> bool:
    """Whether a `kubeadm init` or `join` was cut short, and nothing has come to rely on it since."""
    others = [other for other in ours if other is not host and other["joined"]]
    if host["unfinished"] == "init":
        return not others and not (host["cluster"] or {}).get("initialised")
    return host["unfinished"] == "join" and any(other["cluster"] and other["unfinished"] != "join" for other in others)


def running_cni(configuration: Data, cadastre: Data) -> str:
    """The cluster shows only whether it has kube-proxy. If that fits the declared CNI, it is taken to be that one."""
    cnis, declared = cadastre["internal"]["cnis"], cadastre["topology"]["network"]["cni"]
    without_proxy = bool(configuration.get("proxy", {}).get("disabled"))
    return next(name for name in [declared, *cnis] if cnis[name]["replaces_kube_proxy"] == without_proxy)


def describe_cluster(seen: Data, cadastre: Data) -> Data:
    configuration = yaml.safe_load(seen["configuration"]) or {}
    networking = configuration.get("networking", {})
    return {
        "marker": seen["marker"],
        "nodes": seen["nodes"],
        "lacks_ceph": seen["lacks_ceph"],
        "cilium": seen["cilium"],
        "version": configuration.get("kubernetesVersion", "").lstrip("v") or None,
        "endpoint": configuration.get("controlPlaneEndpoint"),
        "image_repository": configuration.get("imageRepository"),
        "pod_subnet": networking.get("podSubnet"),
        "service_subnet": networking.get("serviceSubnet"),
        "cni": running_cni(configuration, cadastre),
    }


def target_version(kubernetes: Data, running: str | None, default: str) -> str | None:
    """The version to install, with or without a patch number. None takes whatever the air-gap folder holds."""
    declared = kubernetes.get("version")
    if running and (not declared or f"{running}.".startswith(f"{declared}.")):
        return running
    return declared or (None if kubernetes.get("air_gap", {}).get("binaries") else default)


def is_behind(host: Data, version: str) -> bool:
    return host["unfinished"] == "upgrade" or numbers(host["kubelet_version"] or "0") < numbers(version)


def describe_endpoint(network: Data, internal: Data, first: Data, leader: Data) -> Data:
    """Without a balancer, the name follows the leader until the first control node has joined."""
    name = internal["endpoint_name"]
    shared, balancer = shared_address(network), network.get("control_plane_lb", {}).get("mode")
    final = shared if balancer else shared or first.get("address")
    return {
        "name": name,
        "port": network["control_plane_port"],
        "authority": f"{name}:{network['control_plane_port']}",
        "balancer": balancer,
        "in_hosts_file": bool(final) and not is_address(name),
        "address": final if balancer or leader is first else leader.get("address"),
        "final_address": final,
    }


def departure(name: str, reason: str, nodes: Data, address: str | None = None) -> Data:
    node = nodes.get(name, {})
    return {"name": name, "reason": reason, "registered": name in nodes, "address": node.get("address") or address}


def departed_nodes(hosts: list[Data], members: list[Data], nodes: Data) -> list[Data]:
    """What the cluster still holds of hosts that are no longer in it. It must go before anything joins."""
    absent = [host for host in hosts if host["name"] not in {member["name"] for member in members}]
    reasons = {host["name"]: "dead" if host["retire"] else "replaced" for host in absent if host["name"] in nodes}
    reused = {host.get("address") for host in absent if not host["retire"]} - {None}
    reasons = {name: "replaced" for name, node in nodes.items() if node["address"] in reused} | reasons
    unfinished = {host["name"]: host["address"] for host in absent if host.get("start_over")}
    reasons |= dict.fromkeys(unfinished, "unfinished")
    return [departure(name, reason, nodes, unfinished.get(name)) for name, reason in reasons.items()]


def reason_to_leave_out(host: Data, limit: list[str] | None, nodes: Data) -> str | None:
    if limit is not None and host["name"] not in limit:
        return "limit"
    if host["maintenance"]:
        return "maintenance"
    # A host that has never joined may well have a mistyped address, so its silence stops the run.
    is_worker = host["name"] in nodes and "control" not in host["roles"] and not host["retire"]
    return "silent" if is_worker and host.get("unreachable") else None


def leave_out(hosts: list[Data], limit: list[str] | None, nodes: Data) -> dict[str, str]:
    """The hosts that a run does not touch, each with the reason."""
    reasons = {host["name"]: reason for host in hosts if (reason := reason_to_leave_out(host, limit, nodes))}
    for host in hosts:
        # The other hosts' files name this address, and must not change because its host is off.
        if host["name"] in reasons and not host["answers"]:
            host["address"] = nodes.get(host["name"], {}).get("address")
    return reasons


def control_first(hosts: Iterable[Data]) -> list[Data]:
    return sorted(hosts, key=lambda host: "control" not in host["roles"])


def names(hosts: Iterable[Data]) -> list[str]:
    return [host["name"] for host in hosts]


def cluster_plan(cadastre: Data, results: list[Data], purpose: str) -> Data:
    """`results` holds the survey task's result for each node, in declared order."""
    topology, internal = cadastre["topology"], cadastre["internal"]
    marker = {"name": topology["name"], "target_kind": topology["target_kind"]}
    hosts = classify_hosts(topology, results, marker, purpose)
    ours = [host for host in hosts if host["answers"] and not host["foreign"]]
    for host in ours:
        host["start_over"] = must_start_over(host, ours)
        host["member"] = (host["joined"] or host["holds_etcd"]) and not host["start_over"]
        waits = not host["member"] and (host["labels"] or host["taints"])
        host["register_taints"] = [JOINING_TAINT] if waits else []
    members = [host for host in ours if host["member"]]
    staying = control_first(host for host in hosts if not host["retire"])
    available = [host for host in staying if not host["maintenance"]] or staying
    serving = sorted((h for h in members if h["cluster"]), key=lambda host: (host["maintenance"], host["retire"]))
    leader = (serving or available)[0]
    cluster = describe_cluster(leader["cluster"], cadastre) if serving else None
    nodes = cluster["nodes"] if cluster else {}
    left_out = {} if purpose == "reset" else leave_out(hosts, cadastre.get("limit"), nodes)
    included = [host for host in hosts if host["name"] not in left_out]
    active = control_first(host for host in included if not host["retire"])
    controls = [host for host in active if "control" in host["roles"]]
    version = target_version(topology["kubernetes"], cluster and cluster["version"], internal["default_kubernetes"])
    upgrading = bool(cluster and topology["kubernetes"].get("version"))
    joining = [host for host in active if not host.get("member") and host is not leader]
    installed = [host for host in ours if host["name"] not in left_out and (host["marker"] or host["trace"])]
    leaving = [host for host in installed if host["retire"]]
    peers = control_first(host for host in ours if not (host["retire"] or host["maintenance"]) or host is leader)
    peers = [host for host in peers if host["member"] or host["name"] not in left_out]
    endpoint = describe_endpoint(topology["network"], internal, staying[0], leader)
    unsettled = internal["balancer"]["kube_vip"] or endpoint["address"] != endpoint["final_address"]
    return {
        "marker": marker,
        "marks": internal["marks"],
        "hardening": internal["hardening"],
        "hosts": {host["name"]: {**host, "cluster": None} for host in hosts},
        "cluster": cluster,
        "version": version,
        "endpoint": endpoint,
        # The control node that runs kubectl before any node has joined or left, and the one that does so after.
        "leader": leader["name"],
        "finisher": [*controls, leader][0]["name"],
        # The hosts that stay and that this run may change, and the control nodes among them.
        "active": names(active),
        "controls": names(controls),
        "left_out": [{"node": name, "reason": reason} for name, reason in left_out.items()],
        # The hosts that will work together in this run, and those of them that are not members yet.
        "peers": names(peers),
        "arriving": names(host for host in peers if not host["member"]),
        "init": not members,
        # The leader, if the cluster has yet to be made or marked.
        "found": [] if cluster and cluster["marker"] else [leader["name"]],
        "departed": departed_nodes(included, members, nodes) if cluster else [],
        "start_over": names(host for host in included if host.get("start_over")),
        "upgrade": names(h for h in active if upgrading and h.get("member") and is_behind(h, str(version))),
        "join_control": names(host for host in joining if "control" in host["roles"]),
        "join_workers": names(host for host in joining if "control" not in host["roles"]),
        # The hosts whose way to the API may change once the nodes have joined.
        "settle": names(active) if unsettled else [],
        "retire": [departure(h["name"], "retired", nodes, h["address"]) for h in leaving if h["member"]],
        "reset": names(leaving),
        "installed": names(installed),
    }


def planned_actions(plan: Data, purpose: str) -> list[Data]:
    """What a run would do to the cluster's membership, in order."""
    retiring = names(plan["retire"])
    bootstrap = [
        ("forget", names(plan["departed"]), "its host is no longer in the cluster"),
        ("reset", plan["start_over"], "its install was cut short"),
        ("init", [plan["leader"]] if plan["init"] else [], "founds the cluster"),
        ("upgrade", plan["upgrade"], f"to {plan['version']}"),
        ("join", plan["join_control"], "as a control node"),
        ("join", plan["join_workers"], "as a worker"),
        ("retire", retiring, "drained, removed and reset"),
        ("reset", [name for name in plan["reset"] if name not in retiring], "it retires"),
    ]
    actions = {"bootstrap": bootstrap, "reset": [("reset", plan["installed"], "removes Kubernetes")]}
    return [
        {"action": action, "node": node, "detail": detail}
        for action, nodes, detail in actions.get(purpose, [])
        for node in nodes
    ]


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {
            "cadastre_survey_request": survey_request,
            "cadastre_with_sudo": with_sudo,
            "cadastre_plan": cluster_plan,
            "cadastre_planned_actions": planned_actions,
        }
