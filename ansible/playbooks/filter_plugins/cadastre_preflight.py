"""Names every reason not to carry out a plan, each with its remedy. Pure: it reads and changes nothing."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Callable, Collection, Iterator
from typing import Any

Data = dict[str, Any]
Problems = Iterator[str]

# kubeadm's own minimums.
CONTROL_CPUS, CONTROL_MEMORY_MIB = 2, 1700
# The kubelet's; etcd's, the controller manager's and the scheduler's.
NODE_PORTS, CONTROL_PORTS = [10250], [2379, 2380, 10257, 10259]
OLDEST_MINOR, FIRST_MINOR_WITHOUT_CGROUP_V1 = 31, 35
TO_GO_ON_WITHOUT = " If it is gone for good, mark it retire: true. To go on without it, mark it maintenance: true."


def minor(version: str) -> int:
    return int(version.split(".")[1])


def missing_packages(host: Data, cadastre: Data) -> list[str]:
    topology = cadastre["topology"]
    needed = {name: name for name in ("conntrack", "containerd", "iptables", "runc")}
    needed |= cadastre["internal"]["cni"]["packages"]
    if "control" in host["roles"] and topology["network"].get("control_plane_lb", {}).get("mode") == "keepalived":
        needed |= {"keepalived": "keepalived", "curl": "curl"}
    if "storage" in host["roles"] and "ceph" in topology["layers"]:
        needed["lvm"] = "lvm2"
    return [package for program, package in needed.items() if program not in host["programs"]]


def kernel_features(host: Data, balancer: Data) -> list[str]:
    return ["overlay", "br_netfilter", *(["ip_vs"] if balancer["ipvs"] and "control" in host["roles"] else [])]


def active_hosts(plan: Data) -> list[Data]:
    return [plan["hosts"][name] for name in plan["active"]]


def usable_hosts(plan: Data) -> list[Data]:
    return [host for host in active_hosts(plan) if host["answers"] and not host["foreign"]]


def ownership_problems(plan: Data) -> Problems:
    for host in active_hosts(plan):
        if host.get("foreign"):
            yield (
                f"{host['name']} {host['foreign']}. Check its address; reset it yourself to reuse it, "
                "or set kubernetes.installer: external to leave its Kubernetes alone."
            )


def sudo_problem(host: Data) -> str | None:
    """Why a host that lets Ansible in does not let it become root."""
    name, error = host["name"], host["error"]
    if "sudo-rs" in host["sudo"]:
        install = "Set" if "sudo.ws" in host["sudo"] else "Install the original sudo, set"
        return (
            f"{name} has sudo-rs, whose password prompt this Ansible does not recognise. "
            f"{install} the variable ansible_become_exe: sudo.ws, or let the user run sudo with no password."
        )
    if re.search(r"Missing sudo password|sudo(-rs)?: (a password|interactive authentication) is required", error):
        return f"sudo on {name} wants a password. Set ansible_become_password, or let the user run sudo with none."
    if "Incorrect sudo password" in error:
        return f"sudo on {name} refuses the password. Correct ansible_become_password."
    return None


def access_problems(plan: Data, may_be_silent: Collection[str] = ()) -> Problems:
    for host in active_hosts(plan):
        if not host["answers"] and host["name"] not in may_be_silent:
            yield sudo_problem(host) or (
                f"{host['name']} does not answer ({host['error']}). It needs SSH, Python 3.9 or later, and root or "
                f"sudo.{'' if plan['init'] else TO_GO_ON_WITHOUT}"
            )
    yield from ownership_problems(plan)


def machine_problems(host: Data, balancer: Data, version: str | None) -> Problems:
    name = host["name"]
    if not host["systemd"] or "apt-get" not in host["programs"]:
        yield f"{name} is not a Debian or Ubuntu system that runs systemd. Install one of those."
    for feature in kernel_features(host, balancer):
        if feature not in host["features"] + host["modules"]:
            yield f"The kernel of {name} has no {feature}, built in or as a module. Boot a kernel that has it."
    if "control" in host["roles"] and (host["cpus"] < CONTROL_CPUS or host["memory_mib"] < CONTROL_MEMORY_MIB):
        yield (
            f"{name} has {host['cpus']} CPU and {host['memory_mib']} MiB. "
            f"Give a control node at least {CONTROL_CPUS} CPUs and {CONTROL_MEMORY_MIB} MiB."
        )
    if not host["cgroup_v2"] and version and minor(version) >= FIRST_MINOR_WITHOUT_CGROUP_V1:
        yield f"{name} uses cgroup v1, which Kubernetes {version} refuses. Boot it with cgroup v2."


def has_address(host: Data) -> bool:
    return host["address"] in [entry["address"] for entry in host["addresses"]]


def joining_host_problems(host: Data, plan: Data, network: Data, cni: Data) -> Problems:
    name = host["name"]
    needed = NODE_PORTS + ([network["control_plane_port"], *CONTROL_PORTS] if "control" in host["roles"] else [])
    for port in [] if host["start_over"] else sorted(set(needed) & set(host["ports"])):
        yield f"Port {port} of {name} is in use. Stop what listens on it."
    links = [ipaddress.ip_interface(f"{entry['address']}/{entry['prefix']}").network for entry in host["addresses"]]
    for peer in usable_hosts(plan) if cni["needs_shared_subnet"] else []:
        if has_address(peer) and not any(ipaddress.ip_address(peer["address"]) in link for link in links):
            yield (
                f"{name} is not on the subnet of {peer['name']}, as {cni['title']} needs. "
                "Correct node_ip, or use cilium."
            )
            break


def address_problems(plan: Data, network: Data) -> Problems:
    owners: dict[str, str] = {}
    for host in usable_hosts(plan):
        name, address = host["name"], host["address"]
        if host["member"] and host["declared_address"] not in (None, address):
            yield f"{name} joined as {address}, which cannot change in place. Restore node_ip, or retire the node."
        elif not has_address(host):
            yield f"{name} does not have {address or 'an IPv4 address'}. Give it one, or correct its variable node_ip."
        if not has_address(host):
            continue
        if owners.setdefault(address, name) != name:
            yield f"{owners[address]} and {name} both have the address {address}. Correct ansible_host or node_ip."
        for key in ("pod_subnet", "service_subnet"):
            if ipaddress.ip_address(address) in ipaddress.ip_network(network[key], strict=False):
                yield f"The address of {name}, {address}, is inside network.{key}. Choose another subnet."


def endpoint_problems(plan: Data, virtual: bool) -> Problems:
    endpoint = plan["endpoint"]
    if virtual and not endpoint["address"]:
        yield f"{endpoint['balancer']} has no address to hold. Set network.control_plane_lb.ip."
    for host in usable_hosts(plan):
        if virtual and "control" in host["roles"] and host["vip_interface"] not in host["interfaces"]:
            yield (
                f"{host['name']} has no interface {host['vip_interface'] or 'toward the virtual address'}. "
                f"Set network.control_plane_lb.interface to one of {', '.join(host['interfaces'])}."
            )
        if endpoint["balancer"] == "external" and not (endpoint["address"] or host["resolved"].get(endpoint["name"])):
            yield (
                f"{host['name']} cannot resolve {endpoint['name']}. Set network.control_plane_endpoint to the "
                "load balancer's name, or network.control_plane_lb.ip to its address."
            )


def may_run_our_balancer(host: Data, plan: Data) -> bool:
    if not host["answers"]:
        return not plan["init"]
    return not host["foreign"] and (host["keepalived"] or host["kube_vip"])


def virtual_address_problems(plan: Data) -> Problems:
    """Two machines that announce one address take each other's traffic."""
    holder = next((host["address_holder"] for host in usable_hosts(plan) if host["address_holder"]), None)
    if holder and not any(may_run_our_balancer(host, plan) for host in plan["hosts"].values()):
        yield (
            f"The virtual address {plan['endpoint']['address']} is in use, by {holder}. "
            "Free it, or set network.control_plane_lb.ip to another."
        )


