# Runs on a control node that stays. Each of `retire_nodes` leaves for a reason:
#   retired     it is marked, and answers
#   dead        it is marked, and is silent or no longer holds our Kubernetes
#   replaced    a fresh host has its name or its address
#   unfinished  its join was cut short
- name: Take each node out of the cluster
  ansible.builtin.include_tasks: node.yaml
  loop: "{{ retire_nodes }}"
  loop_control:
    loop_var: retire_node
    label: "{{ retire_node.name }}"
