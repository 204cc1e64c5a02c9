- name: Remove the gateway's SNAT
  hosts: control_host
  gather_facts: false
  vars:
    path: gateways/{{ gateway_id }}/snat
  tasks:
    - name: Delete
      ansible.builtin.import_tasks: tasks/change.yaml
      vars:
        method: DELETE
