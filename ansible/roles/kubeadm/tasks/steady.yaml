- name: Wait until the API server stays ready
  cadastre_steady:
    timeout: "{{ (host | cadastre_rollout_node(plan, apiserver_restart_timeout | default(none))).timeout }}"
  when: "'control' in host.roles"
