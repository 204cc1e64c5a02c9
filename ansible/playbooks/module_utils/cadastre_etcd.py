"""Takes and checks snapshots of this host's etcd, with the tools in etcd's own image.

It needs no API server, no kubelet, and no certificate but the authority's. The snapshot timer runs this file as a
program, with the folder and the number of snapshots to keep, so it imports nothing of Cadastre's.
"""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import time
import uuid
from pathlib import Path

MANIFEST = Path("/etc/kubernetes/manifests/etcd.yaml")
AUTHORITY = Path("/etc/kubernetes/pki/etcd")
CTR = ["ctr", "--namespace=k8s.io"]
DIGEST_BYTES = 32
BLOCK_BYTES = 2**20
SAVE_SECONDS = 900


class EtcdError(OSError):
    """A failure whose message is for the operator."""


def run(*command: str) -> str:
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        said = (result.stderr or result.stdout).strip().splitlines()
        raise EtcdError("\n".join(said[-3:]) or f"{command[0]} exited {result.returncode}.")
    return result.stdout


def image_in(manifest: str) -> str:
    return re.findall(r"^ +image: (\S+)", manifest, re.MULTILINE)[0]


def stored_name(image: str) -> str | None:
    """containerd keeps a short name with its registry before it."""
    names = run(*CTR, "images", "list", "--quiet").split()
    return next((name for name in names if name in (image, f"docker.io/{image}", f"docker.io/library/{image}")), None)


def timestamp() -> str:
    return time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())


def empty_folder(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700, parents=True)
    return folder


def require_checksum(snapshot: Path) -> None:
    """etcd ends a snapshot with the SHA-256 of all that comes before."""
    digest = hashlib.sha256()
    with snapshot.open("rb") as file:
        for left in range(snapshot.stat().st_size - DIGEST_BYTES, 0, -BLOCK_BYTES):
            digest.update(file.read(min(left, BLOCK_BYTES)))
        if file.read() != digest.digest():
            raise EtcdError("The snapshot does not match its checksum. Check this host's disk and memory.")
        os.fsync(file.fileno())


class Tools:
    """Runs etcd's programs in a container that sees one private folder of the host."""

    def __init__(self, manifest: str, folder: Path) -> None:
        self.image = stored_name(image_in(manifest)) or image_in(manifest)
        self._folder = folder

    @classmethod
    def of_this_host(cls, folder: Path) -> Tools:
        if not MANIFEST.exists():
            raise EtcdError(f"This host runs no etcd: it has no {MANIFEST}.")
        return cls(MANIFEST.read_text(), folder)

    def call(self, *command: str) -> str:
        mount = f"--mount=type=bind,src={self._folder},dst={self._folder},options=rbind:rw"
        return run(*CTR, "run", "--rm", "--net-host", mount, self.image, f"cadastre-{uuid.uuid4().hex}", *command)

    def version(self) -> str:
        return re.findall(r"\d+\.\d+\.\d+", self.call("etcdctl", "version"))[0]

    def file_tool(self) -> str | None:
        """What checks and restores a snapshot's file. etcdctl lost that job in 3.6, and some images lack etcdutl."""
        if self.version().startswith(("3.4.", "3.5.")):
            return "etcdctl"
        try:
            self.call("etcdutl", "version")
        except EtcdError as error:
            if "executable file not found" not in str(error):
                raise
            return None
        return "etcdutl"

    def ask(self, *arguments: str) -> str:
        """Asks the member on this host, over loopback. Its certificate is not checked, since it may have expired."""
        client = self._client_certificate()
        access = [f"--cert={client}.crt", f"--key={client}.key", "--insecure-skip-tls-verify"]
        return self.call("etcdctl", "--endpoints=https://127.0.0.1:2379", *access, *arguments)

    def revision(self) -> int:
        """It fails without a majority, and returns only once this member has all that the others agreed on."""
        answer = self.ask("--command-timeout=15s", "--write-out=json", "get", "cadastre")
        return int(json.loads(answer)["header"]["revision"])

    def save(self) -> Path:
        """A snapshot in the folder, which matches its checksum."""
        snapshot = self._folder / "snapshot.db"
        # Otherwise an etcd that is down would be waited for as long as a large snapshot.
        self.ask("--command-timeout=15s", "endpoint", "status")
        self.ask(f"--command-timeout={SAVE_SECONDS}s", "snapshot", "save", str(snapshot))
        require_checksum(snapshot)
        return snapshot

    def _client_certificate(self) -> Path:
        """A new one for each use. The authority's key is only linked, so no copy of it can be left behind."""
        pki = self._folder / "pki"
        if not pki.exists():
            (pki / "etcd").mkdir(parents=True)
            for name in ("ca.crt", "ca.key"):
                (pki / "etcd" / name).symlink_to(AUTHORITY / name)
            settings = pki / "kubeadm.yaml"
            settings.write_text(certificate_settings(pki))
            run("kubeadm", "init", "phase", "certs", "etcd-healthcheck-client", f"--config={settings}")
        return pki / "etcd/healthcheck-client"


def certificate_settings(pki: Path) -> str:
    """With no version and no address, kubeadm would ask the internet and the routing table. Neither is used."""
    node = {
        "kind": "InitConfiguration",
        "localAPIEndpoint": {"advertiseAddress": "192.0.2.1"},
        "nodeRegistration": {"name": "snapshot", "criSocket": "unix:///run/containerd/containerd.sock"},
    }
    cluster = {
        "kind": "ClusterConfiguration",
        "kubernetesVersion": run("kubeadm", "version", "--output=short").strip(),
        "certificatesDir": str(pki),
        "certificateValidityPeriod": "1h",
    }
    return "\n---\n".join(json.dumps({"apiVersion": "kubeadm.k8s.io/v1beta4", **each}) for each in (node, cluster))


def keep_snapshot(folder: Path, kept: int) -> None:
    """Older snapshots go only once the new one has been checked."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open("/run/cadastre-etcd-snapshot.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        work = empty_folder(folder / ".new")
        try:
            snapshot = Tools.of_this_host(work).save()
            snapshot.rename(folder / f"etcd-{timestamp()}.db")
        finally:
            shutil.rmtree(work)
        for old in sorted(folder.glob("etcd-*.db"), reverse=True)[kept:]:
            old.unlink()


if __name__ == "__main__":
    try:
        keep_snapshot(Path(sys.argv[1]).resolve(), int(sys.argv[2]))
    except OSError as error:
        sys.exit(str(error))
