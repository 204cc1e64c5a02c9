# Runs `kubeadm init` or `kubeadm join`. The configuration comes on standard input and is not kept: it may hold a token.
set -e
configuration=$(mktemp)
trap 'rm -f "$configuration"' EXIT
cat >"$configuration"
systemctl enable --quiet kubelet

# If kubeadm is cut short, the next run finds the note and starts the host over.
echo "$1" >/etc/cadastre/unfinished
kubeadm "$@" --config="$configuration"
rm /etc/cadastre/unfinished
