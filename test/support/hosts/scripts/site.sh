#!/bin/bash
# Usage: site.sh ID FOLDER. Holds a site: a bridge in a network namespace with no way out.
# It removes the site once its input closes, which happens however the test process ends.
set -euo pipefail
id=$1 folder=$2

remove() {
  set +e
  trap '' PIPE
  for host in "$folder"/hosts/*/; do
    [ -d "$host" ] && "$(dirname "$0")/power.sh" off "$id" "$host"
  done
  # SSH master connections outlive the commands that opened them.
  ip netns pids "$id" | xargs --no-run-if-empty kill -KILL
  ip netns delete "$id"
  for disk in "$folder"/hosts/*/*.disk; do
    losetup --noheadings --output NAME --associated "$disk" | xargs --no-run-if-empty losetup --detach
  done
  rm -rf --one-file-system "$folder"
}
mkdir --mode=700 "$folder" "$folder/hosts"
trap remove EXIT

ip netns add "$id"
ip -n "$id" -batch - <<IP
link set lo up
link add br0 type bridge
address add 10.77.0.1/24 dev br0
link set br0 up
IP
for key in client host; do ssh-keygen -q -t ed25519 -N '' -f "$folder/$key-key"; done
echo "10.77.0.* $(cat "$folder/host-key.pub")" >"$folder/known-hosts"
cat >"$folder/ssh-config" <<SSH
IdentityFile $folder/client-key
IdentitiesOnly yes
UserKnownHostsFile $folder/known-hosts
StrictHostKeyChecking yes
SSH
echo ready
cat >/dev/null
