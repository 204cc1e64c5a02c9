- name: Remove the cluster
  hosts: control_host
  gather_facts: false
  vars:
    path: datacentres/{{ datacentre_id }}/cluster
  tasks:
    - name: Delete
      ansible.builtin.import_tasks: tasks/change.yaml
      vars:
        method: DELETE
