# Seconds to wait for a drain, for Ceph to move a node's data, and for Kubernetes to call a silent node dead.
retire_drain_timeout: 600
retire_ceph_timeout: 1800
retire_silence_timeout: 120
