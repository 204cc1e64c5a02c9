#!/bin/bash
# Usage: build-image.sh OUT. Makes a Debian 13 guest for Lima in the folder OUT: disk.qcow2, vmlinuz and initrd.img.
set -euo pipefail
out=$1
root=$out/root
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)

# The guests reach no Debian mirror, so all that the playbooks would install from one is here already.
packages=(
  systemd-sysv systemd-resolved udev dbus libpam-systemd linux-image-cloud-amd64 kmod e2fsprogs fdisk procps
  cloud-init cloud-guest-utils netplan.io python3 python3-apt openssh-server sudo rsync ca-certificates curl
  iproute2 iptables nftables conntrack containerd runc containernetworking-plugins keepalived
)
unshare --mount mmdebstrap --quiet --mode=root --variant=apt --include="${packages[*]}" trixie "$root" "$mirror"

cat >"$root/etc/cloud/cloud.cfg.d/99-offline.cfg" <<'END'
datasource_list: [NoCloud]
package_update: false
package_upgrade: false
ntp: {enabled: false}
apt: {preserve_sources_list: true}
ssh_genkeytypes: [ed25519]
locale: false
END
mkdir -p "$root/etc/systemd/resolved.conf.d"
printf '[Resolve]\nFallbackDNS=\nLLMNR=no\nMulticastDNS=no\n' >"$root/etc/systemd/resolved.conf.d/99-offline.conf"
systemctl --quiet --root="$root" mask systemd-timesyncd.service e2scrub_reap.service \
  apt-daily.timer apt-daily-upgrade.timer e2scrub_all.timer fstrim.timer
systemctl --quiet --root="$root" enable systemd-networkd systemd-resolved ssh
systemctl --quiet --root="$root" disable containerd keepalived
ln -sf ../run/systemd/resolve/stub-resolv.conf "$root/etc/resolv.conf"
echo '/dev/vda / ext4 defaults 0 1' >"$root/etc/fstab"
echo '127.0.0.1 localhost' >"$root/etc/hosts"
echo guest >"$root/etc/hostname"
: >"$root/etc/apt/sources.list"
: >"$root/etc/machine-id"
rm -f "$root/var/lib/dbus/machine-id" "$root"/etc/ssh/ssh_host_*

# The kernel boots directly, so the disk needs no partition table or boot loader.
cp "$root"/boot/vmlinuz-* "$out/vmlinuz"
cp "$root"/boot/initrd.img-* "$out/initrd.img"
mke2fs -q -t ext4 -d "$root" "$out/disk.raw" 4G
qemu-img convert -O qcow2 "$out/disk.raw" "$out/disk.qcow2"
rm -r --one-file-system "$out/disk.raw" "$root"
chmod 644 "$out"/*
