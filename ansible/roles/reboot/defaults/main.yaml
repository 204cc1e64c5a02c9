# Seconds to wait for each part of a node's return: its host, its pods, its API server and its member of etcd.
reboot_timeout: 600
# Seconds to wait for Ceph, before and after each node. With 0, Ceph is not asked.
reboot_ceph_timeout: 1800
