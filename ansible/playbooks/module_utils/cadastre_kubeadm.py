"""Has kubeadm write, in a private folder, the files that it would give this node under the declared settings."""

from __future__ import annotations

import base64
import contextlib
import json
import re
import shutil
import tempfile
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ansible.module_utils.cadastre_api import MANIFESTS
from ansible.module_utils.cadastre_files import read
from ansible.module_utils.cadastre_process import HostError, attempt, run

Data = dict[str, Any]

FOLDER = "/etc/kubernetes/cadastre"
POLICY_PATCH = f"{FOLDER}/kube-apiserver.json"
KUBELET_CONFIGURATION = "/var/lib/kubelet/config.yaml"
KUBELET_FLAGS = "/var/lib/kubelet/kubeadm-flags.env"
UNFINISHED = "/etc/cadastre/unfinished"
# Which `command` made this node, and whether it has Cadastre's `kubelet_defaults`. An earlier release left none.
RECORD = "/etc/cadastre/kubeadm.json"
STATIC_PODS = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"]
# Each certificate that has declared names: kubeadm's phase for it, its path, and that of its authority.
CERTIFICATES = {
    "apiserver": ("apiserver", "ca"),
    "etcd-server": ("etcd/server", "etcd/ca"),
    "etcd-peer": ("etcd/peer", "etcd/ca"),
}
LOGIN = re.compile(r"(client-(?:certificate|key)-data): (\S+)")


def own_version() -> str:
    return run("kubeadm", "version", "--output=short").strip()


def running_version() -> str | None:
    """That of this host's API server."""
    found = re.search(r"image: \S+:(v\d+\.\d+\.\d+)", read(f"{MANIFESTS}/kube-apiserver.yaml") or "")
    return found.group(1) if found else None


def read_record(settings: Data) -> Data:
    """With no record, the first control node is taken to have founded the cluster."""
    assumed = {"command": "init" if settings["first"] else "join", "kubelet_defaults": False}
    return json.loads(read(RECORD) or "null") or assumed


def complaint(stderr: str) -> str:
    unknown = sorted(set(re.findall(r'Kind:"(\w+)"}: strict decoding error: (.+)', stderr)))
    said = [line for line in stderr.splitlines() if not re.match(r"[IW]\d{4} |To see the stack trace", line)]
    return "; ".join(f"{kind} has an {error}" for kind, error in unknown) or " ".join(said)


