# Name, pod range and address of each Node that has both.
bridge_row: '^(\S+) +([0-9./]+) +([0-9.]+)'
bridge_table: "{{ bridge_nodes.stdout | regex_findall(bridge_row, multiline=true) }}"
bridge_unrouted: "{{ bridge_table | rejectattr(0, 'eq', inventory_hostname) | rejectattr(1, 'in', host.pod_routes) | list }}"
bridge_network:
  cniVersion: 1.0.0
  name: cadastre
  plugins:
    - type: bridge
      bridge: cni0
      isDefaultGateway: true
      hairpinMode: true
      ipam:
        type: host-local
        subnet: "{{ (bridge_table | selectattr(0, 'eq', inventory_hostname) | first)[1] }}"
    - type: portmap
      capabilities: {portMappings: true}
