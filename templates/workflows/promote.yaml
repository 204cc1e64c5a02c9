name: Promote merged changes

on:
  push:
    branches: [main]

permissions: {}

jobs:
  promote:
    name: Cadastre promote
    runs-on: ${{ vars.CADASTRE_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 20
    permissions:
      actions: write # Starts the installs that have on_merge.
      contents: read # Reads the topologies and the run records.
      pull-requests: write # Tells the merged pull requests what awaits an install.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # Replace OWNER and the zeros with Cadastre's repository and the commit of a release.
      - uses: OWNER/cadastre@0000000000000000000000000000000000000000
        with:
          command: promote
