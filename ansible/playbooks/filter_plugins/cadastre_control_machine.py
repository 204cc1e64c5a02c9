"""The part of the preflight that looks at the control machine."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ansible.release import __version__ as ansible_version

# Before this, a templated number reaches kubeadm as text.
OLDEST_ANSIBLE = (2, 19)


def lacks(cadastre: dict[str, Any]) -> Iterator[str]:
    topology, root = cadastre["topology"], Path(cadastre["root"])
    air_gap = topology["kubernetes"].get("air_gap", {})
    if tuple(int(part) for part in ansible_version.split(".")[:2]) < OLDEST_ANSIBLE:
        yield f"The install needs ansible-core 2.19 or later, not {ansible_version}. Run: pipx install ansible-core"
    if topology["network"]["cni"] == "cilium" and not shutil.which("helm"):
        yield "Cilium is installed with Helm, which is not on this machine's PATH. Install Helm."
    if folder := air_gap.get("binaries"):
        missing = [name for name in ("kubeadm", "kubelet", "kubectl") if not (root / folder / name).is_file()]
        if missing:
            yield f"{folder} lacks {', '.join(missing)}. Add what is missing, or correct kubernetes.air_gap.binaries."
    if (folder := air_gap.get("images")) and not any((root / folder).glob("*.tar")):
        yield f"{folder} holds no .tar archive. Add the images, or correct kubernetes.air_gap.images."


def problems(cadastre: dict[str, Any], purpose: str) -> list[str]:
    return list(lacks(cadastre)) if purpose == "bootstrap" else []


class FilterModule:
    def filters(self) -> dict[str, Callable[..., list[str]]]:
        return {"cadastre_control_machine_problems": problems}
