"""Writes files whole, and keeps the former ones until a change is known to work."""

from __future__ import annotations

import io
import os
import tarfile
from collections.abc import Mapping
from pathlib import Path

# Each file's text by its path, and None for a file that is absent.
Files = Mapping[str, str | None]

BACKUPS = Path("/etc/cadastre/rollout")
ROLLOUT_LOCK = "/run/cadastre-rollout.lock"
PRIVATE_FOLDERS = (Path("/etc/kubernetes/cadastre"), BACKUPS)
PUBLIC_SUFFIXES = (".crt", ".service", ".timer", "keepalived.conf")


def read(path: str | Path) -> str | None:
    try:
        return Path(path).read_text(encoding="utf-8")
    except FileNotFoundError:
        return None


def mode_of(path: Path) -> int:
    if path.exists():
        return path.stat().st_mode & 0o777
    return 0o644 if path.name.endswith(PUBLIC_SUFFIXES) else 0o600


def replace(path: Path, content: bytes) -> None:
    """The kubelet ignores a manifest whose name starts with a dot, so it never sees half of one."""
    path.parent.mkdir(mode=0o700 if path.parent in PRIVATE_FOLDERS else 0o755, parents=True, exist_ok=True)
    staged = path.with_name(f".{path.name}.new")
    staged.touch(mode=0o600)
    with staged.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    staged.chmod(mode_of(path))
    staged.replace(path)


def write(files: Files) -> None:
    for path, text in files.items():
        if text is None:
            Path(path).unlink(missing_ok=True)
        elif text != read(path):
            replace(Path(path), text.encode())


def unfinished_changes() -> list[str]:
    return sorted(path.stem for path in BACKUPS.glob("*.tar"))


class Backup:
    """A component's former files. While it exists the change is unfinished, and the next run takes it up again.

    It is an archive so that an operator can restore it with tar, should a power cut leave no API server.
    """

    def __init__(self, component: str) -> None:
        self._path = BACKUPS / f"{component}.tar"

    def exists(self) -> bool:
        return self._path.exists()

    def take(self, paths: Files) -> Files:
        """The last files that are known to work: those of an earlier backup, if there is one."""
        former = {path: read(path) for path in paths} | self._held()
        content = io.BytesIO()
        with tarfile.open(fileobj=content, mode="w") as archive:
            for path, text in former.items():
                if text is not None:
                    entry = tarfile.TarInfo(path)
                    entry.size = len(text.encode())
                    entry.mode = mode_of(Path(path))
                    archive.addfile(entry, io.BytesIO(text.encode()))
        replace(self._path, content.getvalue())
        return former

    def discard(self) -> None:
        self._path.unlink(missing_ok=True)

    def _held(self) -> dict[str, str]:
        if not self.exists():
            return {}
        with tarfile.open(self._path) as archive:
            return {entry.name: file.read().decode() for entry in archive if (file := archive.extractfile(entry))}
