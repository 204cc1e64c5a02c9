- name: Allow only keys over SSH
  ansible.builtin.include_tasks: sshd.yaml
  when: "'sshd' in plan.hardening"

- name: Install security updates unattended
  ansible.builtin.include_tasks: upgrades.yaml
  when: "'upgrades' in plan.hardening"

# A container has no audit system of its own.
- name: Audit changes to the host's credentials
  ansible.builtin.include_tasks: audit.yaml
  when: "'audit' in plan.hardening and not host.container"
