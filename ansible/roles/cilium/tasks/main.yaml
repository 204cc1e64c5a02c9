- name: Drive Helm from the control machine
  delegate_to: localhost
  vars:
    ansible_become: false
  block:
    - name: Look for Cilium's release
      ansible.builtin.command:
        argv: "{{ cilium_helm + ['list', '--filter=^cilium$', '--deployed', '--failed', '--pending', '--output=json'] }}"
      register: cilium_releases
      # The virtual address may be moving: kube-vip has just restarted on its lasting credentials.
      until: cilium_releases is succeeded
      retries: 20
      delay: 3
      changed_when: false

    - name: Read its values
      ansible.builtin.command:
        argv: "{{ cilium_helm + ['get', 'values', 'cilium', '--output=json'] }}"
      register: cilium_current
      when: cilium_installed | length > 0
      changed_when: false

    # Helm refuses to touch a release whose last operation never ended. A rollback ends it, even one that fails.
    - name: Close an interrupted operation
      ansible.builtin.command:
        argv: "{{ cilium_helm + ['rollback', 'cilium', cilium_installed.revision, '--no-hooks'] }}"
      when: cilium_installed.status | default('') is match('pending')
      changed_when: true
      failed_when: false

    - name: Install or upgrade it
      ansible.builtin.command:
        argv: >-
          {{ cilium_helm + ['upgrade', '--install', '--reset-values', '--values=-', '--version=' ~ cilium_wanted_version, 'cilium']
             + cilium_chart }}
        stdin: "{{ cilium_wanted_values | to_json }}"
        expand_argument_vars: false
      when: >-
        cilium_installed.status | default('') != 'deployed'
        or cilium_installed.chart != 'cilium-' ~ cilium_wanted_version
        or cilium_current.stdout | from_json != cilium_wanted_values
      register: cilium_applied_chart
      changed_when: true

# Nodes that have once been Ready stay so while their agents crash.
- name: Wait until the changed agents run
  ansible.builtin.command: >-
    {{ kubectl }} --namespace=kube-system rollout status daemonsets --selector=k8s-app=cilium
    --timeout={{ node_ready_timeout | default(600) }}s
  when: cilium_applied_chart is changed and cilium_installed | length > 0
  changed_when: false

- name: Wait until Cilium's operator has registered its kinds
  ansible.builtin.command: "{{ kubectl }} wait --for=condition=Established crd {{ cilium_pool_kinds | join(' ') }}"
  register: cilium_kinds
  until: cilium_kinds is succeeded
  retries: 200
  delay: 3
  changed_when: false

- name: Declare the address pool and its announcement
  ansible.builtin.command:
    cmd: "{{ kubectl }} apply --filename=-"
    stdin: "{{ cilium_pool | to_json }}"
  register: cilium_applied
  changed_when: cilium_applied.stdout_lines | reject('search', ' unchanged$') | list | length > 0
  when: cilium_balances and 'range' in cilium_exposition

- name: Withdraw a pool that is no longer declared
  ansible.builtin.command: "{{ kubectl }} delete {{ cilium_pool_kinds | join(',') }} cadastre --ignore-not-found"
  register: cilium_deleted
  changed_when: cilium_deleted.stdout | length > 0
  when: not (cilium_balances and 'range' in cilium_exposition)
