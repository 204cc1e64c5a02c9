# Gives every control node the data of one snapshot, as a new etcd cluster, whether the node was reinstalled or still
# runs. Cadastre serves the archive on `cadastre_restore.socket`, and runs bootstrap.yaml afterwards.
- name: Survey and plan
  ansible.builtin.import_playbook: survey.yaml
  vars:
    purpose: restore

- name: Plan the restore
  hosts: all
  gather_facts: false
  tasks:
    - name: Preflight
      ansible.builtin.fail:
        msg: "{{ problems | join(newline) }}{{ newline }}Nothing was changed."
      vars:
        newline: "\n"
        problems: >-
          {{ plan | cadastre_restore_problems(cadastre, cadastre_restore)
             + plan | cadastre_clock_problems('bootstrap')
             + cadastre | cadastre_control_machine_problems('bootstrap') }}
      when: problems | length > 0
      run_once: true

    - name: Plan
      ansible.builtin.set_fact:
        plan: "{{ plan | cadastre_restore_plan(cadastre_restore) }}"
      run_once: true

    - name: Report the plan
      ansible.builtin.set_stats:
        data:
          cadastre_actions: "{{ plan | cadastre_restore_actions }}"
      run_once: true

    - name: Give each host its part
      ansible.builtin.set_fact:
        host: "{{ plan.hosts[inventory_hostname] }}"
      when: inventory_hostname in plan.hosts

- name: Undo what was cut short
  ansible.builtin.import_playbook: start-over.yaml

- name: Prepare the reinstalled control nodes
  hosts: "{{ hostvars.localhost.plan.reinstalled | default('!all', true) }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  vars:
    # What the roles compare their files with. A new host has none.
    kubeadm_inspection: {}
  tasks:
    - name: Prepare
      ansible.builtin.import_role:
        name: restore
        tasks_from: prepare.yaml

- name: Restore the control plane
  hosts: "{{ hostvars.localhost.plan.restored | default('!all', true) }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    # It has no main tasks, and is here for kubeadm_settings.
    - kubeadm
    - restore

- name: Bring the other nodes back
  hosts: "{{ hostvars.localhost.plan.returning | default('!all', true) }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Reconnect
      ansible.builtin.import_role:
        name: restore
        tasks_from: reconnect.yaml
