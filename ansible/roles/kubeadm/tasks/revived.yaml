- name: Wait until the node works on its new certificates
  cadastre_revive:
    stage: verify
    changes: "{{ plan.renewals.ended[inventory_hostname] | to_json }}"
    node: "{{ host | cadastre_rollout_node(plan, apiserver_restart_timeout | default(none)) }}"
