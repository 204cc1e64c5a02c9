# The manifest of the bot's GitHub App. "cadastre-bot register" adds the name and the addresses.
description: Turns a Kubernetes cluster's drift into pull requests that only a person merges.
public: false

default_events:
  - issue_comment # Commands.
  - pull_request # A pull request is opened or pushed to. A proposal is closed, or one of its boxes is clicked.
  - push # The default branch moves, or a person commits to a proposal.

default_permissions:
  actions: write # Starts the workflows for "/cadastre prove" and "/cadastre install". Nothing else needs it.
  contents: write # Reads topologies, and pushes the branches of proposals.
  issues: write # Keeps the tracking issues, and answers commands.
  metadata: read # Tells who has write access.
  pull_requests: write # Keeps the proposals, and the comment on a pull request's impact.
  statuses: write # Keeps the status for a pull request's impact. Nothing else needs it.
