name: Cadastre
description: Reviews changes to a Kubernetes cluster's topology, and proves, installs and refreshes it.
branding:
  icon: map
  color: green

inputs:
  command:
    description: What to do. One of review, impact, refresh, prove, recheck, install, remove, promote, comment, backup and freshness.
    default: review
  token:
    description: The token for GitHub's API, and for fetching commits that the checkout lacks.
    default: ${{ github.token }}
  working-directory:
    description: The folder that holds topologies/ and cadastre.yaml, relative to the workspace.
    default: .
  topology:
    description: The topology to refresh, prove, install or back up, by name or path. For impact, its name. For promote, the one that was just installed.
  step:
    description: Install only this step and what it needs. For remove, the dropped layer.
  dry-run:
    description: Report what would be done, and change nothing. A review then leaves the pull request as it is.
    default: 'false'
  confirm:
    description: The topology's name again, which an install to prod and every removal require.
  allow-destructive:
    description: Let destructive changes pass without the label cadastre:allow-destructive, and an install go ahead whatever its impact.
    default: 'false'
  kubeconfig:
    description: The path of the cluster's kubeconfig on the runner.
  prune:
    description: Let a refresh also propose removing what is declared and not in the cluster.
    default: 'false'
  deep:
    description: Let a refresh also check the hosts, and run the steps' read playbooks. The runner needs Ansible and SSH access.
    default: 'false'
  offline:
    description: Fetch no chart for a review, for an impact, or for an install's list of changes. Charts that are in the repository are still rendered.
    default: 'false'
  pull:
    description: The number of the pull request to prove, to review again, or to tell its impact.
  commit:
    description: The whole SHA to prove. It must be in the pull request, or on the branch that the workflow runs from.
  scenarios:
    description: The ids or types of scenarios that a proof plays besides those of cadastre.yaml, or "all".
  image:
    description: A BusyBox image that the bench's nodes can pull, for smoke and the scenarios.
  recipients:
    description: The age public keys that can open a backup, separated by commas or spaces.
  output:
    description: The folder for a backup's archives.

outputs:
  verdict:
    description: Either pass or fail.
  risk:
    description: The highest risk of the change. One of none, safe, disruptive and destructive.
  topologies:
    description: The names of the topologies that the change alters, as a JSON list ready for a matrix.
  commit:
    description: The commit that a proof is of.

runs:
  using: node24
  main: action/launch.js
  post: action/post.js
