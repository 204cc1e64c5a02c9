"""Carries a file between a host and Cadastre's memory, through the socket of core/converge/backup/handover.ts.

`fetch`, `copy` and a module's arguments all pass through files on the control machine. This uses only pipes.
"""

from __future__ import annotations

import base64
import itertools
import re
import shlex
import socket
from typing import Any

from ansible.constants import DEFAULT_DEBUG
from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase

ARGUMENTS = {
    "direction": {"choices": ["from-host", "to-host"], "required": True},
    "path": {"required": True},
    "socket": {"required": True},
}
# Ansible holds a command's whole output several times over.
PIECE_BYTES = 4 * 2**20
# A login may print something too, and a terminal would alter bytes that are not text.
READ_PIECE = (
    "test -r {path} && echo '<<' && dd if={path} bs={size} skip={index} count=1 status=none | base64 && echo '>>'"
)
PIECE = re.compile(r"<<\s([\w+/=\s]*)>>")
WRITE = 'umask 077 && mkdir -p "$(dirname {path})" && cat > {path}'


class ActionModule(ActionBase):
    _supports_check_mode = False

    def execute(self, command: str, given: bytes | None = None) -> str:
        done = self._low_level_execute_command(command, in_data=given)
        if done["rc"] != 0:
            raise AnsibleActionFail(f"The archive cannot be transferred (exit {done['rc']}). {done['stderr']}")
        return done["stdout"]

    def from_host(self, path: str, channel: socket.socket) -> None:
        for index in itertools.count():
            found = PIECE.search(self.execute(READ_PIECE.format(path=path, size=PIECE_BYTES, index=index)))
            if not found:
                raise AnsibleActionFail("The host sent something other than the archive.")
            channel.sendall(piece := base64.b64decode(found.group(1)))
            if len(piece) < PIECE_BYTES:
                break
        # Cadastre closes its side once it has everything.
        channel.shutdown(socket.SHUT_WR)
        channel.recv(1)

    def to_host(self, path: str, channel: socket.socket) -> None:
        with channel.makefile("rb") as stream:
            self.execute(WRITE.format(path=path), stream.read())

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result = super().run(tmp, task_vars)
        _, asked = self.validate_argument_spec(ARGUMENTS)
        if DEFAULT_DEBUG:
            raise AnsibleActionFail("ANSIBLE_DEBUG would write the cluster's keys to the log. Turn it off.")
        # A verbose connection prints what passes over it. The task's own no_log would hide its errors too.
        self._connection._play_context.no_log = True
        with socket.socket(socket.AF_UNIX) as channel:
            channel.connect(asked["socket"])
            carry = self.from_host if asked["direction"] == "from-host" else self.to_host
            carry(shlex.quote(asked["path"]), channel)
        return {**result, "changed": False}
