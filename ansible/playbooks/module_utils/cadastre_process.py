"""Runs programs and waits for conditions, only for as long as the run that asked for them is there.

SSH does not end a command whose client has gone, so a drain or an upgrade would otherwise go on with nobody watching.
"""

from __future__ import annotations

import contextlib
import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

POLL_SECONDS = 0.5


class HostError(Exception):
    """A failure whose message is for the operator."""


class RunInterruptedError(Exception):
    """Nobody is left to read the result."""


class Result(NamedTuple):
    status: int
    stdout: str
    stderr: str


class Connection:
    """The link to the control machine. With a terminal its end is a signal, and without one a closed pipe."""

    def __init__(self) -> None:
        self._hung_up = False
        self._watched = True
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._hang_up)

    def _hang_up(self, *_: object) -> None:
        self._hung_up = True

    def check(self) -> None:
        # A new one each time, since two threads may not share one.
        output = select.poll()
        output.register(sys.stdout, 0)
        if self._watched and (self._hung_up or output.poll(0)):
            raise RunInterruptedError

    @contextlib.contextmanager
    def ignored(self) -> Iterator[None]:
        """For the few steps that leave the host in order."""
        self._watched = False
        try:
            yield
        finally:
            self._watched = True


connection = Connection()


def attempt(*command: str, stdin: str = "", env: Mapping[str, str] | None = None) -> Result:
    with tempfile.TemporaryFile("w+") as given:
        given.write(stdin)
        given.seek(0)
        try:
            process = subprocess.Popen(
                command,
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env={**os.environ, **(env or {})},
                encoding="utf-8",
                errors="replace",
                start_new_session=True,
            )
        except OSError as error:
            return Result(127, "", f"{command[0]}: {error.strerror}")
    while True:
        with contextlib.suppress(subprocess.TimeoutExpired):
            stdout, stderr = process.communicate(timeout=POLL_SECONDS)
            return Result(process.returncode, stdout, stderr)
        try:
            connection.check()
        except RunInterruptedError:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            raise


def run(*command: str, stdin: str = "") -> str:
    """What a program printed. If it fails, the error holds what it said."""
    result = attempt(*command, stdin=stdin)
    if result.status != 0:
        raise HostError((result.stderr or result.stdout).strip() or f"{command[0]} exited {result.status}.")
    return result.stdout


def wait_until(condition: Callable[[], object], seconds: float, steady: float = 0) -> bool:
    """Whether the condition came to hold in time, and then held for `steady` seconds."""
    deadline = time.monotonic() + seconds
    since = None
    while True:
        connection.check()
        since = (since or time.monotonic()) if condition() else None
        if since and time.monotonic() - since >= steady:
            return True
        if not since and time.monotonic() > deadline:
            return False
        time.sleep(2 * POLL_SECONDS)


def wait_for_success(check: Callable[[], None], seconds: float) -> None:
    """Repeats a check until it raises no HostError. Once the time is up, its last error stands."""
    deadline = time.monotonic() + seconds
    while True:
        connection.check()
        try:
            return check()
        except HostError:
            if time.monotonic() > deadline:
                raise
        time.sleep(4 * POLL_SECONDS)


def unit_log(unit: str, since: float) -> list[str]:
    attempt("journalctl", "--sync")
    return attempt("journalctl", f"--unit={unit}", f"--since=@{since:.6f}", "--output=cat").stdout.splitlines()
