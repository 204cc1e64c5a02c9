- name: Read the data centre
  hosts: control_host
  gather_facts: false
  vars:
    path: orgs/{{ org_id }}/datacentre
  tasks:
    - name: Look
      ansible.builtin.import_tasks: tasks/look.yaml

    - name: Publish
      ansible.builtin.set_stats:
        data:
          present: "{{ found.status == 200 }}"
          datacentre_id: "{{ found.json.id | default(none) }}"
