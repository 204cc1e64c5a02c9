# Run in a guest before Kubernetes is installed, with the folder of kubeadm's patches. Under emulation the control
# plane's probes take most of the CPU, and then kill it for being slow; Go's idle threads and collector take much of the
# rest.
set -e
patches=$1
mkdir -p "$patches"
for pod in etcd kube-apiserver kube-controller-manager kube-scheduler; do
  cat >"$patches/$pod-eased.yaml" <<PATCH
spec:
  containers:
    - name: $pod
      livenessProbe: null
      readinessProbe: null
      startupProbe: null
      env: [{name: GOMAXPROCS, value: "1"}, {name: GOGC, value: "400"}]
PATCH
done
for unit in containerd kubelet; do
  mkdir -p "/etc/systemd/system/$unit.service.d"
  printf '[Service]\nEnvironment=GOMAXPROCS=1 GOGC=400\n' >"/etc/systemd/system/$unit.service.d/eased.conf"
done
echo KUBELET_EXTRA_ARGS=--housekeeping-interval=60s >/etc/default/kubelet
systemctl daemon-reload
# Beside an idle Kubernetes, each of Ansible's tasks would take over a minute.
systemctl set-property user.slice CPUWeight=400
touch /etc/eased
