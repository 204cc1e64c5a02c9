layer_input: "{{ cadastre.layer }}"
layer_label: cadastre-digest
# Each of Helm's own variables would win over the kubeconfig, and so could lead to another cluster.
layer_environment:
  KUBECONFIG: "{{ cadastre.kubeconfig }}"
  HELM_KUBEAPISERVER: ""
  HELM_KUBECONTEXT: ""
  HELM_KUBETOKEN: ""
  HELM_DRIVER: secret

# What Helm knows of each release that exists, by name.
layer_listed: "{{ layer_lookups.results | selectattr('rc', 'eq', 0) | map(attribute='stdout') | map('from_json') | list }}"
layer_found: "{{ dict(layer_listed | map(attribute='name') | zip(layer_listed)) }}"
layer_ours: >-
  {{ layer_listed | selectattr('labels', 'defined') | selectattr('labels', 'contains', layer_label)
     | map(attribute='name') | list }}
layer_theirs: "{{ layer_found | reject('in', layer_ours + layer_take_over) | list }}"

# For the release in hand.
layer_current: "{{ layer_found[layer_release.name] | default({}) }}"
layer_wanted_values: "{{ layer_release.chart_values | combine(layer_values[layer_release.name] | default({}), recursive=true) }}"
layer_digest: "sha-{{ ([layer_release.identity, layer_wanted_values] | to_json(sort_keys=true) | hash('sha256'))[:40] }}"
layer_pause: 3
# A kind is served within seconds of its definition, so one that stays unknown is a mistake. A webhook needs its pod.
layer_kind_attempts: 10
