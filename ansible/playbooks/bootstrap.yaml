# Brings the hosts to the declared cluster, whatever they hold now.
- name: Survey and plan
  ansible.builtin.import_playbook: survey.yaml
  vars:
    purpose: bootstrap

# Most of an install builds on what it has just done, so a check ends with the plan.
- name: Install
  ansible.builtin.import_playbook: install.yaml
  when: not ansible_check_mode
