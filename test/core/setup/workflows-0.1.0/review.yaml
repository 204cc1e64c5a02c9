name: Review topologies

# No path filter: a required check that a filter skips never reports, and a comment would outlive its change.
on:
  pull_request:
    # Labels allow destructive changes, and "edited" is how GitHub announces another base branch.
    types: [opened, synchronize, reopened, edited, labeled, unlabeled]
  merge_group:
  push:
    branches: [main]

permissions: {}

concurrency:
  group: cadastre-review-${{ github.event.pull_request.number || github.sha }}

jobs:
  review:
    name: Cadastre review
    runs-on: ubuntu-latest
    permissions:
      actions: read # Finds the commit that a label was given for.
      contents: read # Fetches the commits to compare.
      pull-requests: write # Keeps the comment, and removes a label that has lapsed.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # Replace OWNER and the zeros with Cadastre's repository and the commit of a release.
      - uses: OWNER/cadastre@0000000000000000000000000000000000000000
