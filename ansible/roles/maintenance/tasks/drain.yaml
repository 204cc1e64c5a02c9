# A reboot runs this too, with no survey and so with no `plan`.
- name: Drain {{ maintenance_node }}
  cadastre_command:
    argv: >-
      {{ kubectl.split() + ['drain', maintenance_node, '--ignore-daemonsets', '--delete-emptydir-data',
                            '--timeout=' ~ kubeadm_drain_timeout | default(600) ~ 's'] }}

- name: Note that it is drained
  ansible.builtin.command: >-
    {{ kubectl }} annotate --overwrite node {{ maintenance_node }} {{ cadastre.internal.marks.annotations.drained }}=true
  changed_when: true
