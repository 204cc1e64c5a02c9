- name: Decide what to reconfigure
  ansible.builtin.set_fact:
    kubeadm_decision: >-
      {{ dict(ansible_play_hosts | zip(kubeadm_reports))
         | cadastre_reconfiguration(plan, kubeadm_shared, cadastre.limit | default(none) is not none)
         | cadastre_with_due_renewals(plan.renewals.due if reconfigure_stage == 'plan' else {}) }}
  vars:
    kubeadm_reports: "{{ ansible_play_hosts | map('extract', hostvars, 'kubeadm_inspection') | map('cadastre_comparisons') }}"
    kubeadm_shared:
      kubeadm_cluster_configuration: >-
        {{ dict(ansible_play_hosts | zip(ansible_play_hosts | map('extract', hostvars, 'kubeadm_cluster_configuration') | map('default', {}, true))) }}
      kubeadm_proxy_configuration: >-
        {{ dict(ansible_play_hosts | zip(ansible_play_hosts | map('extract', hostvars, 'kubeadm_proxy_configuration') | map('default', {}, true))) }}
  delegate_to: localhost
  delegate_facts: true
  run_once: true

- name: Refuse settings that cannot be applied
  ansible.builtin.fail:
    msg: "{{ (kubeadm_decided.problems + (['Nothing was changed.'] if reconfigure_stage == 'plan' else [])) | join(kubeadm_newline) }}"
  vars:
    kubeadm_newline: "\n"
  when: kubeadm_decided.problems | length > 0
  run_once: true

- name: Ask the programs whether they know their new flags
  cadastre_rollout:
    changes: "{{ kubeadm_decided.nodes[inventory_hostname] | to_json }}"
    node: "{{ host | cadastre_rollout_node(plan) }}"
  check_mode: true
  when: kubeadm_decided.nodes[inventory_hostname] | default([]) | selectattr('flags', 'defined') | selectattr('flags') | list | length > 0

- name: Say what is to be reconfigured
  ansible.builtin.set_stats:
    data: "{{ kubeadm_stats }}"
  vars:
    kubeadm_other_changes: >-
      {{ apiserver_changes | default([]) + etcd_changes | default([]) + balancer_changes | default([])
         if reconfigure_stage == 'plan' else [] }}
    kubeadm_stats: "{{ kubeadm_decided | cadastre_reconfiguration_stats(host, kubeadm_other_changes, ansible_check_mode) }}"
  when: kubeadm_stats | length > 0
