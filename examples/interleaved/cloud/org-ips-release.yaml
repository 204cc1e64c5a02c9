- name: Remove the organisation's addresses
  hosts: control_host
  gather_facts: false
  vars:
    path: orgs/{{ org_id }}/addresses
  tasks:
    - name: Delete
      ansible.builtin.import_tasks: tasks/change.yaml
      vars:
        method: DELETE
