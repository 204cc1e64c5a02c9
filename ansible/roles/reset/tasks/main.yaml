- name: Take Kubernetes off the host
  ansible.builtin.command:
    argv: [bash, -c, "{{ lookup('ansible.builtin.file', 'reset.sh') }}", reset, "{{ 'keep-etcd' if reset_keeps_etcd else '' }}"]
    expand_argument_vars: false
  changed_when: true

# A host that starts over is installed in the same run, by roles that compare it with its survey.
- name: Strike from the survey what the host has lost
  ansible.builtin.set_fact:
    host: "{{ host | combine({'api_lines': dict.fromkeys(host.api_lines), 'holds_etcd': false}) }}"
  when: host.start_over | default(false)
