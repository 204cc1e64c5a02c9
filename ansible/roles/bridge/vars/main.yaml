bridge_asks: "{{ not (ansible_check_mode or plan | cadastre_bridges_are_known) }}"
# If every pod range is known, the files are compared along with the node's, and this role runs only if one differs.
bridge_is_foreseen: >-
  {{ cadastre.topology.network.cni == 'bridge' and hostvars.localhost.plan.arriving | default(none) == []
     and hostvars.localhost.plan | cadastre_bridges_are_known }}
# Name, pod range and address of each Node that has both.
bridge_row: '^(\S+) +([0-9./]+) +([0-9.]+)'
bridge_table: >-
  {{ bridge_nodes.stdout | regex_findall(bridge_row, multiline=true) if bridge_nodes.stdout is defined
     else plan | cadastre_bridge_table }}

bridge_link: cni0
bridge_configuration: /etc/cni/net.d/10-cadastre.conflist

bridge_groups:
  - name: cadastre-routes
    service: cadastre-routes
    files:
      - path: /etc/systemd/system/cadastre-routes.service
        content: "{{ bridge_routes_unit }}"
    # The kernel drops a link's routes when it goes down.
    force: "{{ bridge_table | rejectattr(0, 'eq', inventory_hostname) | rejectattr(1, 'in', host.pod_routes) | list | length > 0 }}"
    is_loaded: iptables --wait --table nat --check {{ bridge_masquerade }}

  - name: bridge
    files:
      - path: "{{ bridge_configuration }}"
        content: "{{ bridge_network | to_nice_json }}\n"
    # containerd 1.6 overlooks a file that is moved into place, and notices one that is removed.
    load: touch /etc/cni/net.d/.reload; rm /etc/cni/net.d/.reload

bridge_routes_unit: |
  [Unit]
  Description=Routes between the pods of Kubernetes nodes
  Wants=network-online.target
  After=network-online.target systemd-networkd.service
  # networkd drops routes that are not its own when it restarts.
  PartOf=systemd-networkd.service

  [Service]
  Type=oneshot
  RemainAfterExit=yes
  ExecStart=iptables --wait --table nat --append {{ bridge_masquerade }}
  {% for name, range, address in bridge_table if name != inventory_hostname %}
  ExecStart=ip route replace {{ range }} via {{ address }} proto {{ cadastre.internal.route_protocol }}
  {% endfor %}
  ExecStopPost=-iptables --wait --table nat --delete {{ bridge_masquerade }}
  ExecStopPost=-ip route flush proto {{ cadastre.internal.route_protocol }}

  [Install]
  WantedBy=multi-user.target

bridge_pods: "{{ cadastre.topology.network.pod_subnet }}"
bridge_masquerade: POSTROUTING --source {{ bridge_pods }} ! --destination {{ bridge_pods }} --jump MASQUERADE
bridge_network:
  cniVersion: 1.0.0
  name: cadastre
  plugins:
    - type: bridge
      bridge: "{{ bridge_link }}"
      isDefaultGateway: true
      hairpinMode: true
      ipam:
        type: host-local
        subnet: "{{ (bridge_table | selectattr(0, 'eq', inventory_hostname) | first)[1] }}"
    - type: portmap
      capabilities: {portMappings: true}
