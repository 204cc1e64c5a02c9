name: Install
run-name: ${{ inputs.dry-run && 'Dry run of' || 'Install' }} ${{ inputs.topology }}

on:
  workflow_dispatch:
    inputs:
      topology:
        description: The topology's name.
        type: string
        required: true
      confirm:
        description: For a prod target, its name again.
        type: string
      step:
        description: Only this step, and what it needs.
        type: string
      dry-run:
        description: Run in check mode, and change nothing.
        type: boolean
        default: false
      allow-destructive:
        description: Go ahead although a change since the last converged commit is destructive, or the impact is blocked or cannot be read.
        type: boolean
        default: false

permissions: {}

# One install of a topology at a time. One that is running is never cancelled for the next.
concurrency:
  group: cadastre-install-${{ inputs.topology }}
  cancel-in-progress: false

jobs:
  install:
    name: Install ${{ inputs.topology }}
    # Only the default branch reaches a prod runner. Any other holds playbooks that nobody has merged.
    runs-on:
      - self-hosted
      - >-
        ${{ github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
        && (vars.CADASTRE_PROD_RUNNER || 'cadastre-prod')
        || (vars.CADASTRE_BENCH_RUNNER || 'cadastre-bench') }}
    timeout-minutes: 240
    # Limit each prod environment to the default branch, and keep its secrets and reviewers there.
    # A dry run deploys nothing. The key that says so is in an expression, since not every Enterprise Server knows it.
    environment: >-
      ${{ inputs.dry-run && github.server_url == 'https://github.com'
        && fromJSON(format('{0}"name": {1}, "deployment": false{2}', '{', toJSON(inputs.topology), '}'))
        || inputs.topology }}
    permissions:
      contents: write # Pushes the run record to cadastre/runs.
      deployments: write # Reports the install as a deployment.
      issues: write # Keeps an issue open while the install fails.
      pull-requests: write # Tells the merged pull requests.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # Replace OWNER and the zeros with Cadastre's repository and the commit of a release.
      - uses: OWNER/cadastre@0000000000000000000000000000000000000000
        with:
          command: install
          topology: ${{ inputs.topology }}
          confirm: ${{ inputs.confirm }}
          step: ${{ inputs.step }}
          dry-run: ${{ inputs.dry-run }}
          allow-destructive: ${{ inputs.allow-destructive }}

  # It is a job of its own, so that no playbook runs beside a token that can start workflows.
  promote:
    name: Promote from ${{ inputs.topology }}
    needs: install
    if: ${{ !inputs.dry-run && github.ref == format('refs/heads/{0}', github.event.repository.default_branch) }}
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
          topology: ${{ inputs.topology }}
