- name: Remove the organisation
  hosts: control_host
  gather_facts: false
  vars:
    path: orgs/{{ stack_id }}
  tasks:
    - name: Delete
      ansible.builtin.import_tasks: tasks/change.yaml
      vars:
        method: DELETE
