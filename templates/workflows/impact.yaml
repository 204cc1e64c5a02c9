name: Impact of pull requests

# If you run the bot, disable this workflow: the bot does the same.
# Each of these events runs the default branch's copy of this file. No pull request is checked out: they are only read as data.
on:
  issue_comment:
    types: [created]
  schedule:
    - cron: '2-59/10 * * * *'
  workflow_dispatch:
    inputs:
      pull:
        description: The number of a pull request, which may be a fork's. Empty for all but those of forks.
        type: string

permissions: {}

jobs:
  impact:
    name: Impact on ${{ matrix.topology }}
    if: >-
      github.event_name != 'issue_comment'
      || (github.event.issue.pull_request && startsWith(github.event.comment.body, '/cadastre impact'))
    strategy:
      fail-fast: false
      matrix:
        topology: [prod]
    # A runner that reaches the cluster, and never one that runs pull requests.
    runs-on: [self-hosted, "${{ vars.CADASTRE_PROD_RUNNER || 'cadastre-prod' }}"]
    timeout-minutes: 20
    # A run looks at every pull request, so it can stand in for one that waits. A question has a group of its own.
    concurrency:
      group: cadastre-impact-${{ matrix.topology }}-${{ github.event.comment.id || inputs.pull || 'all' }}
    permissions:
      contents: read # Reads the topologies.
      pull-requests: write # Keeps the comment.
      statuses: write # Keeps the status.
    steps:
      # Replace OWNER and the zeros with Cadastre's repository and the commit of a release.
      - uses: OWNER/cadastre@0000000000000000000000000000000000000000
        with:
          command: impact
          topology: ${{ matrix.topology }}
          kubeconfig: /etc/cadastre/${{ matrix.topology }}.kubeconfig
          pull: ${{ inputs.pull }}
