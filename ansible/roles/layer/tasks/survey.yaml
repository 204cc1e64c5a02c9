- name: Check that there is a kubeconfig
  ansible.builtin.fail:
    msg: "{{ layer_input.name }} needs a cluster, and there is no kubeconfig. Run up, or pass --kubeconfig."
  when: cadastre.kubeconfig | default(none) is not truthy

- name: Ask for Helm's version
  ansible.builtin.command:
    argv: [helm, version, --short]
  register: layer_helm
  changed_when: false
  failed_when: false

# Older ones do not show a release's labels.
- name: Check that it will do
  ansible.builtin.fail:
    msg: "Layers are installed with Helm, and PATH has {{ layer_helm.stdout or 'none' }}. Install Helm 3.19 or later."
  when: layer_helm.rc != 0 or layer_helm.stdout | regex_search('\d+\.\d+') is version('3.19', '<')

- name: Look for the layer's releases
  ansible.builtin.command:
    argv: [helm, get, metadata, "{{ item[0] }}", "--namespace={{ item[1] }}", --output=json]
  environment: "{{ layer_environment }}"
  loop: "{{ layer_input.releases | map(attribute='name') | zip(layer_input.releases | map(attribute='namespace')) | list }}"
  register: layer_lookups
  changed_when: false
  failed_when: "layer_lookups.rc != 0 and 'release: not found' not in layer_lookups.stderr"
