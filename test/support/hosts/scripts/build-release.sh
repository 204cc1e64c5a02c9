#!/bin/bash
# Usage: build-release.sh OUT BASE VERSION, where BASE is what build-root.sh made.
# Makes what an air-gapped site carries in: OUT/binaries and OUT/images. No registry is in reach, so the images are
# assembled from conda-forge's and Debian's builds. Their names lead a stray pull to loopback.
set -euo pipefail
out=$1 base=$2 version=$3
work=$out/work
bin=$work/conda/bin
mkdir -p "$out/binaries" "$out/images" "$work"
micromamba create --yes --quiet --prefix "$work/conda" --override-channels --channel conda-forge \
  "kubernetes-server=$version" "kubernetes-client=$version" coredns=1.8.4 >/dev/null
cp "$bin"/{kubeadm,kubelet,kubectl} "$out/binaries"

layer=$work/layer
begin() {
  rm -rf "$layer"
  mkdir -p "$layer"/{bin,tmp,usr/local/bin}
}

# Copies files of the Debian root into the layer, with the libraries that they load.
add_from_debian() {
  local libraries
  libraries=$(chroot "$base/root" ldd "$@" 2>/dev/null | grep -oP '/\S+(?= \(0x)' | sort -u)
  # shellcheck disable=SC2086
  tar -C "$base/root" --dereference -cP --transform 's,^/,,' $(printf '.%s ' "$@" $libraries) | tar -C "$layer" -x
}

# Go programs from these builds need the loader and libc, although ldd calls some of them static.
add_programs() {
  cp "$@" "$layer/usr/local/bin"
  add_from_debian /usr/bin/true
}

add_busybox() {
  cp "$base/root/bin/busybox" "$layer/bin"
  chroot "$layer" /bin/busybox --install -s /bin
}

# Usage: pack NAME TAG [ENTRYPOINT as JSON]
pack() {
  tar -C "$layer" -cf "$work/layer.tar" .
  cat >"$work/config.json" <<JSON
{"architecture": "$(dpkg --print-architecture)", "os": "linux",
 "config": {"Env": ["PATH=/usr/local/bin:/usr/sbin:/usr/bin:/bin"], "Entrypoint": ${3:-null}},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$(sha256sum <"$work/layer.tar" | cut -d' ' -f1)"]}}
JSON
  echo "[{\"Config\": \"config.json\", \"RepoTags\": [\"localhost/k8s/$1:$2\"], \"Layers\": [\"layer.tar\"]}]" \
    >"$work/manifest.json"
  tar -C "$work" -cf "$out/images/$1.tar" manifest.json config.json layer.tar
}

tag_of() {
  "$bin/kubeadm" config images list --kubernetes-version "$version" | grep -oP "/$1:\K.*"
}

for component in kube-apiserver kube-controller-manager kube-scheduler; do
  begin
  add_programs "$bin/$component"
  pack "$component" "v$version"
done

begin
add_programs "$bin/kube-proxy"
mapfile -t extensions < <(cd "$base/root" && printf '/%s\n' usr/lib/*/xtables/*.so)
add_from_debian /usr/sbin/{xtables-nft-multi,conntrack,nft} "${extensions[@]}"
for name in ip{,6}tables{,-save,-restore}; do ln -s xtables-nft-multi "$layer/usr/sbin/$name"; done
pack kube-proxy "v$version"

begin
add_programs "$base"/etcd/usr/bin/{etcd,etcdctl}
pack etcd 3.5.16-0

# This CoreDNS is older than kubeadm's Corefile, and does not know `disable`.
begin
add_programs "$bin/coredns"
add_busybox
pack coredns "$(tag_of coredns)" \
  '["sh", "-c", "grep -v disable /etc/coredns/Corefile >/dev/shm/Corefile && exec coredns -conf /dev/shm/Corefile"]'

# With an argument, pause must end at once: `kubeadm upgrade` runs it as a Job.
begin
add_busybox
pack busybox 1.37
pack pause "$(tag_of pause)" '["sh", "-c", "[ $# -gt 0 ] || { trap exit TERM; sleep 365d & wait; }", "pause"]'

rm -rf "$work"
