# By release: merged over Cadastre's own values for its chart. A list replaces a list.
layer_values: {}
# The releases that may take over what someone else installed.
layer_take_over: []
