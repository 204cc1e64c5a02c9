- name: Read which boot the host is in
  ansible.builtin.command: cat /proc/sys/kernel/random/boot_id
  register: reboot_before
  changed_when: false

# In any other boot it has rebooted already, or it is not the machine that the plan was made for.
- name: Reboot, and wait for the host
  ansible.builtin.reboot:
    msg: Cadastre reboots this node.
    reboot_timeout: "{{ reboot_timeout }}"
    connect_timeout: 10
  when: reboot_before.stdout == cadastre_reboot.boot

- name: Read which boot it is in now
  ansible.builtin.command: cat /proc/sys/kernel/random/boot_id
  register: reboot_after
  changed_when: false

- name: Wait until its API server stays ready
  cadastre_steady:
    timeout: "{{ reboot_timeout }}"
  when: cadastre_reboot.is_control

- name: Wait for its member of etcd
  cadastre_etcd_health:
    node: "{{ cadastre_reboot.node }}"
    asked: "{{ inventory_hostname }}"
    until: back
    timeout: "{{ reboot_timeout }}"
  when: cadastre_reboot.is_control

- name: Say what its Node must report, and how soon
  ansible.builtin.set_stats:
    data:
      restarted:
        found_in: "{{ reboot_before.stdout }}"
        boot: "{{ reboot_after.stdout }}"
        timeout: "{{ reboot_timeout }}"
