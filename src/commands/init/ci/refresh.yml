# Runs the gate again after a review or a dismissal. A new run would not replace the old one's check.
# GitHub takes this file from the default branch, and it runs nothing of the pull request's.
name: Review refresh

on:
  workflow_run:
    workflows: [Review given]
    types: [completed]

permissions: {}

concurrency: review-refresh-${{ github.event.workflow_run.head_sha }}

jobs:
  rerun:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      actions: write
    env:
      GH_TOKEN: ${{ github.token }}
      HEAD_SHA: ${{ github.event.workflow_run.head_sha }}
    steps:
      - run: |
          actions=repos/$GITHUB_REPOSITORY/actions
          runs="$actions/workflows/review-brief.yml/runs?event=pull_request&head_sha=$HEAD_SHA&per_page=1"
          # A run that is under way may have read the reviews already, and cannot be rerun yet.
          while :; do
            run=$(gh api "$runs" --jq '.workflow_runs[] | "\(.id) \(.status)"')
            case $run in
            "") echo "The gate has no run on $HEAD_SHA." && break ;;
            *" completed") gh api --silent --method POST "$actions/runs/${run% *}/rerun"; break ;;
            *) sleep 10 ;;
            esac
          done
