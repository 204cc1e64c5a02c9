#!/bin/bash
# Usage: power.sh on SITE_ID HOST_FOLDER BASE ADDRESS | power.sh off SITE_ID HOST_FOLDER
# A host is systemd under systemd-nspawn, on an overlay that keeps its disk from one boot to the next.
# It shares this machine's kernel and root user, so it is no security boundary.
set -euo pipefail
site=$2 host=${3%/}
name=$(basename "$host")
id=$site-$name

# The host's own cgroup in each hierarchy, below ours. This is what confines its systemd and kubelet.
own_cgroups() {
  local controllers path
  while IFS=: read -r _ controllers path; do
    controllers=${controllers#name=}
    echo "/sys/fs/cgroup/${controllers:-unified}${path%/}/$id"
  done </proc/self/cgroup
}

enter_cgroups() {
  own_cgroups >"$host/cgroups"
  while read -r cgroup; do
    mkdir -p "$cgroup"
    for setting in cpuset.cpus cpuset.mems; do
      [ ! -f "$cgroup/$setting" ] || cat "$cgroup/../$setting" >"$cgroup/$setting"
    done
    echo $$ >"$cgroup/cgroup.procs"
  done <"$host/cgroups"
}

plug_in() {
  ip netns add "$id"
  ip -n "$site" link add "v${1##*.}" master br0 up type veth peer name eth0 netns "$id"
  ip -n "$id" -batch - <<IP
link set lo up
address add $1/24 dev eth0
link set eth0 up
route add default via 10.77.0.1
IP
  echo "v${1##*.}" >"$host/port"
}

boot() {
  local disks=() keys=$host/../..
  mkdir -p "$host"/{upper,work,root,containerd,kubelet} /run/systemd
  mount -t overlay -o "lowerdir=$1/root,upperdir=$host/upper,workdir=$host/work" overlay "$host/root"
  mount -t tmpfs tmpfs /run/systemd
  echo "$name" >"$host/root/etc/hostname"
  grep -qw "$name" "$host/root/etc/hosts" || echo "127.0.1.1 $name" >>"$host/root/etc/hosts"
  install -m 600 "$keys/host-key" "$host/root/etc/ssh/ssh_host_ed25519_key"
  for home in root home/ops; do install -D -m 644 "$keys/client-key.pub" "$host/root/$home/.ssh/authorized_keys"; done
  install "$(dirname "$0")/init.sh" "$host/root/usr/local/sbin/test-init"
  for disk in "$host"/*.disk; do
    [ -f "$disk" ] || continue
    device=$(losetup --find --show --nooverlap "$disk")
    disks+=("$(basename "$disk" .disk),$device,$(stat --format=%Hr,%Lr "$device")")
  done
  SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=0 SYSTEMD_NSPAWN_API_VFS_WRITABLE=network exec systemd-nspawn \
    --directory="$host/root" --machine="$name" --register=no --keep-unit --console=read-only --link-journal=no \
    --resolv-conf=off --timezone=off --network-namespace-path="/run/netns/$id" \
    --capability=CAP_NET_ADMIN,CAP_IPC_LOCK,CAP_BPF,CAP_PERFMON --system-call-filter='@keyring bpf' \
    --bind="$host/containerd:/var/lib/containerd" --bind="$host/kubelet:/var/lib/kubelet" \
    /usr/local/sbin/test-init "${disks[@]}"
}

# Cuts the power: an orderly halt takes minutes once pods run.
power_off() {
  [ -f "$host/cgroups" ] || return 0
  ip -n "$site" link delete "$(cat "$host/port")" || true
  while read -r cgroup; do
    for _ in {1..100}; do
      [ -d "$cgroup" ] || break
      find "$cgroup" -name cgroup.procs -exec cat {} + | grep -vx 0 | xargs --no-run-if-empty kill -KILL || true
      find "$cgroup" -depth -type d -exec rmdir {} + || sleep 0.1
    done 2>/dev/null
  done <"$host/cgroups"
  ip netns delete "$id"
  rm "$host/cgroups"
}

case $1 in
on)
  enter_cgroups
  plug_in "$5"
  setsid --fork unshare --mount "$0" boot "$site" "$host" "$4" </dev/null &>"$host/console.log"
  ;;
boot) boot "$4" ;;
off) power_off ;;
esac
