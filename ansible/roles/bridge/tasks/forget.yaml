# For a node that is about to get a new pod range. The plugin refuses a bridge that has another range's address.
- name: Keep new pods off the former range
  ansible.builtin.file:
    path: "{{ bridge_configuration }}"
    state: absent

- name: Delete the bridge
  ansible.builtin.command:
    cmd: ip link delete {{ bridge_link }}
    removes: /sys/class/net/{{ bridge_link }}
