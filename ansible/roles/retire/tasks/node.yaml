# A host that only SSH cannot reach is not dead.
- name: Wait for Kubernetes to agree that the node is gone
  ansible.builtin.command: >-
    {{ kubectl }} wait node/{{ retire_node.name }} --for=condition=Ready=Unknown --timeout={{ retire_silence_timeout }}s
  register: retire_silence
  when: retire_node.reason in ['dead', 'replaced']
  failed_when: false
  changed_when: false

- name: Refuse to forget a node that still runs
  ansible.builtin.fail:
    msg: >-
      The Node {{ retire_node.name }} ({{ retire_node.address }}) still reports to the cluster, but SSH did not find its
      host. Restore SSH or correct its ansible_host; or power it off to have it removed without a reset.
  when: retire_silence.rc | default(0) != 0

# A rebuilt host comes back with its disks.
- name: Move its data off its Ceph disks
  ansible.builtin.include_tasks: ceph.yaml
  when: retire_node.reason in ['retired', 'dead']

- name: Drain it
  ansible.builtin.command: >-
    {{ kubectl }} drain {{ retire_node.name }} --ignore-daemonsets --delete-emptydir-data --force
    --timeout={{ retire_drain_timeout }}s
  when: retire_node.reason == 'retired' and retire_node.registered
  changed_when: true

- name: Remove its etcd member, if it has one
  ansible.builtin.shell:
    executable: /bin/bash
    cmd: |
      set -eo pipefail
      member=$({{ etcdctl }} member list | awk -F', ' '$4 == "https://{{ retire_node.address }}:2380" { print $1 }')
      [ -z "$member" ] || {{ etcdctl }} member remove "$member"
  register: retire_member
  # etcd refuses for a few seconds after another change of its members.
  until: retire_member is succeeded
  retries: 20
  delay: 3
  changed_when: retire_member.stdout | length > 0

- name: Delete its Node
  ansible.builtin.command: "{{ kubectl }} delete node {{ retire_node.name }} --ignore-not-found"
  register: retire_deleted
  until: retire_deleted is succeeded
  retries: 10
  delay: 3
  changed_when: retire_deleted.stdout | length > 0
