- name: Wait until Ceph can do without the node
  cadastre_ceph_health:
    namespace: "{{ cadastre.internal.rook_namespace }}"
    node: "{{ cadastre_reboot.node }}"
    until: spared
    timeout: "{{ reboot_ceph_timeout }}"
  when: reboot_asks_ceph

- name: Check that etcd can do without the node
  ansible.builtin.import_tasks: etcd.yaml
