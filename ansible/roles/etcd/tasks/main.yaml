- name: Write the snapshot service and its timer
  ansible.builtin.template:
    src: cadastre-etcd-snapshot.{{ item }}.j2
    dest: /etc/systemd/system/cadastre-etcd-snapshot.{{ item }}
    mode: "0644"
  loop: [service, timer]
  register: etcd_units

- name: Start the timer
  ansible.builtin.systemd_service:
    name: cadastre-etcd-snapshot.timer
    daemon_reload: "{{ etcd_units.changed }}"
    enabled: true
    state: started
