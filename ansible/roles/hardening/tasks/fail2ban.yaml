# This comes before the package, which starts fail2ban as it is installed.
- name: Ask which address the control machine comes from
  cadastre_read:
    argv: [printenv, SSH_CONNECTION]
  # sudo drops that variable.
  vars:
    ansible_become: false
  register: hardening_connection
  failed_when: false

- name: Stop short of banning the control machine
  ansible.builtin.fail:
    msg: >-
      {{ inventory_hostname }} does not say which address Ansible comes from, so fail2ban could ban it.
      Leave fail2ban out of hardening.tags.
  when: ansible_connection | default('ssh') != 'local' and not hardening_connection.stdout | default('')

# The list only grows, so that a run from one control machine does not expose another. It is no change of settings.
- name: Note the addresses that are never banned, and see what fail2ban needs
  cadastre_fail2ban:
    path: "{{ hardening_never_banned_file }}"
    addresses: "{{ hardening_connection.stdout.split()[:1] + hardening_node_addresses }}"
  register: hardening_fail2ban

- name: Write the jail before fail2ban first starts
  ansible.builtin.import_role:
    name: host_files
  vars:
    host_files_groups: [{name: fail2ban-jail, files: "{{ hardening_fail2ban_group.files }}"}]
  when: "'fail2ban' in hardening_fail2ban.missing and not ansible_check_mode"
