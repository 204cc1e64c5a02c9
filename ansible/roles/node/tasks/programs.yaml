- name: Install from the upstream packages
  when: node_air_gap.binaries is not defined
  block:
    - name: Trust the repository's key
      ansible.builtin.get_url:
        url: "{{ node_packages_url }}Release.key"
        dest: /usr/share/keyrings/kubernetes.asc
        force: true
        mode: "0644"

    - name: Add the repository
      ansible.builtin.copy:
        content: "deb [signed-by=/usr/share/keyrings/kubernetes.asc] {{ node_packages_url }} /\n"
        dest: /etc/apt/sources.list.d/kubernetes.list
        mode: "0644"

    - name: Install the packages
      ansible.builtin.apt:
        name: "{{ node_programs | product([node_package_version]) | map('join', '=') | list }}"
        update_cache: true
        allow_change_held_packages: true
        allow_downgrade: "{{ not host.member }}"
        lock_timeout: 300

    - name: Keep other upgrades away from them
      ansible.builtin.command: apt-mark hold {{ node_programs | join(' ') }}
      changed_when: true

- name: Install from the air-gap folder
  when: node_air_gap.binaries is defined
  block:
    - name: Copy the programs
      ansible.builtin.copy:
        src: "{{ [cadastre.root, node_air_gap.binaries, item] | path_join }}"
        dest: /usr/local/bin/{{ item }}
        mode: "0755"
      loop: "{{ node_programs }}"

    - name: Add the kubelet's service
      ansible.builtin.copy:
        src: kubelet.service
        dest: /etc/systemd/system/kubelet.service
        mode: "0644"
      when: "'kubelet' in node_programs"
