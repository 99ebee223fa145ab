# Only starts review-brief-refresh.yml. On a fork's pull request, this event's token cannot rerun a job.
name: Review given

on:
  pull_request_review:
    types: [submitted, dismissed]

permissions: {}

jobs:
  signal:
    runs-on: ubuntu-latest
    steps:
      - run: echo "The gate will run again."
