# Sets `found.status` to 200 or 404, and `found.json`. Any other answer fails: unreadable is not absent.
# The API answers 423 while a task is still at work on the resource, such as one that an interrupted run left.
- name: Look at {{ path }}
  ansible.builtin.uri:
    url: "{{ cloud_api }}/{{ path }}"
    status_code: [200, 404]
  register: found
  until: found.status != 423
  retries: 600
  delay: 1
  check_mode: false
