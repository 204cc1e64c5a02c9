- name: Uninstall {{ layer_release.name }}
  ansible.builtin.command:
    argv: >-
      {{ ['helm', 'uninstall', layer_release.name, '--namespace=' ~ layer_release.namespace,
          '--timeout=' ~ layer_input.timeout ~ 's'] + ([] if layer_release.lingers else ['--wait'])
         + (['--dry-run'] if ansible_check_mode else []) }}
  environment: "{{ layer_environment }}"
  check_mode: false
  changed_when: true
