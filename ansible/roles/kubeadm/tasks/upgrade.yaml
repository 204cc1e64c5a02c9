- name: Take a snapshot of etcd
  cadastre_command:
    argv: [systemctl, start, cadastre-etcd-snapshot.service]
  register: kubeadm_snapshot
  # After a run that was interrupted, etcd's pod may still be starting.
  until: kubeadm_snapshot is succeeded
  retries: 20
  delay: 3
  when: "'control' in host.roles"

- name: Note that the upgrade has begun, so that the next run would finish it
  ansible.builtin.copy:
    content: "upgrade\n"
    dest: /etc/cadastre/unfinished
    mode: "0644"

- name: Install the new kubeadm
  ansible.builtin.include_role:
    name: node
    tasks_from: programs.yaml
  vars:
    node_programs: [kubeadm]

- name: Check it
  ansible.builtin.include_role:
    name: node
    tasks_from: version.yaml
  vars:
    node_upgrading: true

# Before kubeadm runs, because its own checks refuse a containerd that is too old.
- name: Replace a containerd that does not fit the new version
  when: kubeadm_replaces_containerd
  block:
    - name: Drain
      ansible.builtin.import_tasks: drain.yaml

    - name: Install the new containerd
      ansible.builtin.include_role:
        name: node
        tasks_from: containerd-install.yaml

- name: Give containerd the new sandbox image
  ansible.builtin.include_role:
    name: node
    tasks_from: containerd.yaml
  vars:
    node_containerd_replaced: "{{ kubeadm_replaces_containerd }}"

- name: Wait for the control plane under the new containerd
  ansible.builtin.import_tasks: steady.yaml
  when: kubeadm_replaces_containerd

- name: Run kubeadm upgrade
  cadastre_kubeadm:
    command: "upgrade {{ 'apply' if inventory_hostname == plan.upgrade[0] and 'control' in host.roles else 'node' }}"
    settings: "{{ kubeadm_settings | to_json }}"
  environment: "{{ kubeadm_environment }}"
  register: kubeadm_upgraded
  # Before it changes anything, kubeadm gives a test Job 15 seconds. A scheduler that has just restarted needs more.
  until: "'[ERROR CreateJob]' not in kubeadm_upgraded.msg | default('')"
  retries: 4
  delay: 5

- name: Drain
  ansible.builtin.import_tasks: drain.yaml

- name: Install the new kubelet
  ansible.builtin.include_role:
    name: node
    tasks_from: programs.yaml
  vars:
    node_programs: [kubelet, kubectl]

- name: Restart it
  ansible.builtin.systemd_service:
    name: kubelet
    daemon_reload: true
    state: restarted

- name: Wait for the control plane under the new kubelet
  ansible.builtin.import_tasks: steady.yaml

- name: Wait until the node is Ready on the new version, and open it again
  ansible.builtin.shell: |
    set -e
    node=node/{{ inventory_hostname }}
    {{ kubectl }} wait $node --timeout=60s --for=jsonpath={.status.nodeInfo.kubeletVersion}={{ node_kubeadm.stdout_lines[0] }}
    {{ kubectl }} wait $node --timeout=60s --for=condition=Ready
    {{ '' if kubeadm_was_cordoned else kubectl ~ ' uncordon $node' }}
  vars:
    kubeadm_was_cordoned: >-
      {{ plan.cluster.nodes[inventory_hostname].cordoned and host.unfinished != 'upgrade' }}
  delegate_to: "{{ plan.leader }}"
  register: kubeadm_reopened
  until: kubeadm_reopened is succeeded
  retries: 10
  delay: 6
  changed_when: true

- name: Note that it is done
  ansible.builtin.file:
    path: /etc/cadastre/unfinished
    state: absent
