name: Back up clusters

on:
  schedule:
    - cron: '43 2 * * *'
  workflow_dispatch:
    inputs:
      topology:
        description: Names, separated by commas. Empty for every prod topology that Cadastre installs.
        type: string

permissions: {}

concurrency:
  group: cadastre-backup
  cancel-in-progress: false

jobs:
  backup:
    name: Back up
    # A runner that reaches the control nodes over SSH, and never one that runs pull requests.
    runs-on: [self-hosted, "${{ vars.CADASTRE_PROD_RUNNER || 'cadastre-prod' }}"]
    timeout-minutes: 60
    # It holds the recipients. Limit it to the default branch, and give it no reviewers.
    # The job deploys nothing, but Enterprise Server before 3.22 and act do not know the key that says so.
    environment: >-
      ${{ github.server_url == 'https://github.com'
        && fromJSON('{"name": "cadastre-backup", "deployment": false}') || 'cadastre-backup' }}
    permissions:
      contents: write # Pushes the run records to cadastre/runs.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # Replace OWNER and the zeros with Cadastre's repository and the commit of a release.
      - uses: OWNER/cadastre@0000000000000000000000000000000000000000
        with:
          command: backup
          topology: ${{ inputs.topology }}
          # Public keys of age. The private ones never come to GitHub.
          recipients: ${{ vars.CADASTRE_BACKUP_RECIPIENTS }}
          output: ${{ runner.temp }}/backups
      # The archives are encrypted, and hold no volume data. To keep them elsewhere, replace this step.
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: backups-${{ github.run_attempt }}
          path: ${{ runner.temp }}/backups
          if-no-files-found: error
          compression-level: 0
          retention-days: 30
