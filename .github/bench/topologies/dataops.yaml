# yaml-language-server: $schema=../../../schema/topology.json
# Postgres, Argo Workflows and Loki, with the layers that they need. One VM pulls each image once.
catalog:
  terrain: local

layers: [dataops, logs]

nodes:
  - { name: cp1, roles: [control, worker] }

storage: local-path

resources:
  cpus: 4
  memory: 12GiB
  disk: 20GiB
