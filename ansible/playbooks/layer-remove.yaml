- name: Remove a layer
  hosts: control_host
  gather_facts: false
  vars:
    ansible_become: false
  tasks:
    - name: Remove
      ansible.builtin.import_role:
        name: layer
        tasks_from: remove.yaml
