- name: Ask kubeadm for its version and its sandbox image
  ansible.builtin.shell: |
    set -e
    mkdir -p /etc/containerd /etc/systemd/system/containerd.service.d
    version=$(kubeadm version --output=short)
    echo "$version"
    kubeadm config images list --kubernetes-version="$version" \
      --image-repository={{ node_air_gap.image_repository | default('registry.k8s.io') | quote }}
  register: node_kubeadm
  changed_when: false

- name: Check that it is the version wanted
  ansible.builtin.fail:
    msg: >-
      {{ inventory_hostname }} was given kubeadm {{ node_kubeadm.stdout_lines[0] }}, and the cluster needs
      {{ plan.version }}. Put that version in kubernetes.air_gap.binaries, or change kubernetes.version.
  when:
    - plan.version is not none
    - node_upgrading | default(false) or not host.member
    - not (node_kubeadm.stdout_lines[0] ~ '.').startswith('v' ~ plan.version ~ '.')

- name: Write containerd's configuration
  ansible.builtin.template:
    src: containerd.toml.j2
    dest: /etc/containerd/config.toml
    mode: "0644"
    backup: true
  register: node_containerd

# Containers inherit it. Debian 13 allows a billion, which stalls Ceph's monitors; containerd 2 allows 1024.
- name: Set its limit of open files
  ansible.builtin.copy:
    content: |
      [Service]
      LimitNOFILE=1048576
    dest: /etc/systemd/system/containerd.service.d/cadastre.conf
    mode: "0644"
  register: node_limit

# Containers keep running through a restart of containerd.
- name: Run containerd
  ansible.builtin.systemd_service:
    name: containerd
    enabled: true
    daemon_reload: "{{ node_limit.changed }}"
    state: "{{ 'restarted' if node_containerd.changed or node_limit.changed or not host.member else 'started' }}"
