# yaml-language-server: $schema=../schema/topology.json
# Ceph on three Lima VMs, each with two data disks and one for metadata.
catalog:
  terrain: local
  topology: multi-node-3

layers: [metrics, store]

nodes:
  - name: cp1
    roles: [control, worker]
    disks: &disks
      - vdb
      - vdc
      - { name: vdd, size: 5GiB, role: metadata }
  - name: node1
    disks: *disks
  - name: node2
    disks: *disks

storage:
  backend: ceph
