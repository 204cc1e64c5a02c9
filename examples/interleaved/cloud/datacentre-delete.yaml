- name: Remove the data centre
  hosts: control_host
  gather_facts: false
  vars:
    path: orgs/{{ org_id }}/datacentre
  tasks:
    - name: Delete
      ansible.builtin.import_tasks: tasks/change.yaml
      vars:
        method: DELETE
