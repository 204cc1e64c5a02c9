- name: Sign a certificate for the kubelet
  cadastre_revive:
    stage: sign
    node: "{{ host | cadastre_rollout_node(plan) }}"
    settings: "{{ kubeadm_settings | to_json }}"
  environment: "{{ kubeadm_environment }}"
  delegate_to: "{{ plan.renewals.signer }}"
  when: "'kubelet' in plan.renewals.ended[inventory_hostname] | map(attribute='component')"
  register: kubeadm_signed
  no_log: true

- name: Renew the certificates that have ended, one node at a time
  cadastre_revive:
    stage: renew
    changes: "{{ plan.renewals.ended[inventory_hostname] | to_json }}"
    node: "{{ host | cadastre_rollout_node(plan) }}"
    settings: "{{ kubeadm_settings | to_json }}"
    kubelet_login: "{{ kubeadm_signed.kubelet_login | default(none) | to_json }}"
    is_serving: "{{ plan.cluster is not none }}"
  environment: "{{ kubeadm_environment }}"
  throttle: 1
