# Rook cannot start the daemons of a node that stays cordoned.
- name: Wait until Ceph has recovered
  cadastre_ceph_health:
    namespace: "{{ cadastre.internal.rook_namespace }}"
    node: "{{ cadastre_reboot.node }}"
    until: "{{ 'back' if cadastre_reboot.is_open else 'settled' }}"
    timeout: "{{ reboot_ceph_timeout }}"
  when: reboot_asks_ceph
