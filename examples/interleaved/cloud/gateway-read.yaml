- name: Read the gateway
  hosts: control_host
  gather_facts: false
  vars:
    path: datacentres/{{ datacentre_id }}/gateway
  tasks:
    - name: Look
      ansible.builtin.import_tasks: tasks/look.yaml

    - name: Publish
      ansible.builtin.set_stats:
        data:
          present: "{{ found.status == 200 }}"
          gateway_id: "{{ found.json.id | default(none) }}"
