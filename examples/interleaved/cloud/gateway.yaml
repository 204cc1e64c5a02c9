- name: Ensure the gateway
  hosts: control_host
  gather_facts: false
  vars:
    path: datacentres/{{ datacentre_id }}/gateway
  tasks:
    - name: Look
      ansible.builtin.import_tasks: tasks/look.yaml

    - name: Create
      ansible.builtin.import_tasks: tasks/change.yaml
      vars:
        method: PUT
        body: { load_balancer: true, service_engines: 4 }
      when: found.status == 404

    - name: Publish
      ansible.builtin.set_stats:
        data:
          gateway_id: "{{ found.json.id | default(task.json.resource) }}"
      when: found.status == 200 or not ansible_check_mode
