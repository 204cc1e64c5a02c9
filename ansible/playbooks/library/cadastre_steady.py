"""Waits until this host's API server is ready, and stays so. It changes nothing.

A new containerd or kubelet may start the static pods anew, a few seconds after it finds them. The API server then
refuses connections, and for a moment even its administrator.
"""

from __future__ import annotations

from ansible.module_utils.cadastre_api import kubectl_command
from ansible.module_utils.cadastre_module import Data, serve
from ansible.module_utils.cadastre_process import HostError, attempt, wait_until

ARGUMENTS = {"timeout": {"type": "int", "required": True}}

STEADY_SECONDS = 15


def is_ready() -> bool:
    return attempt(*kubectl_command(), "--request-timeout=5s", "get", "--raw=/readyz").status == 0


def wait(timeout: int) -> Data:
    if not wait_until(is_ready, timeout, STEADY_SECONDS):
        raise HostError(f"After {timeout} seconds, the API server does not stay ready. See journalctl --unit=kubelet.")
    return {"changed": False}


if __name__ == "__main__":
    serve(ARGUMENTS, wait)
