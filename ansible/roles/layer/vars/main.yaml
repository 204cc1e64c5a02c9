layer_input: "{{ cadastre.layer }}"
layer_label: cadastre-digest
layer_environment:
  KUBECONFIG: "{{ cadastre.kubeconfig }}"

layer_helm_version: "{{ layer_helm.stdout | regex_search('[0-9]+[.][0-9]+') }}"
# Helm 4's server-side apply makes a namespace by stripping the labels that another release gave it.
layer_client_side: "{{ ['--server-side=false'] if layer_helm_version is version('4.0', '>=') else [] }}"

layer_names: "{{ layer_input.releases | map(attribute='name') | list }}"
layer_namespaces: "{{ layer_input.releases | map(attribute='namespace') | unique | list }}"

# The layer's releases that exist. Helm never prints a label, so they are listed once with ours and once without.
layer_ours: "{{ layer_lookups.results[::2] | map(attribute='stdout') | map('from_json') | flatten }}"
layer_others: "{{ layer_lookups.results[1::2] | map(attribute='stdout') | map('from_json') | flatten }}"
layer_theirs: "{{ layer_others | map(attribute='name') | reject('in', layer_take_over) | list }}"
layer_found: "{{ layer_ours + layer_others }}"

# For the release in hand.
layer_current: "{{ layer_found | selectattr('name', 'eq', layer_release.name) | first | default({'status': 'absent'}) }}"
layer_wanted_values: "{{ layer_release.chart_values | combine(layer_values[layer_release.name] | default({}), recursive=true) }}"
layer_digest: >-
  sha-{{ ([layer_release.name, layer_release.identity, layer_wanted_values] | to_json(sort_keys=true) | hash('sha256'))[:40] }}
layer_due: "{{ layer_unchanged.stdout | default('[]') | from_json | length == 0 }}"
layer_pause: 3
# A kind is served within seconds of its definition, so one that stays unknown is a mistake. A webhook needs its pod.
layer_kind_attempts: 10
