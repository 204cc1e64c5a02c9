# Nodes come back before others leave, so that the pods of those have somewhere to go.
- name: Uncordon the nodes whose maintenance is over
  ansible.builtin.command: "{{ kubectl }} uncordon {{ maintenance_due.uncordon | join(' ') }}"
  when: maintenance_due.uncordon | length > 0
  changed_when: true

- name: Forget that they were in maintenance
  ansible.builtin.command: >-
    {{ kubectl }} annotate node {{ maintenance_due.release | join(' ') }}
    {{ plan.marks.annotations.cordoned }}- {{ plan.marks.annotations.drained }}-
  when: maintenance_due.release | length > 0
  changed_when: true

# One request, so that an interrupted run never leaves a cordon that looks like a person's.
- name: Cordon the nodes in maintenance
  ansible.builtin.command:
    argv: "{{ kubectl.split() + ['patch', 'node', '--type=merge', '--patch=' ~ maintenance_patch | to_json] + maintenance_due.cordon }}"
  vars:
    maintenance_patch:
      metadata:
        annotations: "{{ {plan.marks.annotations.cordoned: 'true', plan.marks.annotations.drained: none} }}"
      spec: {unschedulable: true}
  when: maintenance_due.cordon | length > 0
  changed_when: true

- name: Drain them, one at a time
  ansible.builtin.include_tasks: drain.yaml
  loop: "{{ maintenance_due.drain }}"
  loop_control:
    loop_var: maintenance_node
