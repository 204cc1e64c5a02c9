name: Prove on the bench

# Keep the name cadastre-prove.yaml and these inputs: the bot dispatches it for the comment "/cadastre prove".
# It has no pull_request trigger, since a proof runs playbooks and must wait for someone with write access to ask.
on:
  schedule:
    - cron: '17 2 * * 1'
  workflow_dispatch:
    inputs:
      topology:
        description: Names, separated by commas. Empty for those that the pull request changes, or else all.
        type: string
      pull:
        description: The number of a pull request to prove. Empty for this branch.
        type: string
      commit:
        description: The whole SHA to prove. Empty for the head.
        type: string
      scenarios:
        description: Ids or types of scenarios to play besides those of cadastre.yaml, or "all".
        type: string

permissions: {}

# Replace OWNER and the zeros below with Cadastre's repository and the commit of a release.
jobs:
  plan:
    name: Choose the topologies
    runs-on: ${{ vars.CADASTRE_RUNNER || 'ubuntu-latest' }}
    permissions:
      contents: read # Fetches the commit to prove.
      pull-requests: read # Sees that the pull request is no fork's.
    outputs:
      commit: ${{ steps.plan.outputs.commit }}
      topologies: ${{ steps.plan.outputs.topologies }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: plan
        uses: OWNER/cadastre@0000000000000000000000000000000000000000
        with:
          command: prove
          dry-run: true
          topology: ${{ inputs.topology }}
          pull: ${{ inputs.pull }}
          commit: ${{ inputs.commit }}
          scenarios: ${{ inputs.scenarios }}

  # It runs playbooks that nobody has merged yet: give it no secret, no environment and no prod runner.
  prove:
    name: Prove ${{ matrix.topology }}
    needs: plan
    # To prove on GitHub's own runners, set the variable CADASTRE_HOSTED_RUNNER to a label such as ubuntu-24.04.
    runs-on: >-
      ${{ vars.CADASTRE_HOSTED_RUNNER
        || fromJSON(format('["self-hosted", "{0}"]', vars.CADASTRE_BENCH_RUNNER || 'cadastre-bench')) }}
    timeout-minutes: 240
    strategy:
      fail-fast: false
      matrix:
        topology: ${{ fromJSON(needs.plan.outputs.topologies) }}
    concurrency:
      group: cadastre-prove-${{ matrix.topology }}-${{ inputs.pull || github.ref }}
    permissions:
      contents: write # Pushes the run record to cadastre/runs.
      pull-requests: read # Sees that the pull request is no fork's.
      statuses: write # Reports the proof on the commit.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Make a bench of GitHub's runner
        if: vars.CADASTRE_HOSTED_RUNNER
        working-directory: ${{ runner.temp }}
        env:
          GH_TOKEN: ${{ github.token }}
          LIMA: 2.0.3
        run: |
          if [ ! -e /dev/kvm ]; then
            echo '::error title=Not run::This runner has no KVM, so nothing was proved.'
            exit 1
          fi
          sudo chown "$USER" /dev/kvm
          sudo rm -rf /usr/local/lib/android /usr/share/dotnet # Makes room for the VMs' disks.
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends ovmf qemu-system-x86 qemu-utils
          gh release download "v$LIMA" --repo lima-vm/lima --pattern "lima-$LIMA-Linux-x86_64.tar.gz" --output lima.tar.gz
          gh attestation verify lima.tar.gz --owner lima-vm
          sudo tar --extract --file lima.tar.gz --directory /usr/local
          pipx install --force ansible-core==2.20.3
      - uses: OWNER/cadastre@0000000000000000000000000000000000000000
        with:
          command: prove
          topology: ${{ matrix.topology }}
          pull: ${{ inputs.pull }}
          commit: ${{ needs.plan.outputs.commit }}
          scenarios: ${{ inputs.scenarios }}

  # A job of its own, since a token that can start workflows must stay off the bench.
  recheck:
    name: Review the pull request again
    needs: [plan, prove]
    if: ${{ !cancelled() && inputs.pull && needs.plan.result == 'success' }}
    runs-on: ${{ vars.CADASTRE_RUNNER || 'ubuntu-latest' }}
    permissions:
      actions: write # Runs the review again, so that it shows the proof.
      pull-requests: read # Finds the pull request's head.
    steps:
      - uses: OWNER/cadastre@0000000000000000000000000000000000000000
        with:
          command: recheck
          pull: ${{ inputs.pull }}
