# Left empty, a new cluster gets the version that Cadastre pins, and a running Cilium keeps its own.
cilium_version: ""
# Merged over Cadastre's own values for the chart.
cilium_values: {}
