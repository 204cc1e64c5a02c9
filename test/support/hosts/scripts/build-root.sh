#!/bin/bash
# Usage: build-root.sh OUT. Makes the Debian root file system that every test host boots, in OUT/root.
set -euo pipefail
root=$1/root
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)

# The hosts reach no Debian mirror, so all that the playbooks would install from one is here already.
packages=(
  systemd systemd-sysv dbus openssh-server sudo python3 python3-apt ca-certificates curl procps kmod
  iproute2 iptables nftables conntrack containerd runc containernetworking-plugins
  keepalived unattended-upgrades busybox-static
)
unshare --mount mmdebstrap --quiet --mode=root --variant=apt --include="${packages[*]}" \
  --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/man/*' \
  --dpkgopt='path-exclude=/usr/share/locale/*' bookworm "$root" "$mirror"

: >"$root/etc/machine-id"
: >"$root/etc/apt/sources.list"
rm -f "$root"/etc/ssh/ssh_host_* "$root/var/lib/dbus/machine-id" "$root/etc/resolv.conf"
echo 'nameserver 10.77.0.1' >"$root/etc/resolv.conf"
echo '127.0.0.1 localhost' >"$root/etc/hosts"
chroot "$root" useradd --create-home --shell /bin/bash --password '*' ops
echo 'ops ALL=(ALL) NOPASSWD: ALL' >"$root/etc/sudoers.d/ops"
systemctl --quiet --root="$root" disable containerd keepalived unattended-upgrades
systemctl --quiet --root="$root" mask systemd-binfmt systemd-modules-load console-getty \
  apt-daily.service apt-daily-upgrade.service fstrim.timer e2scrub_all.timer e2scrub_reap

# kubeadm probes /livez and /readyz, which the etcd of Debian 12 and of conda-forge does not serve.
apt=$1/apt
mkdir -p "$apt/lists/partial" "$apt/archives/partial"
echo "deb $mirror trixie main" >"$apt/sources.list"
private=(
  -qq -o Dir::Etc::SourceList="$apt/sources.list" -o Dir::Etc::SourceParts=- -o Dir::State::Lists="$apt/lists"
  -o Dir::State::Status=/dev/null -o Dir::Cache="$apt" -o Acquire::Languages=none -o APT::Sandbox::User=root
)
apt-get "${private[@]}" update
(cd "$apt" && apt-get "${private[@]}" download etcd-server etcd-client)
for package in "$apt"/*.deb; do dpkg-deb --extract "$package" "$1/etcd"; done
rm -r "$apt"
