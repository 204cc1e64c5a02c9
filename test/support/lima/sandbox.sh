#!/bin/bash
# Usage: sandbox.sh FOLDER UID. The first process of new network, mount and process namespaces. It gives them a
# loopback, a user and no resolver, and ends when its input does, which ends every VM in them.
set -euo pipefail
ip link set lo up
echo 'nameserver 127.0.0.1' >"$1/resolv.conf"
{ cat /etc/passwd; echo "operator:x:$2:$2::$1:/bin/bash"; } >"$1/passwd"
mount --bind "$1/resolv.conf" /etc/resolv.conf
mount --bind "$1/passwd" /etc/passwd
echo ready
# While it waits, bash reaps the orphans. Lima would take a zombie for a VM that still runs.
cat >/dev/null
exit
