- name: Log in afresh, with a key alone
  ansible.builtin.command: sshd -T
  vars:
    ansible_ssh_extra_args: "{{ hardening_fresh_key_login }}"
  register: hardening_login
  ignore_unreachable: true
  changed_when: false
  check_mode: false

- name: Stop short of locking the operator out
  ansible.builtin.fail:
    msg: >-
      {{ inventory_hostname }} would not let Ansible in with a key alone, so its sshd is left as it was. Install a key for
      Ansible's user, or leave sshd out of hardening.tags. {{ hardening_login.msg | default('') }}
  when: hardening_login is unreachable
