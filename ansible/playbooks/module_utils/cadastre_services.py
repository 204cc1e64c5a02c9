"""How each service on a host takes up new files, and how to tell that it works on them."""

from __future__ import annotations

import contextlib
import json
import re
import ssl
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ansible.module_utils import cadastre_api as api
from ansible.module_utils.cadastre_files import Files, read
from ansible.module_utils.cadastre_kubeadm import POLICY_PATCH
from ansible.module_utils.cadastre_process import (
    HostError,
    attempt,
    connection,
    run,
    unit_log,
    wait_until,
)

Data = dict[str, Any]

KEEPALIVED = "/etc/keepalived/keepalived.conf"
KUBE_VIP = f"{api.MANIFESTS}/kube-vip.yaml"
SNAPSHOT_TIMER = "cadastre-etcd-snapshot.timer"
# It makes each rollout a new pod, so that the old pod's health is never taken for the new one's.
ROLLOUT = "cadastre/rollout"
POLICY = "cadastre/policy"
# Seconds that a service must stay well. Some settings are refused only once it is up.
STEADY = 5
# A first start may fail by chance, such as on a port that the old pod still holds.
MOST_STARTS = 2
COMPLAINT = re.compile(r'^(Error|error|panic|[EF]\d{4} |flag provided|invalid )|level"?[:=]"?(fatal|panic|error)')


def complaints(lines: list[str]) -> str:
    errors = [line for line in lines if COMPLAINT.search(line)] or lines
    return "\n".join(list(dict.fromkeys(line[:600] for line in reversed(errors)))[:2][::-1])


def annotated(manifest: str, annotations: dict[str, str]) -> str:
    """Edits the text, since a host has no YAML library."""
    for key, value in annotations.items():
        manifest = re.sub(rf"^ +{key}: .*\n", "", manifest, flags=re.MULTILINE)
        if not re.search(r"^  annotations:$", manifest, re.MULTILINE):
            manifest = manifest.replace("\nmetadata:\n", "\nmetadata:\n  annotations:\n", 1)
        manifest = manifest.replace("\n  annotations:\n", f"\n  annotations:\n    {key}: {value}\n", 1)
    return manifest


def is_active(unit: str) -> bool:
    return attempt("systemctl", "is-active", "--quiet", unit).status == 0


def has_our_keepalived() -> bool:
    return "Cadastre" in (read(KEEPALIVED) or "")


def take_first_snapshot() -> None:
    """The timer's first may be hours away. The run does not wait for it, and `status --deep` shows a failure."""
    attempt("systemctl", "start", "--no-block", "cadastre-etcd-snapshot.service")


class Service:
    """One that notices its files by itself, and has nothing to check."""

    def __init__(self, node: Data) -> None:
        self.node = node
        self.began = time.time()

    def prepare(self, files: Files) -> Files:
        """The files as they are to be written."""
        return files

    def load(self) -> None:
        """Has the service take up the files that are there now. It does not wait."""

    def verify(self) -> None:
        """Waits until it works on them, or else raises its own error."""

    def verify_restored(self) -> None:
        self.verify()

    @contextlib.contextmanager
    def out_of_service(self) -> Iterator[None]:
        yield


class PodStarts:
    """Counts the starts of a static pod's container by its logs, which need no API server."""

    def __init__(self, pod: str) -> None:
        self._pod = pod
        self._began = time.time()
        self._earlier = self._logs()
        self._seen: set[Path] = set()

    def _logs(self) -> set[Path]:
        return set(Path("/var/log/pods").glob(f"kube-system_{self._pod}_*/*/*.log"))

    def count(self) -> int:
        folders = {log.parent for log in self._earlier}
        self._seen |= {log for log in self._logs() if log.parent not in folders}
        return len(self._seen)

    def check(self) -> None:
        if self.count() > MOST_STARTS:
            raise HostError(self.last_words())

    def last_words(self) -> str:
        entries = [entry for log in sorted(self._seen) for entry in (read(log) or "").splitlines()]
        # The runtime puts the time, the stream and a tag before each line.
        lines = [entry.split(" ", 3)[-1] for entry in entries]
        return complaints(lines or [line for line in unit_log("kubelet", self._began) if self._pod in line])


