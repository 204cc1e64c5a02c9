- name: Guard SSH
  ansible.builtin.include_tasks: "{{ hardening_tag }}.yaml"
  loop: "{{ ['sshd', 'fail2ban'] | select('in', plan.hardening) | list }}"
  loop_control:
    loop_var: hardening_tag

# The bootstrap step has prepared it on the hosts that it marked.
- name: Prepare apt
  ansible.builtin.include_role:
    name: node
    tasks_from: apt.yaml
  vars:
    node_installs_packages: false
    node_uses_apt: "{{ hardening_missing | length > 0 }}"
  when: hardening_groups | length > 0 and not (host.marker and (ansible_check_mode or hardening_missing | length == 0))

- name: Install what the host lacks
  when: hardening_missing | length > 0
  block:
    - name: Install the packages
      ansible.builtin.apt:
        name: "{{ hardening_missing }}"
        update_cache: true
        lock_timeout: 300
      when: not ansible_check_mode
      changed_when: false

    - name: Report them
      ansible.builtin.include_role:
        name: host_files
        tasks_from: report.yaml
      vars:
        host_files_changes: [{action: reconfigure, detail: "install {{ hardening_missing | join(', ') }}"}]

- name: Set up unattended upgrades, auditing and fail2ban
  ansible.builtin.import_role:
    name: host_files
  vars:
    host_files_groups: "{{ hardening_groups }}"
  when: hardening_groups | length > 0
