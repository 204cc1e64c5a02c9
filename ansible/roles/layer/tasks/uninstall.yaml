- name: Uninstall {{ layer_release.name }}
  ansible.builtin.command:
    argv: >-
      {{ ['helm', 'uninstall', layer_release.name, '--namespace=' ~ layer_release.namespace,
          '--timeout=' ~ layer_input.timeout ~ 's'] + ([] if layer_release.lingers else ['--wait']) }}
  environment: "{{ layer_environment }}"
  changed_when: true