class StaticPod(Service):
    def __init__(self, node: Data, name: str) -> None:
        super().__init__(node)
        self._name = name
        self._path = f"{api.MANIFESTS}/{name}.yaml"
        self._pod = f"{name}-{node['name']}"
        self._starts = PodStarts(self._pod)

    def prepare(self, files: Files) -> Files:
        annotations = {ROLLOUT: f"id-{uuid.uuid4().hex[:12]}"}
        if self._name == "kube-apiserver" and (patch := files.get(POLICY_PATCH) or read(POLICY_PATCH)):
            annotations[POLICY] = json.loads(patch)["metadata"]["annotations"][POLICY]
        others = {path: text for path, text in files.items() if path != self._path}
        return {**others, self._path: annotated(files.get(self._path) or read(self._path) or "", annotations)}

    def _works(self) -> bool:
        self._starts.check()
        rollout = next(iter(re.findall(rf"{ROLLOUT}: (\S+)", read(self._path) or "")), None)
        pod = api.get("pod", self._pod)
        return bool(pod and pod["metadata"]["annotations"].get(ROLLOUT) == rollout and api.is_ready(pod))

    def verify(self) -> None:
        if not wait_until(self._works, self.node["timeout"], STEADY):
            raise HostError(f"It was not ready in {self.node['timeout']} seconds.\n{self._starts.last_words()}")

    def verify_restored(self) -> None:
        self._starts = PodStarts(self._pod)
        self.verify()


class ServingPod(StaticPod):
    """The API server or etcd, without which this node answers no request."""

    @contextlib.contextmanager
    def out_of_service(self) -> Iterator[None]:
        pods = (api.get("pods", f"--selector=component={self._name}") or {}).get("items", [])
        peers = {pod["spec"]["nodeName"]: pod for pod in pods if pod["spec"]["nodeName"] != self.node["name"]}
        down = sorted(name for name, pod in peers.items() if not api.is_ready(pod))
        if self._name == "etcd" and down and len(peers) - len(down) <= (len(peers) + 1) // 2:
            raise HostError(
                f"etcd is not ready on {', '.join(down)}, so a restart here would cost it its majority. "
                "Bring that back, or retire it."
            )
        # keepalived hands the address over at once when it stops, but needs seconds to notice a stopped API server.
        hands_over = len(down) < len(peers) and has_our_keepalived() and is_active("keepalived")
        try:
            if hands_over:
                run("systemctl", "stop", "keepalived")
                wait_until(lambda: api.served_certificate(self.node["virtual_address"], self.node["port"]), 10)
            yield
        finally:
            if hands_over:
                with connection.ignored():
                    attempt("systemctl", "start", "keepalived")


class Certificate(Service):
    """The API server and etcd read a new certificate with no restart."""

    def __init__(self, node: Data, manifest: str, flag: str, port: int) -> None:
        super().__init__(node)
        self._path = api.flag(flag, manifest) or ""
        self._port = port

    def _is_served(self) -> bool:
        served = api.served_certificate(self.node["address"], self._port)
        return served is not None and ssl.DER_cert_to_PEM_cert(served) in (read(self._path) or "")

    def verify(self) -> None:
        if not wait_until(self._is_served, 90):
            raise HostError(f"Port {self._port} does not show the certificate in {self._path}.")


class Kubelet(Service):
    def _restarts(self) -> str:
        return run("systemctl", "show", "--property=NRestarts", "--value", "kubelet").strip()

    def _lease(self) -> str | None:
        return api.heartbeat(self.node["name"])

    def _node(self) -> Data | None:
        return api.get_as_kubelet(f"/api/v1/nodes/{self.node['name']}")

    def prepare(self, files: Files) -> Files:
        # A node with no pod network yet is not Ready on any settings.
        node = self._node()
        self._must_be_ready = node is None or api.is_ready(node)
        return files

    def load(self) -> None:
        self.began = time.time()
        run("systemctl", "stop", "kubelet")
        self._last_lease = self._lease()
        run("systemctl", "start", "kubelet")
        self._last_restarts = self._restarts()

    def _works(self) -> bool:
        if not is_active("kubelet") or self._restarts() != self._last_restarts:
            raise HostError(complaints(unit_log("kubelet", self.began)))
        reports = self._lease() not in (None, self._last_lease)
        return reports and (api.is_ready(self._node()) or not self._must_be_ready)

    def verify(self) -> None:
        if not wait_until(self._works, self.node["timeout"], STEADY):
            raise HostError(f"The node did not become Ready.\n{complaints(unit_log('kubelet', self.began))}")