class Kubeadm:
    """`settings` is `kubeadm_settings` of the kubeadm role."""

    def __init__(self, settings: Data, record: Data, version: str, folder: Path) -> None:
        self._folder = folder
        self.node = settings[record["command"]]
        # A worker has none of its own, and kubeadm would look for a default route to fill it in.
        self.endpoint = self.node.get("controlPlane", self.node).get("localAPIEndpoint", settings["endpoint"])
        self.cluster = {**settings["cluster"], "kubernetesVersion": version}
        self.kubelet = {**(settings["kubelet_defaults"] if record["kubelet_defaults"] else {}), **settings["kubelet"]}
        self.proxy = settings["proxy"]
        self.pki = self.cluster.get("certificatesDir", "/etc/kubernetes/pki")
        self.patches = folder / "patches"
        self.patches.mkdir()
        if (declared := self.node.get("patches", {}).get("directory", FOLDER)) != FOLDER:
            shutil.copytree(declared, self.patches, dirs_exist_ok=True)
        if policy := read(POLICY_PATCH):
            (self.patches / "kube-apiserver0cadastre.json").write_text(policy)

    @classmethod
    @contextlib.contextmanager
    def staged(cls, settings: Data, record: Data, version: str) -> Iterator[Kubeadm]:
        with tempfile.TemporaryDirectory(prefix="cadastre-kubeadm-") as folder:
            yield cls(settings, record, version, Path(folder))

    def write_documents(self, *documents: Data) -> str:
        path = self._folder / "configuration.yaml"
        path.write_text("\n---\n".join(map(json.dumps, documents)))
        return str(path)

    def call(self, *arguments: str, option: str = "--config", **overrides: object) -> str:
        """Runs a phase of `kubeadm init`, or the like, as if this node had founded the cluster."""
        node = {
            "apiVersion": self.node["apiVersion"],
            "kind": "InitConfiguration",
            "localAPIEndpoint": self.endpoint,
            "nodeRegistration": self.node["nodeRegistration"],
            "patches": {"directory": str(self.patches)},
            **({"timeouts": self.node["timeouts"]} if "timeouts" in self.node else {}),
        }
        path = self.write_documents(node, {**self.cluster, **overrides}, self.kubelet, self.proxy)
        result = attempt("kubeadm", *arguments, f"{option}={path}", env={"KUBEADM_INIT_DRYRUN_DIR": str(self._folder)})
        # kubeadm only warns of a field that it does not know, and the setting would be lost in silence.
        if result.status != 0 or "strict decoding error" in result.stderr:
            raise HostError(f"kubeadm refuses the settings: {complaint(result.stderr)}")
        return result.stdout

    def _written(self, paths: list[str]) -> dict[str, str]:
        """Some versions make a folder of their own inside ours."""
        found = {file.name: file for file in self._folder.rglob("*") if file.parent != self.patches}
        return {path: found[Path(path).name].read_text() for path in paths if Path(path).name in found}

    def manifests(self) -> dict[str, str]:
        self.call("init", "phase", "control-plane", "all", "--dry-run")
        self.call("init", "phase", "etcd", "local", "--dry-run")
        return self._written([f"{MANIFESTS}/{name}.yaml" for name in STATIC_PODS])

    def kubelet_files(self) -> dict[str, str]:
        # A worker has the authority's certificate without its key, which `kubeadm init` takes for a broken setup.
        nowhere = str(self._folder / "no-certificates")
        self.call("init", "phase", "kubelet-start", "--dry-run", certificatesDir=nowhere)
        files = self._written([KUBELET_CONFIGURATION, KUBELET_FLAGS])
        return {path: text.replace(nowhere, self.pki) for path, text in files.items()}

    def patch_kubelet(self) -> None:
        """A join or an upgrade takes the kubelet's settings from the cluster. This gives the node its own instead."""
        configuration = textwrap.indent(self.kubelet_files()[KUBELET_CONFIGURATION], "    ")
        for applied in self.patches.glob("kubeletconfiguration*"):
            applied.unlink()
        patch = f'- op: replace\n  path: ""\n  value:\n{configuration}'
        (self.patches / "kubeletconfiguration+json.yaml").write_text(patch)

    def certificate(self, phase: str) -> dict[str, str]:
        """A new certificate and its key. kubeadm makes one only where there is none."""
        name, authority = CERTIFICATES[phase]
        staged = self._folder / f"pki-{phase}"
        (staged / "etcd").mkdir(parents=True)
        for suffix in ("crt", "key"):
            shutil.copy(f"{self.pki}/{authority}.{suffix}", staged / f"{authority}.{suffix}")
        self.call("init", "phase", "certs", phase, certificatesDir=str(staged))
        return {f"{self.pki}/{name}.{suffix}": (staged / f"{name}.{suffix}").read_text() for suffix in ("key", "crt")}

    def renewed(self, paths: dict[str, str]) -> dict[str, str]:
        """New files in place of these, which are given by kubeadm's names for them."""
        parts = (
            self._renewed_kubeconfig(path) if name.endswith(".conf") else self._renewed_certificate(name, path)
            for name, path in paths.items()
        )
        return {path: text for part in parts for path, text in part.items()}

    def _renewed_certificate(self, name: str, path: str) -> dict[str, str]:
        """It keeps the names of the former one, which may have been added by hand."""
        staged = self._folder / f"renewed-{name}"
        shutil.copytree(self.pki, staged)
        self.call("certs", "renew", name, certificatesDir=str(staged))
        files = [Path(path).with_suffix(suffix) for suffix in (".key", ".crt")]
        return {str(file): (staged / file.relative_to(self.pki)).read_text() for file in files}

    def _renewed_kubeconfig(self, path: str) -> dict[str, str]:
        """kubeadm renews one only in place, so the login is taken from one that it makes afresh."""
        staged = self._folder / "renewed-kubeconfigs" / Path(path).name
        self.call("init", "phase", "kubeconfig", staged.stem, f"--kubeconfig-dir={staged.parent}")
        login = dict(LOGIN.findall(staged.read_text()))
        return {path: LOGIN.sub(lambda found: f"{found[1]}: {login[found[1]]}", read(path) or "")}

    def kubelet_login(self, node: str) -> str:
        """A client certificate for a node, and then its key."""
        kubeconfig = self.call("kubeconfig", "user", "--org=system:nodes", f"--client-name=system:node:{node}")
        return "".join(base64.b64decode(data).decode() for _, data in sorted(LOGIN.findall(kubeconfig)))