def version_problems(wanted: str | None, running: str | None) -> Problems:
    if wanted and minor(wanted) < OLDEST_MINOR:
        yield f"Kubernetes {wanted} is too old to install. Set kubernetes.version to 1.{OLDEST_MINOR} or later."
    if not wanted or not running:
        return
    if [int(part) for part in wanted.split(".")] < [int(part) for part in running.split(".")]:
        yield f"The cluster runs {running} and cannot go back to {wanted}. Raise kubernetes.version."
    elif minor(wanted) > minor(running) + 1:
        yield (
            f"The cluster runs {running}, and upgrades one minor version at a time. "
            f"Set kubernetes.version to 1.{minor(running) + 1} first."
        )


def membership_problems(plan: Data) -> Problems:
    for host in (host for host in usable_hosts(plan) if host["member"]):
        name = host["name"]
        if name not in plan["cluster"]["nodes"]:
            yield (
                f"{name} has joined the cluster, which has no Node of that name. Name it as its Node is named; "
                "or, if the Node was deleted, mark it retire: true for one run."
            )
        elif host["holds_etcd"] != ("control" in host["roles"]):
            yield f"{name} cannot gain or lose the control role in place. Mark it retire: true for one run."


def lost_control_plane(plan: Data) -> str:
    members = ", ".join(name for name, host in plan["hosts"].items() if host.get("member"))
    controls = [host for host in plan["hosts"].values() if "control" in host["roles"]]
    restore = f"restore {plan['marker']['name']} FILE --identity FILE"
    if all(host["answers"] and not host["holds_etcd"] for host in controls):
        return (
            f"The cluster on {members} has lost its control plane: no control node holds etcd's data. "
            f"Rebuild it from a backup with: {restore}. "
            'With no backup, start afresh with "down --from bootstrap", which keeps the machines and their volumes.'
        )
    return (
        f"No API server answers, and a cluster is already installed on {members}. "
        f"Bring a majority of its control nodes back. If they are lost, rebuild them from a backup with: {restore}"
    )


