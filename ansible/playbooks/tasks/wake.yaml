# No plan can be made without an API server. So ahead of the preflight, certificates that have ended are renewed, and the
# stopped control nodes are started.
- name: Give each host that is to be woken its part
  ansible.builtin.set_fact:
    host: "{{ plan.hosts[inventory_hostname] }}"
    kubectl: "{{ local_kubectl }}"
  when: inventory_hostname in survey_stopped or inventory_hostname in plan.renewals.ended

- name: Report the certificates that have ended
  ansible.builtin.set_stats:
    data:
      cadastre_actions: "{{ plan.renewals.ended | cadastre_renewal_actions }}"
      cadastre_host_files: "{{ plan.renewals.ended | cadastre_renewal_files if ansible_check_mode else [] }}"
  when: plan.renewals.ended | length > 0
  run_once: true

- name: Renew them
  ansible.builtin.include_role:
    name: kubeadm
    tasks_from: revive.yaml
    apply: &as_root
      become: true
      any_errors_fatal: true
  when: inventory_hostname in plan.renewals.ended and not ansible_check_mode

- name: Start containerd and the kubelet
  ansible.builtin.include_role:
    name: node
    tasks_from: start.yaml
    apply: *as_root
  when: inventory_hostname in plan.renewals.ended or (inventory_hostname in survey_stopped and plan.cluster is none)

- name: Stop here, since check mode has woken nothing
  when: ansible_check_mode and plan.cluster | default(none) is none
  block:
    - name: Warn that the rest is unknown
      ansible.builtin.set_stats:
        data:
          cadastre_notices: ["{{ survey_cause }} and only then make its plan, so nothing else was checked."]
      vars:
        survey_cause: >-
          {{ 'Certificates have ended on ' ~ plan.renewals.ended | join(', ') ~ '. A run would renew them'
             if plan.renewals.ended | length > 0
             else 'No API server answers, and a service is stopped on ' ~ survey_stopped | join(', ') ~ '. A run would start it' }}
      run_once: true

    - name: Leave no plan for the other plays
      ansible.builtin.set_fact:
        plan: {}
      run_once: true

    - name: End the survey
      ansible.builtin.meta: end_play

- name: Go on with what was woken
  when: not ansible_check_mode
  block:
    - name: Wait for the renewed nodes
      ansible.builtin.include_role:
        name: kubeadm
        tasks_from: revived.yaml
        apply: *as_root
      when: inventory_hostname in plan.renewals.ended

    - name: Note that something was changed
      ansible.builtin.set_fact:
        survey_woke: true
        survey_renewed: "{{ plan.renewals.ended | list }}"
      run_once: true

    - name: Survey and plan again
      ansible.builtin.import_tasks: plan.yaml

    # The run takes the cluster's lock as soon as its own kubeconfig gets in.
    - name: Fetch the renewed kubeconfig
      ansible.builtin.include_role:
        name: kubeconfig
        apply: *as_root
      when: plan.cluster is not none and inventory_hostname == plan.leader and inventory_hostname in survey_renewed
