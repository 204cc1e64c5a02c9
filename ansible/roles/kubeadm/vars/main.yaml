kubeadm_air_gap: "{{ cadastre.topology.kubernetes.air_gap | default({}) }}"
kubeadm_folder: /etc/kubernetes/cadastre
# The node role sets node_containerd_choice.
kubeadm_replaces_containerd: "{{ node_containerd_choice.origin != 'installed' and 'containerd' in host.programs }}"
# kubeadm pulls through containerd, which has the proxy. One from the host's /etc/environment would be used for the API
# too, and copied into the control plane's pods. kubeadm skips a variable that is empty.
kubeadm_proxy_variables: [HTTP_PROXY, HTTPS_PROXY, NO_PROXY, http_proxy, https_proxy, no_proxy]
kubeadm_environment: "{{ dict(kubeadm_proxy_variables | product([''])) if cadastre.internal.site.proxy else {} }}"
kubeadm_api_endpoint:
  advertiseAddress: "{{ host.address }}"
  bindPort: "{{ plan.endpoint.port }}"
kubeadm_registration:
  name: "{{ inventory_hostname }}"
  criSocket: unix:///run/containerd/containerd.sock
  kubeletExtraArgs:
    - {name: node-ip, value: "{{ host.address }}"}
# With any taints given, kubeadm no longer adds its own to a control node.
kubeadm_control_taints: [{key: "{{ plan.marks.control }}", effect: NoSchedule}]
kubeadm_taints: >-
  {{ {'nodeRegistration': {'taints': host.register_taints + (kubeadm_control_taints if 'control' in host.roles else [])} }
     if host.register_taints | default([]) else {} }}

kubeadm_init:
  apiVersion: kubeadm.k8s.io/v1beta4
  kind: InitConfiguration
  localAPIEndpoint: "{{ kubeadm_api_endpoint }}"
  nodeRegistration: "{{ kubeadm_registration }}"
  bootstrapTokens: [{ttl: 15m}]

kubeadm_cluster:
  apiVersion: kubeadm.k8s.io/v1beta4
  kind: ClusterConfiguration
  clusterName: "{{ cadastre.topology.network.cluster.name | default(cadastre.topology.name) }}"
  imageRepository: "{{ kubeadm_air_gap.image_repository | default('registry.k8s.io') }}"
  controlPlaneEndpoint: "{{ plan.endpoint.authority }}"
  networking:
    podSubnet: "{{ cadastre.topology.network.pod_subnet }}"
    serviceSubnet: "{{ cadastre.topology.network.service_subnet }}"
  proxy:
    disabled: "{{ cadastre.internal.cni.replaces_kube_proxy }}"
  # kubeadm stores a skipped add-on as one that is disabled.
  dns:
    disabled: "{{ 'addon/coredns' in kubeadm_init_configuration.skipPhases | default([]) }}"
  apiServer:
    certSANs: "{{ ['127.0.0.1', 'localhost', plan.endpoint.final_address] | select | list }}"
    extraArgs:
      - {name: encryption-provider-config, value: "{{ kubeadm_folder }}/encryption.json"}
      - {name: admission-control-config-file, value: "{{ kubeadm_folder }}/admission.json"}
      - {name: audit-policy-file, value: "{{ kubeadm_folder }}/audit-policy.json"}
      - {name: audit-log-path, value: /var/log/kubernetes/audit.log}
      - {name: audit-log-maxsize, value: "100"}
      - {name: audit-log-maxbackup, value: "10"}
    extraVolumes:
      - {name: cadastre, hostPath: "{{ kubeadm_folder }}", mountPath: "{{ kubeadm_folder }}", readOnly: true}
      - {name: audit-log, hostPath: /var/log/kubernetes, mountPath: /var/log/kubernetes, pathType: DirectoryOrCreate}

kubeadm_kubelet:
  apiVersion: kubelet.config.k8s.io/v1beta1
  kind: KubeletConfiguration
  cgroupDriver: systemd
  # A container sees its host's swap, and cannot turn it off.
  failSwapOn: "{{ not host.container }}"
  # An imported image cannot be pulled again.
  imageGCHighThresholdPercent: "{{ 100 if kubeadm_air_gap.images is defined else 85 }}"

# The kubelet checks each of these two groups as a whole, so a site that sets any key of one gets none of ours.
# Nor does a node that an earlier release installed, whose pods might no longer fit.
kubeadm_reservation: >-
  {{ {} if kubeadm_kubelet_configuration | select('search', '(?i)reserved') | list
     else {'kubeReserved': {'cpu': '100m', 'memory': '256Mi'}, 'systemReserved': {'memory': '256Mi'} } }}
# unattended-upgrades lets nothing delay a shutdown by more than 30 seconds.
kubeadm_shutdown: >-
  {{ {} if kubeadm_kubelet_configuration | select('match', 'shutdownGracePeriod') | list
     else {'shutdownGracePeriod': '30s', 'shutdownGracePeriodCriticalPods': '10s'} }}

kubeadm_proxy:
  apiVersion: kubeproxy.config.k8s.io/v1alpha1
  kind: KubeProxyConfiguration
  # In a container, the size of the conntrack table belongs to its host.
  conntrack: "{{ {'maxPerCore': 0} if host.container else {} }}"

kubeadm_join:
  apiVersion: kubeadm.k8s.io/v1beta4
  kind: JoinConfiguration
  nodeRegistration: "{{ kubeadm_registration }}"

kubeadm_join_as_control:
  controlPlane:
    localAPIEndpoint: "{{ kubeadm_api_endpoint }}"

# join.yaml sets it.
kubeadm_discovery: {}

# All that the modules need to have kubeadm write this node's files.
kubeadm_settings:
  init: "{{ [kubeadm_init, kubeadm_taints, kubeadm_init_configuration] | combine(recursive=true, list_merge='append') }}"
  join: >-
    {{ [kubeadm_join, kubeadm_join_as_control if 'control' in host.roles else {}, kubeadm_taints, kubeadm_discovery,
        kubeadm_join_configuration] | combine(recursive=true, list_merge='append') }}
  cluster: "{{ kubeadm_cluster | combine(kubeadm_cluster_configuration, recursive=true, list_merge='append') }}"
  kubelet: "{{ kubeadm_kubelet | combine(kubeadm_kubelet_configuration, recursive=true) }}"
  kubelet_defaults: "{{ kubeadm_reservation | combine(kubeadm_shutdown) }}"
  proxy: "{{ kubeadm_proxy | combine(kubeadm_proxy_configuration, recursive=true) }}"
  endpoint: "{{ kubeadm_api_endpoint }}"
  first: >-
    {{ inventory_hostname == cadastre.topology.nodes | selectattr('roles', 'contains', 'control') | map(attribute='name') | first }}

# plan.yaml sets it, on localhost, where the plays' host patterns can read it.
kubeadm_decided: "{{ hostvars.localhost.kubeadm_decision }}"
