"""What a backup takes from a control node, under the names that core/converge/backup/contents.ts gives it."""

from __future__ import annotations

SNAPSHOT = "etcd/snapshot.db"
AUTHORITIES = ["ca", "front-proxy-ca", "etcd/ca"]
# Each file's path on the host, by its name in the archive.
KEYS = {
    f"kubernetes/{name}": f"/etc/kubernetes/{name}"
    for name in (
        *(f"pki/{authority}.{suffix}" for authority in AUTHORITIES for suffix in ("crt", "key")),
        "pki/sa.key",
        "pki/sa.pub",
        "cadastre/encryption.json",
    )
}


def lacks_etcdutl(image: str) -> str:
    return (
        f"{image} has no etcdutl, which a restore needs. Set etcd.local.imageTag in kubeadm_cluster_configuration "
        "to a later image, and run up if the cluster still runs."
    )
