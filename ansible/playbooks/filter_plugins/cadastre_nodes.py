"""Decides what happens to the cluster's Nodes: labels, taints, maintenance, and which are waited for. Pure."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

Data = dict[str, Any]
# Labels by key, or taints by `key:Effect`, each with its value.
Marks = dict[str, str]


class Edit(NamedTuple):
    """One kubectl command for one Node. Lower stages go first."""

    stage: int
    verb: str
    arguments: tuple[str, ...]


# Ownership is noted before a mark is set and dropped after it is removed, so that an interrupted run forgets none.
CLAIM, LABEL, TAINT, RELEASE = range(4)


def parse_taint(text: str) -> tuple[str, str]:
    pair, effect = text.split(":")
    key, _, value = pair.partition("=")
    return f"{key}:{effect}", value


def format_mark(verb: str, name: str, value: str) -> str:
    if verb == "label":
        return f"{name}={value}"
    return name.replace(":", f"={value}:") if value else name


def joining_taints(host: Data) -> Marks:
    return {f"{taint['key']}:{taint['effect']}": "" for taint in host.get("register_taints", [])}


def control_mark(verb: str, keys: Data) -> str:
    """The label or the taint by which kubeadm keeps work off a control node. `keys` is the plan's `marks`."""
    return keys["no_balancers"] if verb == "label" else f"{keys['control']}:NoSchedule"


def node_of(host: Data, plan: Data) -> Data:
    """The host's Node, or the one that kubeadm will register for it."""
    nodes = (plan["cluster"] or {}).get("nodes", {})
    if host.get("member") and host["name"] in nodes:
        return nodes[host["name"]]
    control = "control" in host["roles"]
    return {
        "labels": {control_mark("label", plan["marks"]): ""} if control else {},
        "taints": joining_taints(host) | ({control_mark("taint", plan["marks"]): ""} if control else {}),
        "annotations": {},
    }


def by_roles(verb: str, roles: list[str], keys: Data) -> dict[str, bool]:
    """The marks that the roles decide, each with whether the node must have it."""
    wanted = {label: role in roles for role, label in keys["roles"].items()} if verb == "label" else {}
    if "control" in roles:
        wanted[control_mark(verb, keys)] = "worker" not in roles
    return wanted


def mark_edits(verb: str, declared: Marks, host: Data, node: Data, keys: Data) -> Iterator[Edit]:
    actual: Marks = node[f"{verb}s"]
    annotation = keys["annotations"][f"{verb}s"]
    owned = set(node["annotations"].get(annotation, "").split())
    roles = by_roles(verb, host["roles"], keys)
    wanted = {name: actual.get(name, "") for name, present in roles.items() if present} | declared
    ours = owned | set(roles) | {name for name in actual if verb == "taint" and name.startswith(keys["own_prefix"])}
    additions = [format_mark(verb, name, value) for name, value in wanted.items() if actual.get(name) != value]
    removals = [f"{name}-" for name in actual if name in ours and name not in wanted]
    if not owned.issuperset(declared):
        yield Edit(CLAIM, "annotate", (f"{annotation}={' '.join(sorted(owned.union(declared)))}",))
    if additions or removals:
        yield Edit(LABEL if verb == "label" else TAINT, verb, (*additions, *removals))
    if not owned.issubset(declared):
        remaining = f"={' '.join(sorted(declared))}" if declared else "-"
        yield Edit(RELEASE, "annotate", (annotation + remaining,))


def edits_by_node(plan: Data) -> Iterator[tuple[str, Edit]]:
    for name in plan["active"]:
        host = plan["hosts"][name]
        node = node_of(host, plan)
        for verb, declared in (("label", host["labels"]), ("taint", dict(map(parse_taint, host["taints"])))):
            yield from ((name, edit) for edit in mark_edits(verb, declared, host, node, plan["marks"]))


