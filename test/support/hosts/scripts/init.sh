#!/bin/sh
# A test host's first process. Each argument is a disk: ID,DEVICE,MAJOR,MINOR.
set -e
for controller in cpu cpuacct cpuset memory devices freezer blkio pids; do
  mount -o remount,bind,rw "/sys/fs/cgroup/$controller"
done

# The kubelet insists on these kernel-wide values. Plain files over them leave the real ones as they are.
mkdir -p /run/sysctl
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  key=${setting%=*}
  echo "${setting#*=}" >"/run/sysctl/${key##*/}"
  mount --bind "/run/sysctl/${key##*/}" "/proc/sys/$key"
done
mount --make-rshared /
ln -s /dev/null /dev/kmsg

mkdir -p /dev/disk/by-id
for disk; do
  echo "$disk" | {
    IFS=, read -r id device major minor
    mknod "$device" b "$major" "$minor"
    ln -s "$device" "/dev/disk/by-id/$id"
  }
done
exec /lib/systemd/systemd
