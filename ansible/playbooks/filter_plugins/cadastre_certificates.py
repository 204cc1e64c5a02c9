"""Decides which certificates to renew, from those that the survey found. Pure: it reads and changes nothing.

One that has `ended` may be why the cluster cannot be surveyed, so tasks/wake.yaml renews it ahead of the plan. One that
is only `due` waits for the preflight, and is rolled out like a setting.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterator
from datetime import datetime, timezone
from typing import Any

from cryptography import x509

Data = dict[str, Any]
# When each certificate of a host ends, by path.
Ends = dict[str, float]

DAY = 24 * 60 * 60
AUTHORITY_NOTICE_DAYS = 365
# kubeadm's certificates are valid from five minutes before they are made.
CLOCK_SECONDS = 240
PKI = "/etc/kubernetes/pki"
AUTHORITIES = [f"{PKI}/ca.crt", f"{PKI}/etcd/ca.crt", f"{PKI}/front-proxy-ca.crt"]
REPLACE_AUTHORITY = "Replace it: see docs/certificates.md."
# By the component that must load them, in the order of a rollout: kubeadm's name for each, and its file.
HELD = {
    "logins": {
        "admin.conf": "/etc/kubernetes/admin.conf",
        "super-admin.conf": "/etc/kubernetes/super-admin.conf",
        "etcd-healthcheck-client": f"{PKI}/etcd/healthcheck-client.crt",
    },
    "etcd": {"etcd-server": f"{PKI}/etcd/server.crt", "etcd-peer": f"{PKI}/etcd/peer.crt"},
    "kube-apiserver": {
        name: f"{PKI}/{name}.crt"
        for name in ("apiserver", "apiserver-etcd-client", "apiserver-kubelet-client", "front-proxy-client")
    },
    "kube-controller-manager": {"controller-manager.conf": "/etc/kubernetes/controller-manager.conf"},
    "kube-scheduler": {"scheduler.conf": "/etc/kubernetes/scheduler.conf"},
}
# A kubelet that runs renews its own, at a time of its choosing.
KUBELET = {"kubelet": {"kubelet-client": "/var/lib/kubelet/pki/kubelet-client-current.pem"}}


def end_of(pem: str) -> float:
    certificate = x509.load_pem_x509_certificate(pem.encode())
    # The first is missing before cryptography 42, and the second is deprecated since.
    end = getattr(certificate, "not_valid_after_utc", None) or certificate.not_valid_after
    return end.replace(tzinfo=timezone.utc).timestamp()


def ends_of(host: Data) -> Ends:
    """A file that holds no certificate has no end."""
    ends = {}
    for path, pem in host["certificates"].items():
        with contextlib.suppress(ValueError):
            ends[path] = end_of(pem or "")
    return ends


def day_of(moment: float) -> str:
    return datetime.fromtimestamp(moment, timezone.utc).date().isoformat()


def renewal_seconds(days: int, period: str | None) -> float:
    """A certificate that is declared to be short-lived is renewed half-way, and not on every run."""
    units = {"h": 3600, "m": 60, "s": 1}
    declared = sum(float(number) * units[unit] for number, unit in re.findall(r"([\d.]+)([hms])", str(period)))
    return min(declared / 2, days * DAY) if declared else days * DAY


def changes_for(held: Data, ends: Ends, deadline: float) -> list[Data]:
    """The changes that renew what ends by the deadline, for library/cadastre_rollout.py or cadastre_revive.py."""
    changes = []
    for component, paths in held.items():
        if renew := {name: path for name, path in paths.items() if path in ends and ends[path] <= deadline}:
            end = day_of(min(ends[path] for path in renew.values()))
            changes.append({"component": component, "renew": renew, "paths": list(renew.values()), "end": end})
    return changes


def due_changes(host: Data, ends: Ends, deadline: float) -> list[Data]:
    """Nothing but a renewal changes the logins, so only another can see through one that was cut short."""
    if (host["rollout"] or "").endswith("/logins.tar"):
        others = {component: paths for component, paths in HELD.items() if component != "logins"}
        return changes_for({"logins": HELD["logins"]}, ends, float("inf")) + changes_for(others, ends, deadline)
    return changes_for(HELD, ends, deadline)


def obstacle(host: Data, ends: Ends, now: float) -> str | None:
    """Why this control node cannot sign a certificate that works."""
    clock = host["clock"]
    if clock["ended"] - now > CLOCK_SECONDS or clock["asked"] - clock["began"] > CLOCK_SECONDS:
        return f"The clocks of {host['name']} and this machine disagree. Have both keep time by NTP."
    for path in (path for path in AUTHORITIES if path in ends):
        if ends[path] <= now:
            return f"The authority {path} ended on {day_of(ends[path])}. {REPLACE_AUTHORITY}"
        if (key := path.replace(".crt", ".key")) not in host["keys"]:
            return f"{key} is not there to sign with. Put it back, or renew them yourself."
    return None


def authority_notices(ends: Ends, now: float) -> Iterator[str]:
    for path in AUTHORITIES:
        if path in ends and ends[path] <= now + AUTHORITY_NOTICE_DAYS * DAY:
            yield (
                f"The authority {path} is valid only until {day_of(ends[path])}, and up does not renew it. "
                f"{REPLACE_AUTHORITY}"
            )


def unread_notices(host: Data, ends: Ends) -> Iterator[str]:
    renewable = {path for paths in HELD.values() for path in paths.values()}
    if unread := sorted(renewable & host["certificates"].keys() - ends.keys()):
        yield f"No certificate can be read in {', '.join(unread)} of {host['name']}, so up cannot renew it."


def describe(changes: list[Data]) -> str:
    names = ", ".join(name for change in changes for name in change["renew"])
    return f"{names}: valid until {min(change['end'] for change in changes)}"


def shut_out(host: Data, ended: list[Data], advice: str) -> Iterator[str]:
    """Why a control node shows no cluster although its API server may well be running."""
    if ended:
        yield f"Certificates of {host['name']} have ended ({describe(ended)}). {advice}"
    elif host["api_refusal"]:
        yield (
            f"The API server of {host['name']} answers, but its own /etc/kubernetes/admin.conf does not get in: "
            f"{host['api_refusal']}. See docs/certificates.md."
        )


def without_certificates(host: Data) -> Data:
    """Every task copies the plan, and they would be most of it."""
    return {key: value for key, value in host.items() if key not in ("certificates", "keys")}


def with_renewals(plan: Data, days: int, period: str | None = None) -> Data:
    """The plan, with its `renewals`, and the reasons why it is `shut_out` of a cluster that it could not read."""
    now = plan["made_at"]
    members = {name: host for name, host in plan["hosts"].items() if host.get("member")}
    ends = {name: ends_of(host) for name, host in members.items()}
    obstacles = {name: obstacle(host, ends[name], now) for name, host in members.items() if host["holds_etcd"]}
    signer = next((name for name, reason in obstacles.items() if not reason), None)
    # The preflight refuses such a run, and nothing may have been changed by then.
    is_refused = any(plan["hosts"][name].get("foreign") for name in plan["active"])
    left_out = {entry["node"] for entry in plan["left_out"]}
    renewals: Data = {"ended": {}, "due": {}, "signer": signer, "notices": []}
    problems: list[str] = []
    for name, host in members.items():
        ended = changes_for(HELD | KUBELET, ends[name], now)
        due = due_changes(host, ends[name], now + renewal_seconds(days, period))
        reason = obstacles.get(name, None if signer else "No control node can sign them.")
        if name in left_out:
            reason = f"This run leaves {name} out."
        if reason and (ended or due):
            renewals["notices"].append(f"Certificates of {name} are not renewed ({describe(ended or due)}). {reason}")
        elif ended and not is_refused:
            renewals["ended"][name] = ended
        elif due and not host["retire"]:
            renewals["due"][name] = due
        if host["holds_etcd"]:
            problems += shut_out(host, ended, reason or "Run up, which renews them.")
            renewals["notices"] += [*authority_notices(ends[name], now), *unread_notices(host, ends[name])]
    return {
        **plan,
        "hosts": {name: without_certificates(host) for name, host in plan["hosts"].items()},
        "renewals": renewals,
        "shut_out": [] if plan["cluster"] else problems,
    }


def with_due_renewals(decision: Data, due: dict[str, list[Data]]) -> Data:
    """Adds the renewals to a reconfiguration. That of a certificate which it makes anew would undo its new names."""
    nodes = dict(decision["nodes"])
    for name, changes in due.items():
        remade = {change.get("certificate") for change in nodes.get(name, [])}
        for change in changes:
            if renew := {key: path for key, path in change["renew"].items() if key not in remade}:
                nodes[name] = [*nodes.get(name, []), {**change, "renew": renew}]
    return {**decision, "nodes": nodes}


def renewal_actions(renewals: dict[str, list[Data]]) -> list[Data]:
    return [{"action": "renew", "node": name, "detail": describe(changes)} for name, changes in renewals.items()]


def renewal_files(renewals: dict[str, list[Data]]) -> list[Data]:
    return [
        {"node": name, "path": path}
        for name, changes in renewals.items()
        for change in changes
        for path in change["paths"]
    ]


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {
            "cadastre_with_renewals": with_renewals,
            "cadastre_with_due_renewals": with_due_renewals,
            "cadastre_renewal_actions": renewal_actions,
            "cadastre_renewal_files": renewal_files,
        }
