"""Streams a playbook's progress to Cadastre, one JSON object a line. core/systems/ansible/events.ts is the reader."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import threading
from collections.abc import Iterable, Mapping
from typing import Any

from ansible.plugins.callback import CallbackBase

DOCUMENTATION = """
name: cadastre_events
type: notification
short_description: Streams structured events to Cadastre
description: Writes to the file descriptor named by CADASTRE_EVENT_FD, and does nothing where that is not set.
"""

HIDDEN = "The task failed, and no_log hides why."
# The lists to which any task of the built-in playbooks may add with set_stats.
REPORTS = ("cadastre_actions", "cadastre_host_files", "cadastre_left_out", "cadastre_notices")
# The modules that change one file, which their argument `dest` or `path` names.
FILE_MODULES = ("assemble", "blockinfile", "copy", "file", "get_url", "ini_file", "lineinfile", "replace", "template")
# The tasks that do no work of their own. A tag on an include does not reach the tasks that it brings in.
PREAMBLE_MODULES = ("gather_facts", "include_role", "include_tasks", "meta", "validate_argument_spec")


def parts(result: Any) -> tuple[Any, Any, Mapping[str, Any]]:
    """A result's host, task and data, which ansible-core made public in 2.19."""
    if hasattr(result, "result"):
        return result.host, result.task, result.result
    return result._host, result._task, result._result


def explain(data: Mapping[str, Any]) -> str:
    """Why a task failed. Ansible has already censored the data of a no_log task."""
    if "censored" in data:
        return HIDDEN
    items = data.get("results")
    for item in items if isinstance(items, list) else []:
        if isinstance(item, Mapping) and (item.get("failed") or item.get("unreachable")):
            return explain(item)
    detail = data.get("stderr") or data.get("module_stderr") or (data.get("stdout") if data.get("rc") else None)
    said = [str(part).strip() for part in (data.get("msg") or data.get("reason"), detail) if part]
    return "\n".join(said) or "The task failed with no message."


def tags_of(tasks: Iterable[Any]) -> set[str]:
    """The words with which --tags selects some of the tasks."""
    words: set[str] = set()
    for task in tasks:
        words |= {"all", "tagged" if task.tags else "untagged", *map(str, task.tags)}
    return words


def tasks_of(play: Any) -> list[Any]:
    """A play's tasks, but for those that an include brings in. Compiling takes time, and only --tags needs it."""
    if set(play.only_tags) == {"all"}:
        return []
    return [task for block in play.compile() for task in block.get_tasks()]


def does_work(task: Any) -> bool:
    return task.action.split(".")[-1] not in PREAMBLE_MODULES


def plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, (set, frozenset)) else str(value)


def exact(value: Any) -> Any:
    """A long identifier goes as text, since JavaScript would round it to someone else's."""
    if isinstance(value, Mapping):
        return {key: exact(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [exact(item) for item in value]
    return str(value) if isinstance(value, int) and abs(value) >= 2**53 else value


def hide_censored_errors() -> None:
    """ansible-core 2.20 prints a failed task's message even under no_log, and Cadastre keeps what it prints."""
    show = getattr(CallbackBase, "_handle_exception", None)

    def show_unless_censored(self: CallbackBase, result: Any, *args: Any, **kwargs: Any) -> None:
        if "censored" in result:
            result.pop("exception", None)
        show(self, result, *args, **kwargs)

    if show:
        CallbackBase._handle_exception = show_unless_censored


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "notification"
    CALLBACK_NAME = "cadastre_events"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        # Taken out of the environment, so that an Ansible started by a task does not write to a stranger's file.
        descriptor = os.environ.pop("CADASTRE_EVENT_FD", None)
        self.disabled = descriptor is None
        if descriptor is None:
            return
        self._channel = int(descriptor)
        self._play: Any = None
        self._has_hosts = False
        self._reports: dict[str, list[Any]] = {}
        self._tags: set[str] = set()
        hide_censored_errors()
        os.set_blocking(self._channel, True)
        os.set_inheritable(self._channel, False)
        threading.Thread(target=self._stop_with_cadastre, daemon=True).start()

    def _stop_with_cadastre(self) -> None:
        """The channel closes when Cadastre is killed. Its lock is then free, so this run must not go on."""
        with contextlib.suppress(OSError):
            os.read(self._channel, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    def _send(self, event: str, **fields: Any) -> None:
        line = (json.dumps({"event": event, **fields}, default=plain) + "\n").encode()
        while line:
            line = line[os.write(self._channel, line) :]

    def _report(self, result: Any, outcome: str) -> None:
        host, task, data = parts(result)
        if outcome == "skipped" or does_work(task):
            self._tags |= tags_of([task])
        if not self._has_hosts:
            # A play may end itself before it gets to a task, because there is nothing left to do.
            self._tags |= tags_of(filter(does_work, tasks_of(self._play)))
            self._has_hosts = True
        message = explain(data) if outcome in ("failed", "unreachable") else None
        self._send("result", host=host.get_name(), task=task.get_name(), outcome=outcome, message=message)

    def _report_file(self, result: Any) -> None:
        host, task, data = parts(result)
        if not (task.check_mode and data.get("changed") and task.action.split(".")[-1] in FILE_MODULES):
            return
        path = task.args.get("dest") or task.args.get("path")
        if "censored" in data:
            path = "(a file that no_log hides)"
        if path:
            self._send("file", host=str(task.delegate_to or host.get_name()), path=str(path))

    def _gather_reports(self, result: Any) -> None:
        """Ansible's own sum silently drops a list whose internal type differs from the first one's."""
        for name, entries in parts(result)[2].get("ansible_stats", {}).get("data", {}).items():
            if name in REPORTS and isinstance(entries, list):
                self._reports.setdefault(name, []).extend(entries)

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self._play = play
        self._has_hosts = False

    def v2_playbook_on_no_hosts_matched(self) -> None:
        hosts = self._play.hosts
        pattern = hosts if isinstance(hosts, str) else ",".join(map(str, hosts))
        self._send("no-hosts", play=self._play.get_name(), pattern=pattern, tags=tags_of(tasks_of(self._play)))

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        self._send("task", task=task.get_name())

    def v2_playbook_on_handler_task_start(self, task: Any) -> None:
        self._send("task", task=task.get_name())

    def v2_runner_on_ok(self, result: Any) -> None:
        self._report(result, "changed" if result.is_changed() else "ok")
        if "results" not in parts(result)[2]:
            self.v2_runner_item_on_ok(result)

    def v2_runner_item_on_ok(self, result: Any) -> None:
        self._report_file(result)
        self._gather_reports(result)

    def v2_runner_on_skipped(self, result: Any) -> None:
        self._report(result, "skipped")

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self._report(result, "ignored" if ignore_errors else "failed")

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self._report(result, "unreachable")

    def v2_runner_retry(self, result: Any) -> None:
        self._report(result, "retrying")

    def v2_playbook_on_stats(self, stats: Any) -> None:
        published: dict[str, Any] = {}
        # What was published for the whole run wins over what was published for one host.
        for scope in sorted(stats.custom, key=lambda name: name == "_run"):
            published.update(stats.custom[scope])
        published.update(self._reports)
        failed = [host for host in stats.processed if stats.failures.get(host) or stats.dark.get(host)]
        changed = sum(stats.changed.values())
        self._send("recap", changed=changed, failed=failed, published=exact(published), tags=self._tags)
