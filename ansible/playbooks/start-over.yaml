- name: Undo what was cut short
  hosts: "{{ hostvars.localhost.plan.start_over | default('!all', true) }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - role: reset
      reset_keeps_etcd: true
  tasks:
    # The host is installed in the same run, by roles that compare it with its survey.
    - name: Strike from the survey what the host has lost
      ansible.builtin.set_fact:
        host: "{{ host | combine({'api_lines': dict.fromkeys(host.api_lines), 'holds_etcd': false}) }}"
