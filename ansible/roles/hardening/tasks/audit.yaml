- name: Install auditd
  ansible.builtin.apt:
    name: auditd
    update_cache: true
    lock_timeout: 300
  when: "'auditd' not in host.programs"

- name: Write its rules
  ansible.builtin.copy:
    content: |
      {% for path in hardening_watched %}
      -w {{ path }} -p wa -k cadastre
      {% endfor %}
    dest: /etc/audit/rules.d/cadastre.rules
    mode: "0640"
  register: hardening_rules

- name: Load them
  ansible.builtin.command: augenrules --load
  when: hardening_rules.changed
  changed_when: true
