# The upstream packages have one repository for each minor version: this, then /v1.NN/deb/.
node_package_repository: "https://pkgs.k8s.io/core:/stable:"
# TOML added to the end of containerd's configuration.
node_containerd_config: ""
node_endpoint_address: "{{ plan.endpoint.address }}"
