kubeconfig_address: "{{ plan.endpoint.address }}"
