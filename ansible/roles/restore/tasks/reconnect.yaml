- name: Point the API's name at the restored control plane
  ansible.builtin.include_role:
    name: node
    tasks_from: endpoint.yaml
  when: host.member

# It registers afresh, and may get another pod range. The snapshot knows none of its pods, so they end anyway.
- name: Take down the pod network of a worker that is newer than the backup
  ansible.builtin.include_role:
    name: bridge
    tasks_from: forget.yaml
  when:
    - cadastre.topology.network.cni == 'bridge'
    - inventory_hostname not in plan.restored + cadastre_restore.nodes

# Its pods go on running. A kubelet registers only when it starts, and the snapshot may be older than its Node.
- name: Restart the kubelet
  ansible.builtin.systemd_service:
    name: kubelet
    state: restarted
  when: inventory_hostname not in plan.restored

- name: Note that the restore is done
  ansible.builtin.file:
    path: /etc/cadastre/unfinished
    state: absent
  when: inventory_hostname in plan.restored

- name: Wait until the controllers and every kubelet report
  cadastre_await_leases:
    nodes: "{{ plan.returning }}"
  delegate_to: "{{ plan.leader }}"
  run_once: true
  register: restore_kubelets

- name: Warn of the kubelets that do not
  ansible.builtin.set_stats:
    data:
      cadastre_notices:
        - "The kubelet of {{ inventory_hostname }} has not reported since the restore. See journalctl --unit=kubelet there."
  when: inventory_hostname in restore_kubelets.silent
