- name: Survey the host
  cadastre_read:
    argv:
      - python3
      - "-"
      - >-
        {{ cadastre | cadastre_survey_request(inventory_hostname, ansible_host | default(inventory_hostname))
           | combine({'asked': now().timestamp()}) | to_json | string }}
    stdin: "{{ lookup('ansible.builtin.file', 'survey.py') }}"
    # A host where no module can run, as with a full disk, must count as one that does not answer.
    needs_modules: true
  become: true
  when: inventory_hostname in declared
  register: surveyed
  # The plan decides whether an unreachable host is a problem, since a retiring host may be dead.
  ignore_unreachable: true
  ignore_errors: true

- name: Ask which sudo kept Ansible waiting
  ansible.builtin.raw: sudo --version; command -v sudo.ws
  become: false
  when: "'waiting for privilege escalation' in surveyed.msg | default('')"
  register: surveyed_sudo
  ignore_unreachable: true
  failed_when: false
  changed_when: false
  check_mode: false

- name: Plan
  ansible.builtin.set_fact:
    plan: >-
      {{ cadastre | cadastre_plan(surveys, purpose) | combine({'made_at': now().timestamp()})
         | cadastre_with_renewals(cadastre.internal.renewal_days,
                                  kubeadm_cluster_configuration.certificateValidityPeriod | default(none)) }}
  vars:
    surveys: >-
      {{ declared | map('extract', hostvars, 'surveyed')
         | cadastre_with_sudo(declared | map('extract', hostvars, 'surveyed_sudo')) }}
  run_once: true
