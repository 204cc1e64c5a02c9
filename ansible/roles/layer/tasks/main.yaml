- name: Survey
  ansible.builtin.import_tasks: survey.yaml

- name: Install, unless the layer is well and someone else's
  when: not layer_input.may_be_foreign or layer_ours | length > 0 or layer_names | intersect(layer_take_over) | length > 0
  block:
    - name: Check that no release is someone else's
      ansible.builtin.fail:
        msg: >-
          Cadastre did not install the Helm release {{ layer_theirs | join(', ') }}, and would replace its values.
          To allow that, list it in the variable layer_take_over.
      when: layer_theirs | length > 0

    - name: Apply each release
      ansible.builtin.include_tasks: release.yaml
      vars:
        layer_release: "{{ layer_input.releases[layer_index] }}"
      # By index, so that no event holds the values.
      loop: "{{ range(layer_input.releases | length) | list }}"
      loop_control:
        loop_var: layer_index
