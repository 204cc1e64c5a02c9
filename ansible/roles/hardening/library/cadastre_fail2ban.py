"""Adds addresses to the list of those that fail2ban never bans, and tells what it needs of this host."""

from __future__ import annotations

import ipaddress
import re
import shutil
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

ARGUMENTS = {
    "path": {"required": True},
    "addresses": {"type": "list", "elements": "str", "required": True},
}
# Without it fail2ban cannot read the journal, and Debian 12 has no other log.
JOURNAL_READER = "/usr/lib/python3/dist-packages/systemd/journal.py"


def note(path: Path, addresses: list[str]) -> None:
    known = path.read_text().split() if path.exists() else []
    # fail2ban writes an address in its shortest form, and without a zone.
    wanted = {str(ipaddress.ip_address(address.partition("%")[0])) for address in addresses}
    if wanted.issubset(known):
        return
    path.parent.mkdir(mode=0o755, parents=True, exist_ok=True)
    staged = path.with_name(f".{path.name}.new")
    staged.write_text("".join(f"{address}\n" for address in sorted(wanted.union(known))))
    staged.replace(path)


def missing_packages() -> list[str]:
    present = {
        "fail2ban": shutil.which("fail2ban-client"),
        "python3-systemd": Path(JOURNAL_READER).exists(),
        "iptables": shutil.which("iptables"),
    }
    return [package for package, is_present in present.items() if not is_present]


def sshd_ports(module: AnsibleModule) -> list[str]:
    _, settings, _ = module.run_command(["sshd", "-T"], check_rc=True)
    return sorted(set(re.findall(r"^listenaddress \S+:(\d+)", settings, re.MULTILINE)))


def main() -> None:
    module = AnsibleModule(ARGUMENTS, supports_check_mode=True)
    if not module.check_mode:
        note(Path(module.params["path"]), module.params["addresses"])
    module.exit_json(changed=False, missing=missing_packages(), ports=sshd_ports(module))


if __name__ == "__main__":
    main()
