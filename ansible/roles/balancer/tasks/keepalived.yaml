- name: Configure keepalived
  ansible.builtin.template:
    src: keepalived.conf.j2
    dest: /etc/keepalived/keepalived.conf
    mode: "0644"
  register: balancer_keepalived

- name: Run keepalived
  ansible.builtin.systemd_service:
    name: keepalived
    enabled: true
    state: "{{ 'reloaded' if balancer_keepalived.changed else 'started' }}"
