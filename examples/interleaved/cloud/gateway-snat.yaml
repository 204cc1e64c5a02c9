- name: Ensure the gateway's SNAT
  hosts: control_host
  gather_facts: false
  vars:
    path: gateways/{{ gateway_id }}/snat
  tasks:
    - name: Look
      ansible.builtin.import_tasks: tasks/look.yaml

    - name: Create or update
      ansible.builtin.import_tasks: tasks/change.yaml
      vars:
        method: PUT
        body: { ip_space: "{{ ip_space_id }}" }
      when: found.status == 404 or found.json.ip_space != ip_space_id
