# Rows of name, pod range and address.
bridge_table: "{{ bridge_nodes.stdout_lines | map('split') | list }}"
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
