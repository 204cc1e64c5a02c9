# Takes Kubernetes, etcd's data and every key off a bench's control nodes, for the drill that a proof can play.
- name: Survey and plan
  ansible.builtin.import_playbook: survey.yaml
  vars:
    purpose: fetch

- name: Wipe the control nodes
  hosts: "{{ hostvars.localhost.plan.controls | default('!all', true) }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  pre_tasks:
    - name: Refuse anything but a bench
      ansible.builtin.fail:
        msg: "{{ plan.marker.name }} is a prod target, so its control plane is not wiped."
      when: plan.marker.target_kind != 'lima'
  roles:
    - reset
