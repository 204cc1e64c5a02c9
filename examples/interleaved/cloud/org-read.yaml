- name: Read the organisation
  hosts: control_host
  gather_facts: false
  vars:
    path: orgs/{{ stack_id }}
  tasks:
    - name: Look
      ansible.builtin.import_tasks: tasks/look.yaml

    - name: Publish
      ansible.builtin.set_stats:
        data:
          present: "{{ found.status == 200 }}"
          org_id: "{{ found.json.id | default(none) }}"
