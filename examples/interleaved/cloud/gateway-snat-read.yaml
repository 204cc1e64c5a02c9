- name: Read the gateway's SNAT
  hosts: control_host
  gather_facts: false
  vars:
    path: gateways/{{ gateway_id }}/snat
  tasks:
    - name: Look
      ansible.builtin.import_tasks: tasks/look.yaml

    - name: Publish
      ansible.builtin.set_stats:
        data:
          present: "{{ found.status == 200 }}"
