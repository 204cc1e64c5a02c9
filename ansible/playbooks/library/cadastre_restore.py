"""Takes one control node through one stage of a restore. Every control node ends a stage before any begins the next.

Each stage can be run again from the first, whatever an interrupted run has left.
"""

from __future__ import annotations

import fcntl
import json
import os
import re
import shutil
import tarfile
import time
from pathlib import Path

from ansible.module_utils import cadastre_api as api
from ansible.module_utils.cadastre_archive import KEYS, SNAPSHOT, lacks_etcdutl
from ansible.module_utils.cadastre_etcd import (
    CTR,
    MANIFEST,
    Tools,
    empty_folder,
    image_in,
    stored_name,
    timestamp,
)
from ansible.module_utils.cadastre_files import read, write
from ansible.module_utils.cadastre_kubeadm import (
    KUBELET_CONFIGURATION,
    RECORD,
    STATIC_PODS,
    UNFINISHED,
    Kubeadm,
    own_version,
    read_record,
    running_version,
)
from ansible.module_utils.cadastre_module import PRIVATE_JSON, Data, serve
from ansible.module_utils.cadastre_process import (
    HostError,
    attempt,
    connection,
    run,
    unit_log,
    wait_until,
)
from ansible.module_utils.cadastre_services import complaints

STAGES = ["unpack", "stop", "replace", "start", "finish"]
ARGUMENTS = {
    "stage": {"choices": STAGES, "required": True},
    # `restore_request` of the restore role.
    "request": {"type": "dict", "required": True},
    "settings": PRIVATE_JSON,
}

KUBELET_KUBECONFIG = "/etc/kubernetes/kubelet.conf"


def is_new() -> bool:
    """The kubelet's configuration is the last file that a reinstalled host gets."""
    return not os.path.exists(KUBELET_CONFIGURATION)


def minor(version: str) -> list[int]:
    return [int(part) for part in version.split(".")[:2]]


def running_containers() -> list[str]:
    """Those of the control plane."""
    pods = 'labels."io.kubernetes.pod.namespace"==kube-system'
    filters = [f'{pods},labels."io.kubernetes.container.name"=={name}' for name in STATIC_PODS]
    containers = run(*CTR, "containers", "list", "--quiet", *filters).split()
    tasks = [line.split() for line in run(*CTR, "tasks", "list").splitlines()]
    return [task[0] for task in tasks if task[0] in containers and task[-1] != "STOPPED"]


def last_words(program: str) -> str:
    logs = sorted(Path("/var/log/pods").glob(f"kube-system_{program}-*/*/*.log"), key=os.path.getmtime)
    entries = (read(logs[-1]) or "").splitlines() if logs else []
    return complaints([entry.split(" ", 3)[-1] for entry in entries])


