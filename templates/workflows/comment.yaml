name: Comment commands

# The bot answers the same commands. If you have both, only the first to see a comment acts on it.
# A comment runs the default branch's copy of this file. A pull request is only read as data.
on:
  issue_comment:
    types: [created]

permissions: {}

jobs:
  comment:
    name: Cadastre comment
    if: >-
      startsWith(github.event.comment.body, '/cadastre install')
      || startsWith(github.event.comment.body, '/cadastre generate')
    runs-on: ${{ vars.CADASTRE_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 10
    permissions:
      actions: write # Starts the install workflow.
      contents: write # Commits the generated files.
      issues: write # Answers on an issue.
      pull-requests: write # Answers on a pull request.
    steps:
      # Replace OWNER and the zeros with Cadastre's repository and the commit of a release.
      - uses: OWNER/cadastre@0000000000000000000000000000000000000000
        with:
          command: comment
