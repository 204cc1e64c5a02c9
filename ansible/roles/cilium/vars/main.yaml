cilium_pinned_version: 1.18.12
cilium_air_gap: "{{ cadastre.topology.kubernetes.air_gap | default({}) }}"
cilium_exposition: "{{ cadastre.topology.exposition }}"
cilium_balances: "{{ cilium_exposition.mode == 'lb-ipam' }}"
cilium_helm: [helm, "--kubeconfig={{ cadastre.work }}/admin.kubeconfig", --namespace=kube-system]

cilium_installed: "{{ cilium_releases.stdout | from_json | first | default({}) }}"
cilium_wanted_version: >-
  {{ cilium_version or cilium_installed.chart | default('') | replace('cilium-', '') or cilium_pinned_version }}
cilium_source: "{{ cilium_air_gap.charts | default('https://helm.cilium.io') }}"
cilium_folder: "{{ [cadastre.root, cilium_source, 'cilium'] | path_join }}"
cilium_chart: >-
  {{ [cilium_source.rstrip('/') ~ '/cilium'] if cilium_source.startswith('oci://')
     else ['cilium', '--repo=' ~ cilium_source] if '://' in cilium_source
     else [cilium_folder] if cilium_folder is directory
     else [cilium_folder ~ '-' ~ cilium_wanted_version ~ '.tgz'] }}

# An imported archive is found by its tag; it seldom keeps the registry's digest.
cilium_image:
  useDigest: "{{ cilium_air_gap.images is not defined }}"
cilium_own_values:
  cluster:
    name: "{{ cadastre.topology.network.cluster.name | default('default') }}"
    id: "{{ cadastre.topology.network.cluster.id | default(0) }}"
  ipam: {mode: kubernetes}
  kubeProxyReplacement: "true"
  k8sServiceHost: "{{ plan.endpoint.name }}"
  k8sServicePort: "{{ plan.endpoint.port }}"
  enableLBIPAM: "{{ cilium_balances }}"
  defaultLBServiceIPAM: "{{ 'lbipam' if cilium_balances else 'none' }}"
  l2announcements: {enabled: "{{ cilium_balances }}"}
  # Each announced Service renews a lease of its own.
  k8sClientRateLimit: {qps: 50, burst: 100}
  rollOutCiliumPods: true
  image: "{{ cilium_image }}"
  envoy: {image: "{{ cilium_image }}", rollOutPods: true}
  operator:
    image: "{{ cilium_image }}"
    rollOutPods: true
    replicas: "{{ [plan.active | length, 2] | min }}"
cilium_wanted_values: "{{ cilium_own_values | combine(cilium_values, recursive=true) }}"

cilium_block: >-
  {{ {'cidr': cilium_exposition.range} if '/' in cilium_exposition.range
     else dict(['start', 'stop'] | zip(cilium_exposition.range.split('-') | map('trim'))) }}
cilium_pool:
  apiVersion: v1
  kind: List
  items:
    - apiVersion: cilium.io/v2
      kind: CiliumLoadBalancerIPPool
      metadata: {name: cadastre}
      spec:
        blocks: ["{{ cilium_block }}"]
    - apiVersion: cilium.io/v2alpha1
      kind: CiliumL2AnnouncementPolicy
      metadata: {name: cadastre}
      spec:
        loadBalancerIPs: true
        interfaces: "{{ ['^' ~ cilium_exposition.interface | regex_escape ~ '$'] if 'interface' in cilium_exposition else [] }}"
cilium_pool_kinds: [ciliumloadbalancerippools.cilium.io, ciliuml2announcementpolicies.cilium.io]
