- name: Ensure the data centre
  hosts: control_host
  gather_facts: false
  vars:
    path: orgs/{{ org_id }}/datacentre
  tasks:
    - name: Look
      ansible.builtin.import_tasks: tasks/look.yaml

    - name: Create
      ansible.builtin.import_tasks: tasks/change.yaml
      vars:
        method: PUT
      when: found.status == 404

    - name: Publish
      ansible.builtin.set_stats:
        data:
          datacentre_id: "{{ found.json.id | default(task.json.resource) }}"
      when: found.status == 200 or not ansible_check_mode
