- name: Ensure the cluster
  hosts: control_host
  gather_facts: false
  vars:
    path: datacentres/{{ datacentre_id }}/cluster
  tasks:
    - name: Look
      ansible.builtin.import_tasks: tasks/look.yaml

    - name: Create
      ansible.builtin.import_tasks: tasks/change.yaml
      vars:
        method: PUT
      when: found.status == 404
