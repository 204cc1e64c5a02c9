- name: Read the cluster
  hosts: control_host
  gather_facts: false
  vars:
    path: datacentres/{{ datacentre_id }}/cluster
  tasks:
    - name: Look
      ansible.builtin.import_tasks: tasks/look.yaml

    - name: Publish
      ansible.builtin.set_stats:
        data:
          present: "{{ found.status == 200 }}"
