- name: Take Kubernetes off the host
  ansible.builtin.command:
    argv: [bash, -c, "{{ lookup('ansible.builtin.file', 'reset.sh') }}", reset, "{{ 'keep-etcd' if reset_keeps_etcd else '' }}"]
    expand_argument_vars: false
  changed_when: true
