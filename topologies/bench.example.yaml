# yaml-language-server: $schema=../schema/topology.json
# One Lima VM, for trying things on a laptop.
catalog:
  terrain: local
  profile: metrics

nodes:
  - name: node1
    roles: [control, worker]

exposition: nodeport
storage: local-path

resources:
  cpus: 2
  memory: 4GiB
  disk: 20GiB