class Balancer(Service):
    """keepalived or kube-vip. One change may take the one away and bring the other."""

    def prepare(self, files: Files) -> Files:
        self._ran_keepalived = has_our_keepalived()
        self._starts = PodStarts(f"kube-vip-{self.node['name']}")
        if manifest := files.get(KUBE_VIP):
            return {**files, KUBE_VIP: annotated(manifest, {ROLLOUT: f"id-{uuid.uuid4().hex[:12]}"})}
        return files

    def load(self) -> None:
        if has_our_keepalived():
            self._ran_keepalived = True
            run("systemctl", "enable", "keepalived")
            if attempt("systemctl", "reload-or-restart", "keepalived").status != 0:
                raise HostError(complaints(unit_log("keepalived", self.began)))
        elif self._ran_keepalived:
            run("systemctl", "disable", "--now", "keepalived")

    def _works(self) -> bool:
        if has_our_keepalived() and not is_active("keepalived"):
            raise HostError(complaints(unit_log("keepalived", self.began)))
        self._starts.check()
        has_started = read(KUBE_VIP) is None or self._starts.count() > 0
        return has_started and api.served_certificate(self.node["virtual_address"], self.node["port"]) is not None

    def verify(self) -> None:
        has_pod = read(KUBE_VIP) is not None
        # The kubelet waits ten seconds before the third start of a pod that keeps failing.
        steady = 4 * STEADY if has_pod else STEADY
        if (has_pod or has_our_keepalived()) and not wait_until(self._works, self.node["timeout"], steady):
            said = self._starts.last_words() if has_pod else complaints(unit_log("keepalived", self.began))
            raise HostError(f"It does not run, or {self.node['virtual_address']} leads to no API server.\n{said}")

    def verify_restored(self) -> None:
        """The former balancer may hold another address than the declared one."""


class Logins(StaticPod):
    """The administrator's credentials. Only kube-vip keeps them, and must start again."""

    def __init__(self, node: Data) -> None:
        super().__init__(node, "kube-vip")

    def prepare(self, files: Files) -> Files:
        return super().prepare(files) if read(KUBE_VIP) else files

    def verify(self) -> None:
        if not wait_until(lambda: api.get("node", self.node["name"]), self.node["timeout"]):
            api.kubectl("--request-timeout=5s", "get", "node", self.node["name"])
        if read(KUBE_VIP):
            super().verify()


class SnapshotTimer(Service):
    def load(self) -> None:
        run("systemctl", "daemon-reload")
        if read(f"/etc/systemd/system/{SNAPSHOT_TIMER}") is not None:
            run("systemctl", "enable", "--no-reload", SNAPSHOT_TIMER)
            if attempt("systemctl", "restart", SNAPSHOT_TIMER).status != 0:
                raise HostError(complaints(unit_log(SNAPSHOT_TIMER, self.began)))

    def verify(self) -> None:
        take_first_snapshot()

    def verify_restored(self) -> None:
        """The former service may be absent."""


def service_of(component: str, node: Data) -> Service:
    return {
        "record": lambda: Service(node),
        "etcd-snapshots": lambda: SnapshotTimer(node),
        "balancer": lambda: Balancer(node),
        "policies": lambda: ServingPod(node, "kube-apiserver") if node["member"] else Service(node),
        "apiserver-certificate": lambda: Certificate(node, "kube-apiserver", "tls-cert-file", node["port"]),
        "etcd-server-certificate": lambda: Certificate(node, "etcd", "cert-file", 2379),
        "etcd-peer-certificate": lambda: Certificate(node, "etcd", "peer-cert-file", 2380),
        "logins": lambda: Logins(node),
        "etcd": lambda: ServingPod(node, component),
        "kube-apiserver": lambda: ServingPod(node, component),
        "kube-controller-manager": lambda: StaticPod(node, component),
        "kube-scheduler": lambda: StaticPod(node, component),
        "kubelet": lambda: Kubelet(node),
    }[component]()
