- name: Ensure the organisation's addresses
  hosts: control_host
  gather_facts: false
  vars:
    path: orgs/{{ org_id }}/addresses
  tasks:
    - name: Look
      ansible.builtin.import_tasks: tasks/look.yaml

    - name: Create or update
      ansible.builtin.import_tasks: tasks/change.yaml
      vars:
        method: PUT
        body: { count: "{{ cloud_ip_count }}" }
      when: found.status == 404 or found.json['count'] != cloud_ip_count

    - name: Publish
      ansible.builtin.set_stats:
        data:
          ip_space_id: "{{ found.json.id | default(task.json.resource) }}"
      when: found.status == 200 or not ansible_check_mode
