- name: Make Cadastre's folder
  ansible.builtin.file:
    path: /etc/cadastre
    state: directory
    mode: "0755"
  when: not host.marker or host.start_over

- name: Mark the host as this topology's
  ansible.builtin.copy:
    content: "{{ plan.marker | to_json }}\n"
    dest: /etc/cadastre/marker.json
    mode: "0644"
  when: not host.marker or host.start_over

- name: Accept an installation that was finished by hand
  ansible.builtin.file:
    path: /etc/cadastre/unfinished
    state: absent
  when: host.unfinished in ['init', 'join'] and host.member

- name: Install the container runtime and network tools
  ansible.builtin.apt:
    name: "{{ node_missing_packages }}"
    update_cache: true
    install_recommends: false
    lock_timeout: 300
  when: node_missing_packages | length > 0

- name: Set up the kernel
  ansible.builtin.import_tasks: kernel.yaml

# A member's programs change only in an upgrade.
- name: Install Kubernetes
  ansible.builtin.include_tasks: programs.yaml
  vars:
    node_programs: [kubeadm, kubelet, kubectl]
  when: not host.member

- name: Configure containerd
  ansible.builtin.import_tasks: containerd.yaml

- name: Import the images
  ansible.builtin.include_tasks: images.yaml
  when: node_air_gap.images is defined
