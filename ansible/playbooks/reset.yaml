- name: Survey and plan
  ansible.builtin.import_playbook: survey.yaml
  vars:
    purpose: reset

# Workers go first: one that was joined by hand is known to be ours only while a control node remains.
- name: Reset the workers
  hosts: "{{ hostvars.localhost.plan.installed | default([]) | difference(groups.control | default([])) | default('!all', true) }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - reset

- name: Reset the control nodes
  hosts: "{{ hostvars.localhost.plan.installed | default([]) | intersect(groups.control | default([])) | default('!all', true) }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - reset

- name: Wipe the data disks
  hosts: "{{ hostvars.localhost.plan.active if cadastre.wipe_disks | default(false) else '!all' }}"
  gather_facts: false
  become: true
  tasks:
    - name: Wipe
      ansible.builtin.import_role:
        name: reset
        tasks_from: wipe.yaml
