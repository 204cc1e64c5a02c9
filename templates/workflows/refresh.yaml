name: Refresh topologies

on:
  schedule:
    - cron: '17 * * * *'
  push:
    branches: [main]
  workflow_dispatch:
    inputs:
      prune:
        description: Also propose removing what is declared and not in the cluster.
        type: boolean
        default: false
      deep:
        description: Also check the hosts, and run the steps' read playbooks.
        type: boolean
        default: false

permissions: {}

jobs:
  refresh:
    name: Refresh ${{ matrix.topology }}
    strategy:
      fail-fast: false
      matrix:
        topology: [prod]
    # A runner that reaches the cluster, and never one that runs pull requests.
    runs-on: [self-hosted, "${{ vars.CADASTRE_PROD_RUNNER || 'cadastre-prod' }}"]
    timeout-minutes: 20
    # It holds the App's key. Limit it to the default branch, and give it no reviewers.
    # The job deploys nothing, but Enterprise Server before 3.22 and act do not know the key that says so.
    environment: >-
      ${{ github.server_url == 'https://github.com'
        && fromJSON('{"name": "cadastre-refresh", "deployment": false}') || 'cadastre-refresh' }}
    # A request to prune or to look deep has a group of its own, so that a scheduled run cannot displace it.
    concurrency:
      group: cadastre-refresh-${{ matrix.topology }}-${{ inputs.prune || false }}-${{ inputs.deep || false }}
    permissions:
      contents: read # Checks out the topologies.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # A pull request made with the workflow's own token would not start the review.
      - id: app
        uses: actions/create-github-app-token@bcd2ba49218906704ab6c1aa796996da409d3eb1 # v3.2.0
        with:
          client-id: ${{ vars.CADASTRE_APP_CLIENT_ID }}
          private-key: ${{ secrets.CADASTRE_APP_PRIVATE_KEY }}
          permission-contents: write
          permission-issues: write
          permission-pull-requests: write
      # Replace OWNER and the zeros with Cadastre's repository and the commit of a release.
      - uses: OWNER/cadastre@0000000000000000000000000000000000000000
        with:
          command: refresh
          token: ${{ steps.app.outputs.token }}
          topology: ${{ matrix.topology }}
          kubeconfig: /etc/cadastre/${{ matrix.topology }}.kubeconfig
          prune: ${{ inputs.prune }}
          # It needs Ansible and SSH access. Set the variable to true to make the scheduled runs deep.
          deep: ${{ inputs.deep || (github.event_name == 'schedule' && vars.CADASTRE_DEEP_REFRESH) }}
