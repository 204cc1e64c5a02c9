name: Check that proofs are fresh

on:
  schedule:
    - cron: '43 6 * * *'
  workflow_dispatch:

permissions: {}

concurrency:
  group: cadastre-freshness

jobs:
  freshness:
    name: Cadastre freshness
    runs-on: ${{ vars.CADASTRE_RUNNER || 'ubuntu-latest' }}
    permissions:
      contents: read # Fetches the run records from cadastre/runs.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # Replace OWNER and the zeros with Cadastre's repository and the commit of a release.
      - uses: OWNER/cadastre@0000000000000000000000000000000000000000
        with:
          command: freshness
