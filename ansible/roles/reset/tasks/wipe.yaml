- name: Wipe the declared data disks
  ansible.builtin.command:
    argv: "{{ ['python3', '-'] + host.disks | list }}"
    stdin: "{{ lookup('ansible.builtin.file', 'wipe.py') }}"
    expand_argument_vars: false
  when: host.disks | length > 0
  changed_when: true

- name: Delete Rook's record of them
  ansible.builtin.file:
    path: /var/lib/rook
    state: absent