def cluster_problems(plan: Data, network: Data) -> Problems:
    cluster = plan["cluster"]
    if cluster:
        declared = {**network, "endpoint": plan["endpoint"]["authority"]}
        for key in ("pod_subnet", "service_subnet", "cni", "endpoint"):
            if cluster[key] != declared[key]:
                yield (
                    f"The cluster was built with the {key} {cluster[key]}, which cannot become {declared[key]}. "
                    "Restore the value, or rebuild the cluster with down and up."
                )
        yield from membership_problems(plan)
    elif plan["shut_out"]:
        yield from plan["shut_out"]
    elif cut_short := [host for host in usable_hosts(plan) if host.get("rollout")]:
        for host in cut_short:
            yield (
                f"No API server answers, and a change to {host['name']} was cut short. "
                f"Put its former files back there with: tar -xPf {host['rollout']}"
            )
    elif not plan["init"]:
        yield lost_control_plane(plan)
    else:
        for host in plan["hosts"].values():
            if (host["retire"] or host["maintenance"]) and "control" in host["roles"] and not host["answers"]:
                yield (
                    f"{host['name']} does not answer and may hold the cluster, so no new one is made. "
                    "Bring it back, or delete its entry to start afresh."
                )


def site_problems(plan: Data, cadastre: Data) -> Problems:
    topology, internal = cadastre["topology"], cadastre["internal"]
    network = topology["network"]
    for host in usable_hosts(plan):
        yield from machine_problems(host, internal["balancer"], plan["version"])
        if not host["member"]:
            yield from joining_host_problems(host, plan, network, internal["cni"])
    for key in ("pod_subnet", "service_subnet"):
        if ":" in network[key]:
            yield f"network.{key} is IPv6, and the built-in installer makes IPv4 clusters. Choose an IPv4 subnet."
    yield from address_problems(plan, network)
    yield from endpoint_problems(plan, internal["balancer"]["virtual"])
    yield from virtual_address_problems(plan)


def bootstrap_problems(plan: Data, cadastre: Data) -> Problems:
    yield from access_problems(plan)
    yield from site_problems(plan, cadastre)
    yield from version_problems(plan["version"], (plan["cluster"] or {}).get("version"))
    yield from unfinished_restore_problems(plan) or cluster_problems(plan, cadastre["topology"]["network"])


def unfinished_restore_problems(plan: Data) -> list[str]:
    """Some members of etcd may have the old data and some the new, which only another restore can settle."""
    names = [host["name"] for host in usable_hosts(plan) if host["unfinished"] == "restore"]
    return [f"A restore was cut short on {', '.join(names)}. Run the same restore again to finish it."] if names else []


def restore_problems(plan: Data, cadastre: Data) -> Problems:
    """Those that it shares with an install. cadastre_restore_plan.py has the rest."""
    workers = [host for host in active_hosts(plan) if "control" not in host["roles"]]
    yield from access_problems(plan, may_be_silent=[host["name"] for host in workers if host.get("unreachable")])
    # The version to install is the archive's, and not the one that an install would choose.
    yield from site_problems({**plan, "version": None}, cadastre)


def wipe_problems(plan: Data, topology: Data) -> Problems:
    for host in usable_hosts(plan):
        for path, disk in host["disks"].items():
            if topology["target_kind"] != "lima" and not path.startswith("/dev/disk/by-id/"):
                yield f"{path} of {host['name']} may be another disk after a reboot. Declare it by /dev/disk/by-id."
            elif not disk["present"]:
                yield f"{host['name']} has no disk {path}. Correct its disks."
            elif disk["mounts"]:
                yield f"{path} of {host['name']} is mounted on {', '.join(disk['mounts'])}. Unmount it to wipe it."


def reset_problems(plan: Data, cadastre: Data) -> Problems:
    if cadastre["wipe_disks"]:
        yield from access_problems(plan)
        yield from wipe_problems(plan, cadastre["topology"])
    else:
        # A machine that does not answer must not stand in the way of its own destruction.
        resting = [name for name, host in plan["hosts"].items() if host["maintenance"]]
        yield from access_problems(plan, may_be_silent=cadastre["doomed_hosts"] + resting)


def fetch_problems(plan: Data) -> Problems:
    yield from ownership_problems(plan) if plan["cluster"] else access_problems(plan)
    if plan["shut_out"]:
        yield from plan["shut_out"]
    elif not plan["cluster"]:
        yield "No control node of this topology has an API server that answers. Run up first."


def problems(plan: Data, cadastre: Data, purpose: str) -> list[str]:
    if cadastre["topology"]["kubernetes"]["installer"] == "external" and purpose != "hardening":
        return ["kubernetes.installer is external, so Cadastre leaves this cluster's installation alone."]
    checks = {
        "bootstrap": bootstrap_problems(plan, cadastre),
        "reset": reset_problems(plan, cadastre),
        "hardening": access_problems(plan),
        "fetch": fetch_problems(plan),
        "restore": restore_problems(plan, cadastre),
    }
    return list(checks[purpose])


class FilterModule:
    def filters(self) -> dict[str, Callable[..., list[str]]]:
        return {
            "cadastre_problems": problems,
            "cadastre_missing_packages": missing_packages,
            "cadastre_kernel_features": kernel_features,
        }