class Restore:
    def __init__(self, request: Data, kubeadm: Kubeadm, record: Data) -> None:
        self._request = request
        self._name = request["name"]
        self._kubeadm = kubeadm
        self._record = record
        self._manifest = kubeadm.manifests()[str(MANIFEST)] if is_new() else read(MANIFEST)
        if not self._manifest:
            raise HostError(f"{self._name} is a node with no {MANIFEST}. Reinstall it, and restore again.")
        self._data = Path(re.findall(r"--data-dir=(\S+)", self._manifest)[-1])
        # Inside the data folder, which may be a disk of its own, so that one rename puts the new data in place.
        self._work = self._data / "cadastre-restore"

    def unpack(self) -> None:
        """Makes this member's new data beside the old. Whatever runs here goes on running."""
        run("systemctl", "start", "containerd")
        if not stored_name(image_in(self._manifest)):
            self._kubeadm.call("config", "images", "pull")
        self._data.mkdir(mode=0o700, parents=True, exist_ok=True)
        tools = Tools(self._manifest, empty_folder(self._work))
        try:
            self._make_member(tools)
        except BaseException:
            shutil.rmtree(self._work)
            raise

    def _make_member(self, tools: Tools) -> None:
        request = self._request
        if minor(version := tools.version()) < minor(request["etcd_version"]):
            raise HostError(
                f"The snapshot is of etcd {request['etcd_version']}, which {version} cannot read. "
                "Correct etcd's image in kubeadm_cluster_configuration."
            )
        if not (file_tool := tools.file_tool()):
            raise HostError(lacks_etcdutl(tools.image))
        snapshot = self._work / "snapshot.db"
        with tarfile.open(request["archive"]) as archive, snapshot.open("wb") as file:
            shutil.copyfileobj(archive.extractfile(SNAPSHOT), file)
        peers = {name: f"https://{address}:2380" for name, address in request["members"].items()}
        tools.call(
            file_tool,
            "snapshot",
            "restore",
            str(snapshot),
            f"--data-dir={self._work / 'data'}",
            f"--name={self._name}",
            f"--initial-advertise-peer-urls={peers[self._name]}",
            f"--initial-cluster={','.join(f'{name}={url}' for name, url in peers.items())}",
            # With another token it is another cluster, which a member that still has the old data cannot join.
            f"--initial-cluster-token=cadastre-{request['revision']}",
            f"--bump-revision={request['bump']}",
            "--mark-compacted",
        )
        snapshot.unlink()

    def stop(self) -> None:
        """Other pods go on running. etcd survives being killed, and the API server would wait for its clients."""
        write({UNFINISHED: "restore\n"})
        run("systemctl", "stop", "kubelet")

        def have_stopped() -> bool:
            containers = running_containers()
            for container in containers:
                attempt(*CTR, "tasks", "kill", "--signal=SIGKILL", container)
            return not containers

        if not wait_until(have_stopped, 60, steady=1):
            raise HostError(f"The control plane of {self._name} does not stop. Reboot it, and restore again.")

    def replace(self) -> None:
        """The former data and keys are kept in the data folder."""
        with tarfile.open(self._request["archive"]) as archive:
            keys = {path: archive.extractfile(name).read().decode() for name, path in KEYS.items()}
        former = self._data / f"before-restore-{timestamp()}"
        with connection.ignored():
            replaced = {path: text for path in keys if (text := read(path)) not in (None, keys[path])}
            write({f"{former}{path}": text for path, text in replaced.items()})
            write(keys)
            if (self._data / "member").exists():
                former.mkdir(mode=0o700, exist_ok=True)
                (self._data / "member").rename(former / "member")
            (self._work / "data/member").rename(self._data / "member")
            shutil.rmtree(self._work)
            os.sync()

    def start(self) -> None:
        run("systemctl", "enable", "--quiet", "kubelet")
        if is_new():
            self._configure()
        run("systemctl", "start", "kubelet")

    def _configure(self) -> None:
        """The phases of `kubeadm init` that write a host's files. The rest is in the snapshot."""
        users = ["admin", "controller-manager", "scheduler", "kubelet"]
        users += ["super-admin"] if self._record["command"] == "init" else []
        phases = ["certs all", *(f"kubeconfig {user}" for user in users), "etcd local", "control-plane all"]
        write({RECORD: json.dumps(self._record)})
        for phase in [*phases, "kubelet-start"]:
            self._kubeadm.call("init", "phase", *phase.split())

    def finish(self) -> None:
        self._await_api()
        self._check_revision()
        # The first certificate is in the file itself. This points the kubelet at the one that it renews.
        if "client-certificate-data" in (read(KUBELET_KUBECONFIG) or ""):
            wait_until(lambda: os.path.exists(api.KUBELET_CERTIFICATE), 60)
            self._kubeadm.call("init", "phase", "kubelet-finalize", "all")
        # A node that is newer than the backup has registered afresh.
        if not wait_until(lambda: api.get("node", self._name), self._request["timeout"]):
            raise HostError(f"The kubelet of {self._name} does not register. See journalctl --unit=kubelet there.")
        labels = api.kubectl("get", "node", self._name, "--output=jsonpath={.metadata.labels}")
        if self._request["control_label"] not in labels:
            self._kubeadm.call("init", "phase", "mark-control-plane")

    def _await_api(self) -> None:
        began, seconds = time.time(), self._request["timeout"]
        ask = [*api.kubectl_command(), "--request-timeout=5s", "get", "--raw=/readyz"]
        if wait_until(lambda: attempt(*ask).status == 0, seconds, steady=2):
            return
        said = {program: last_words(program) for program in ("etcd", "kube-apiserver")}
        said |= {"kubelet": complaints(unit_log("kubelet", began)), "kubectl": attempt(*ask).stderr.strip()}
        lines = [f"{program}: {words}" for program, words in said.items() if words]
        problem = f"The API server of {self._name} was not ready in {seconds} seconds."
        raise HostError("\n".join([problem, *lines, "Correct the cause, and restore again."]))

    def _check_revision(self) -> None:
        """An API server that answers may still be reading the old data."""
        listing = json.loads(api.kubectl("get", "--raw=/api/v1/namespaces?limit=1"))
        if int(revision := listing["metadata"]["resourceVersion"]) < int(self._request["revision"]):
            raise HostError(f"{self._name} serves revision {revision}, which is not the restored data. Restore again.")


def restore(stage: str, request: Data, settings: Data) -> Data:
    with open("/run/cadastre-restore.lock", "w") as lock:
        # An interrupted run may still be ending its stage.
        fcntl.flock(lock, fcntl.LOCK_EX)
        record = read_record(settings) | ({"kubelet_defaults": True} if is_new() else {})
        with Kubeadm.staged(settings, record, running_version() or own_version()) as kubeadm:
            getattr(Restore(request, kubeadm, record), stage)()
    return {"changed": True}


if __name__ == "__main__":
    serve(ARGUMENTS, restore)
