# Makes, reads or removes the resource at `path`, as cadastre.action says.
# `wanted` is what it should hold, and `output` is the name under which its id is published.
- name: Manage one resource
  hosts: control_host
  gather_facts: false
  vars:
    body: "{{ wanted | default({}) }}"
    exists: "{{ found.status == 200 }}"
  tasks:
    # Any answer but 200 or 404 fails: unreadable is not absent.
    # The API answers 423 while a task is still at work on the resource, such as one that an interrupted run left.
    - name: Look at the resource
      ansible.builtin.uri:
        url: "{{ cloud_api }}/{{ path }}"
        status_code: [200, 404]
      register: found
      until: found.status != 423
      retries: 600
      delay: 1
      check_mode: false

    - name: Create or update
      ansible.builtin.import_tasks: change.yaml
      vars:
        method: PUT
      when:
        - cadastre.action == 'make'
        - not exists or found.json != found.json | combine(body)

    - name: Publish whether it is there
      ansible.builtin.set_stats:
        data:
          present: "{{ exists }}"

    - name: Publish its id
      ansible.builtin.set_stats:
        data: "{{ {output: found.json.id if exists else task.json.resource} }}"
      when:
        - output is defined
        - exists or task.json is defined

    - name: Delete
      ansible.builtin.import_tasks: change.yaml
      vars:
        method: DELETE
      when: cadastre.action == 'destroy' and exists