def mark_commands(plan: Data) -> list[list[str]]:
    """The kubectl arguments that give each Node the labels and taints of its declaration and its roles."""
    names: dict[Edit, list[str]] = {}
    for name, edit in edits_by_node(plan):
        names.setdefault(edit, []).append(name)
    return [[edit.verb, "--overwrite", "node", *names[edit], *edit.arguments] for edit in sorted(names)]


def maintenance(plan: Data) -> Data:
    """The Nodes to cordon, to drain, and to give back. One that a person cordoned is never uncordoned."""
    nodes = (plan["cluster"] or {}).get("nodes", {})
    cordon_note, drain_note = (plan["marks"]["annotations"][key] for key in ("cordoned", "drained"))
    resting = [entry["node"] for entry in plan["left_out"] if entry["reason"] == "maintenance"]
    resting = [name for name in resting if name in nodes]
    back = [name for name in plan["active"] if name in nodes and plan["hosts"][name].get("member")]
    drained = [name for name in resting if nodes[name]["cordoned"] and drain_note in nodes[name]["annotations"]]
    return {
        "cordon": [name for name in resting if not nodes[name]["cordoned"]],
        # Only a kubelet that runs can stop its pods.
        "drain": [name for name in resting if nodes[name]["ready"] and name not in drained],
        "uncordon": [name for name in back if cordon_note in nodes[name]["annotations"]],
        "release": [name for name in back if nodes[name]["annotations"].keys() & {cordon_note, drain_note}],
    }


def awaited_nodes(plan: Data) -> list[str]:
    """The Nodes that must become Ready. A worker that was broken before the run is left to the step's gate."""
    nodes = (plan["cluster"] or {}).get("nodes", {})
    ready = {name for name, node in nodes.items() if node["ready"]}
    # With no node Ready the fault is the cluster's. And a retiring node's pods need the others.
    excuses_workers = bool(ready) and not plan["retire"]

    def is_awaited(host: Data) -> bool:
        if not host.get("member"):
            return True
        is_excused = excuses_workers and "control" not in host["roles"] and not host.get("stopped")
        return host["name"] not in ready and not is_excused

    return [name for name in plan["active"] if is_awaited(plan["hosts"][name])]


def down_nodes(plan: Data) -> list[str]:
    """The Nodes that are not Ready, and that stay so for all that this run knows."""
    nodes = (plan["cluster"] or {}).get("nodes", {})
    passing = [*awaited_nodes(plan), *(node["name"] for node in plan["departed"])]
    return [name for name, node in nodes.items() if not node["ready"] and name not in passing]


def node_actions(plan: Data) -> list[Data]:
    """What those edits mean to an operator. What a node gets for its roles as it joins goes without saying."""
    actions = []
    for name, edit in edits_by_node(plan):
        host = plan["hosts"][name]
        shown = [
            argument
            for argument in edit.arguments
            if host.get("member") or argument.split("=")[0] in host["labels"] or argument in host["taints"]
        ]
        if edit.verb != "annotate" and shown:
            phrases = (f"remove {item[:-1]}" if item.endswith("-") else item for item in shown)
            actions.append({"action": edit.verb, "node": name, "detail": ", ".join(phrases)})
    due = maintenance(plan)
    actions += [{"action": "uncordon", "node": name, "detail": "its maintenance is over"} for name in due["uncordon"]]
    actions += [{"action": "drain", "node": name, "detail": "for maintenance"} for name in due["drain"]]
    only_cordoned = [name for name in due["cordon"] if name not in due["drain"]]
    return actions + [{"action": "drain", "node": name, "detail": "a cordon only: not Ready"} for name in only_cordoned]


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {
            "cadastre_mark_commands": mark_commands,
            "cadastre_maintenance": maintenance,
            "cadastre_awaited_nodes": awaited_nodes,
            "cadastre_down_nodes": down_nodes,
            "cadastre_node_actions": node_actions,
        }
