# The node's files and what loads them, in order. roles/host_files/library/cadastre_host_files.py describes the keys.
node_groups:
  - name: marker
    files: >-
      {{ ([node_marker] if not host.marker or host.start_over else [])
         + ([node_finished_by_hand] if host.unfinished in ['init', 'join'] and host.member else []) }}

  - name: modules
    files: "{{ [{'path': '/etc/modules-load.d/cadastre.conf', 'content': node_module_lines}] if node_modules else [] }}"
    force: "{{ node_modules | difference(host.features) | length > 0 }}"
    load: modprobe --all {{ node_modules | join(' ') }}
    detail: load the kernel modules

  - name: sysctl
    files:
      - path: /etc/sysctl.d/90-cadastre.conf
        content: |
          net.ipv4.ip_forward = 1
          net.bridge.bridge-nf-call-iptables = 1
    is_loaded: cd /proc/sys/net; [ "$(grep --line-regexp 1 ipv4/ip_forward bridge/bridge-nf-call-iptables | wc -l)" = 2 ]
    load: sysctl --load=/etc/sysctl.d/90-cadastre.conf
    detail: load the kernel settings

  - name: swap
    files: "{{ host | cadastre_swap_masks }}"
    force: "{{ host.swap }}"
    load: systemctl daemon-reload; {{ 'swapoff --all' if host.swap else '' }}
    detail: turn swap off

  # Where this is on, as on Ubuntu 26.04, a process that enters a container gets its profile stacked on `unconfined`.
  # containerd's profile then denies it every signal to its own kind, and Postgres cannot run.
  - name: apparmor
    files: "{{ [node_apparmor_file] if node_ends_apparmor_stacking else [] }}"
    force: "{{ node_ends_apparmor_stacking }}"
    load: sysctl --load={{ node_apparmor_file.path }}

  - "{{ node_containerd_group }}"

  # On a new host, kubeadm starts it.
  - >-
    {{ (node_kubelet_service if host.member else {'name': 'kubelet', 'load': 'systemctl daemon-reload'})
       | combine({'files': [node_kubelet_unit] if node_has_own_kubelet else []}) }}

node_marker:
  path: "{{ cadastre.internal.marker_path }}"
  content: "{{ plan.marker | to_json }}\n"
node_finished_by_hand: {path: /etc/cadastre/unfinished}

node_modules: "{{ host | cadastre_kernel_features(cadastre.internal.balancer) | select('in', host.modules) | list }}"
node_module_lines: "{{ node_modules | join('\n') }}\n"

node_ends_apparmor_stacking: "{{ host.stacks_apparmor and not (host.member or host.container or node_keeps_apparmor_stacking) }}"
node_apparmor_file:
  path: /etc/sysctl.d/90-cadastre-apparmor.conf
  content: "kernel.apparmor_restrict_unprivileged_unconfined = 0\n"

# Containers keep running through a restart of containerd.
node_containerd_service:
  name: containerd
  service: containerd
  in_turn: "{{ host.member }}"
  # It stays up even when the plugin that serves the kubelet has failed.
  load: |
    ctr plugins list | grep -Eq '^io[.]containerd[.]grpc[.]v1 +cri .* ok *$'
    {{ lookup('ansible.builtin.file', 'pull-sandbox-image.sh') if node_tries_repository else '' }}
  error_pattern: "^containerd: |level=fatal|failed to load plugin.*grpc[.]v1[.]cri|PullImage .* failed"
# Control nodes go first, so a mistyped repository never reaches a worker. Archives are imported only afterwards.
node_tries_repository: >-
  {{ host.member and 'control' in host.roles and node_air_gap.images is not defined
     and (plan.cluster or {}).image_repository | default(node_image_repository, true) != node_image_repository }}
node_containerd_group: "{{ node_containerd_service | combine(node_containerd_settings) }}"
node_containerd_settings:
  files: "{{ [node_containerd_main, node_containerd_unit] + node_containerd_private }}"
  prune: [/etc/containerd/certs.d/*/*, /etc/containerd/proxy.env, /etc/systemd/system/containerd.service.d/*.conf]
  force: "{{ not host.member or node_containerd_replaced | default(false) }}"
  remedy: Correct {{ 'kubernetes.air_gap.image_repository' if node_tries_repository else 'node_containerd_config' }} or kubernetes.registries.
node_containerd_main:
  path: /etc/containerd/config.toml
  content: >-
    {{ node_containerd_toml ~ node_registries | cadastre_registry_tables(node_containerd_number is version('2.1', '>=')) }}
  mode: "{{ '0600' if node_registries else '0644' }}"
  backup: true
  # In check mode, a new host has yet to get the containerd that would judge it.
  validate: "{{ none if ansible_check_mode and not (host.member and host.containerd_version) else 'containerd --config %s config dump' }}"
node_containerd_toml: |
  # Written by Cadastre. Add to it with the variable node_containerd_config.
  version = 2

  [plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = {{ node_sandbox_image | to_json }}
  restrict_oom_score_adj = {{ (not host.may_lower_oom_score) | to_json }}

  [plugins."io.containerd.grpc.v1.cri".cni]
  bin_dir = "{{ cadastre.internal.cni.plugin_folder }}"

  [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
  runtime_type = "io.containerd.runc.v2"
  options = { SystemdCgroup = true }

  {{ node_containerd_config }}
node_containerd_unit:
  path: /etc/systemd/system/containerd.service.d/cadastre.conf
  content: |
    [Service]
    {# Containers inherit it. Debian 13 allows a billion, which stalls Ceph's monitors; containerd 2 allows 1024. #}
    LimitNOFILE=1048576
    {% if node_has_proxy %}
    EnvironmentFile=-/etc/containerd/proxy.env
    {% endif %}
node_containerd_private: >-
  {{ node_registries | cadastre_registry_files(cadastre.root)
     | combine((node_proxy | combine({'NO_PROXY': node_no_proxy | join(',')}) if node_has_proxy else {}) | cadastre_proxy_files)
     | dict2items('path', 'content') | map('combine', {'mode': '0600'}) | list }}

node_kubelet_service:
  name: kubelet
  service: kubelet
  in_turn: true
  # What follows needs the node's API server. One that stays down is for the preflight or kubeadm's role to explain.
  load: "{{ node_api_wait if host.holds_etcd else none }}"
node_api_wait: >-
  timeout 120 sh -c 'until {{ kubectl }} get --raw=/readyz --request-timeout=5s; do sleep 1; done' || true
# A kubelet from a package comes with its unit.
node_has_own_kubelet: "{{ node_air_gap.binaries is defined and (not host.member or host.kubelet_path == '/usr/local/bin/kubelet') }}"
node_kubelet_unit:
  path: /etc/systemd/system/kubelet.service
  content: "{{ lookup('ansible.builtin.file', 'kubelet.service', rstrip=false) }}"

node_api_line: "{{ node_endpoint_address }} {{ plan.endpoint.name }} # cadastre: the Kubernetes API"
node_stale_hosts_files: >-
  {{ host.api_lines | dict2items | rejectattr('value', 'eq', node_api_line if plan.endpoint.in_hosts_file else none)
     | map(attribute='key') | list }}
# Whether this run has already given the name another address, which the survey did not see.
node_api_moves: "{{ node_endpoint_address != plan.endpoint.address and not ansible_check_mode }}"
node_has_network_pods: "{{ host.member or node_api_moves }}"
node_hosts_note: /var/lib/cadastre/unloaded/hosts
