# Asks for a change, and waits for the task that the API answers with. Sets `task.json.resource`.
- name: Send {{ method }}
  ansible.builtin.uri:
    url: "{{ cloud_api }}/{{ path }}"
    method: "{{ method }}"
    body: "{{ body }}"
    body_format: json
    status_code: 202
  register: accepted
  changed_when: true

- name: Wait for the task
  ansible.builtin.uri:
    url: "{{ cloud_api }}/tasks/{{ accepted.json.task }}"
  register: task
  until: task.json.status | default('') != 'running'
  failed_when: task.json.status | default('') not in ['running', 'done']
  retries: 600
  delay: 1
  when: not ansible_check_mode
