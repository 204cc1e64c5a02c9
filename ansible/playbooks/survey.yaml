# Imported first by the other playbooks, with `purpose` set. Apart from tasks/wake.yaml, it changes nothing.
# It leaves these facts:
#   plan     what to do, and to which hosts (filter_plugins/cadastre_plan.py)
#   host     this host's declaration and survey (files/survey.py)
#   kubectl  on a control node, talks to its own API server; `etcdctl` likewise
- name: Survey the hosts
  hosts: all
  gather_facts: false
  vars:
    declared: "{{ cadastre.topology.nodes | map(attribute='name') | list }}"
    local_kubectl: >-
      kubectl --kubeconfig=/etc/kubernetes/admin.conf --tls-server-name=kubernetes
      --server=https://127.0.0.1:{{ cadastre.topology.network.control_plane_port }}
    # Only a host that is this topology's has `member`.
    survey_stopped: >-
      {{ plan.controls | map('extract', plan.hosts) | selectattr('member', 'defined') | selectattr('member')
         | rejectattr('unfinished', 'eq', 'restore') | selectattr('stopped') | map(attribute='name') | list }}
  tasks:
    - name: Survey and plan
      ansible.builtin.import_tasks: tasks/plan.yaml

    - name: Renew the certificates that have ended, and start the control nodes if no API server answers
      ansible.builtin.include_tasks: tasks/wake.yaml
      when: purpose == 'bootstrap' and (plan.renewals.ended | length > 0 or plan.cluster is none and survey_stopped | length > 0)

    - name: Try the ports between nodes
      ansible.builtin.include_role:
        name: port_trial
      when: purpose == 'bootstrap' and plan.arriving | length > 0 and plan.peers | length > 1 and not cadastre_read_only | default(false)

    # A failure under run_once fails every host. any_errors_fatal would end the play at an ignored, silent host.
    - name: Preflight
      ansible.builtin.fail:
        msg: "{{ problems | join(newline) }}{{ newline }}Nothing {{ 'else ' if survey_woke is defined else '' }}was changed."
      vars:
        newline: "\n"
        problems: >-
          {{ plan | cadastre_problems(cadastre, purpose)
             + plan | cadastre_clock_problems(purpose)
             + plan | cadastre_ceph_problems(cadastre, purpose, hostvars[plan.finisher].kubeadm_kubelet_configuration | default({}, true))
             + plan | cadastre_cilium_problems(cadastre, purpose, hostvars[plan.finisher].cilium_version | default(''))
             + plan | cadastre_left_out_problems(cadastre, purpose)
             + port_trial_problems | default([])
             + cadastre | cadastre_control_machine_problems(purpose) }}
      when: problems | length > 0
      run_once: true

    - name: Report the plan
      ansible.builtin.set_stats:
        data:
          cadastre_actions: "{{ actions }}"
          cadastre_left_out: "{{ plan.left_out }}"
          cadastre_notices: "{{ plan | cadastre_left_out_notices(purpose) + (plan.renewals.notices if purpose == 'bootstrap' else []) }}"
      vars:
        actions: >-
          {{ plan | cadastre_planned_actions(purpose)
             + (plan | cadastre_node_actions + plan.renewals.due | cadastre_renewal_actions if purpose == 'bootstrap' else []) }}
      changed_when: ansible_check_mode and actions | length > 0
      run_once: true

    - name: Give each host its part
      ansible.builtin.set_fact:
        host: "{{ plan.hosts[inventory_hostname] }}"
        kubectl: "{{ local_kubectl }}"
        etcdctl: >-
          {{ local_kubectl }} --namespace=kube-system exec etcd-{{ inventory_hostname }} --
          etcdctl --cacert=/etc/kubernetes/pki/etcd/ca.crt
          --cert=/etc/kubernetes/pki/etcd/server.crt --key=/etc/kubernetes/pki/etcd/server.key
      when: inventory_hostname in declared
