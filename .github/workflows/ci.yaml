name: CI

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions: {}

concurrency:
  group: ci-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

jobs:
  test:
    name: Lint and test on Node ${{ matrix.node }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: read # Checks out the code.
    strategy:
      fail-fast: false
      matrix:
        node: [20, 24]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: ${{ matrix.node }}
      # Tests make network namespaces, which takes root. The runner's conda installs the programs that they run.
      - run: sudo env "PATH=$PATH:$CONDA/bin" CI=true .ci/run
