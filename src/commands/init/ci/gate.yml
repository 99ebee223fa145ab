# Make `gate` a required check of the trunk. Keep this file's name: `git review-brief sync` and
# review-brief-refresh.yml find the run by it.
name: Review

on:
  pull_request:
    # `edited` comes when the base changes.
    types: [opened, synchronize, reopened, edited]
  merge_group:
  push:
    branches: [{trunk}]

permissions: {}

jobs:
  # Give this job no `if:`. GitHub counts a skipped job as a success.
  gate:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: read
    steps:
      - uses: {repository}/.github/actions/gate@{ref}

  # Writes the approvals of what was merged into the ledger. Only `approvals = true` needs it.
  record:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: read
    steps:
      - uses: {repository}/.github/actions/gate@{ref}
        with:
          record: true
