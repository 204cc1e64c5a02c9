- name: Check that etcd keeps its majority
  cadastre_etcd_health:
    node: "{{ cadastre_reboot.node }}"
    asked: "{{ inventory_hostname }}"
    until: spared
    timeout: "{{ [reboot_timeout | int, 20] | min }}"
  when: cadastre_reboot.is_control
