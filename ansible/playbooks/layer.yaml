- name: Install a layer
  hosts: control_host
  gather_facts: false
  vars:
    ansible_become: false
  roles:
    - layer
