- name: Survey and plan
  ansible.builtin.import_playbook: survey.yaml
  vars:
    purpose: fetch

- name: Fetch the kubeconfig
  hosts: "{{ hostvars.localhost.plan.leader | default('!all') }}"
  gather_facts: false
  become: true
  roles:
    - kubeconfig
