name: Remove a dropped layer
run-name: ${{ inputs.dry-run && 'Dry run of removing' || 'Remove' }} ${{ inputs.step }} from ${{ inputs.topology }}

on:
  workflow_dispatch:
    inputs:
      topology:
        description: The topology's name.
        type: string
        required: true
      step:
        description: The layer that the topology no longer has. Its data goes with it.
        type: string
        required: true
      confirm:
        description: The topology's name again.
        type: string
        required: true
      dry-run:
        description: Run in check mode, and change nothing.
        type: boolean
        default: false

permissions: {}

# The group of the installs, so that a removal never runs beside one.
concurrency:
  group: cadastre-install-${{ inputs.topology }}
  cancel-in-progress: false

jobs:
  remove:
    name: Remove ${{ inputs.step }} from ${{ inputs.topology }}
    # Only the default branch reaches a prod runner. From any other, the Action refuses.
    runs-on:
      - self-hosted
      - >-
        ${{ github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
        && (vars.CADASTRE_PROD_RUNNER || 'cadastre-prod')
        || (vars.CADASTRE_BENCH_RUNNER || 'cadastre-bench') }}
    timeout-minutes: 240
    # A dry run deploys nothing. The key that says so is in an expression, since not every Enterprise Server knows it.
    environment: >-
      ${{ inputs.dry-run && github.server_url == 'https://github.com'
        && fromJSON(format('{0}"name": {1}, "deployment": false{2}', '{', toJSON(inputs.topology), '}'))
        || inputs.topology }}
    permissions:
      contents: write # Pushes the run record to cadastre/runs.
      pull-requests: read # Tells how a change to the order of installs was merged.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          fetch-depth: 0 # What to remove is read from the commit that last had the layer.
      # Replace OWNER and the zeros with Cadastre's repository and the commit of a release.
      - uses: OWNER/cadastre@0000000000000000000000000000000000000000
        with:
          command: remove
          topology: ${{ inputs.topology }}
          step: ${{ inputs.step }}
          confirm: ${{ inputs.confirm }}
          dry-run: ${{ inputs.dry-run }}
