- name: Remove the gateway
  hosts: control_host
  gather_facts: false
  vars:
    path: datacentres/{{ datacentre_id }}/gateway
  tasks:
    - name: Delete
      ansible.builtin.import_tasks: tasks/change.yaml
      vars:
        method: DELETE
