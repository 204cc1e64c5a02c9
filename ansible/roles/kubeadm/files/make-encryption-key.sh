# The key that encrypts Secrets in etcd. It is made on the first control node, and only ever copied to the others.
set -e
umask 077
cat >/etc/kubernetes/cadastre/encryption.json <<JSON
{
  "apiVersion": "apiserver.config.k8s.io/v1",
  "kind": "EncryptionConfiguration",
  "resources": [{
    "resources": ["secrets"],
    "providers": [{"secretbox": {"keys": [{"name": "key1", "secret": "$(head -c 32 /dev/urandom | base64)"}]}}]
  }]
}
JSON
