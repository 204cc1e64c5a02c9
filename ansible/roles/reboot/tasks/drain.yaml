- name: Drain the node
  ansible.builtin.include_role:
    name: maintenance
    tasks_from: drain.yaml
  vars:
    maintenance_node: "{{ cadastre_reboot.node }}"

# A drain can take long enough for another member to fail.
- name: Check etcd again
  ansible.builtin.import_tasks: etcd.yaml
