# Finds the ticket that an event is about, and hands it to caf-ticket.yml.
name: caf

on:
  issues:
    types: [labeled]
  issue_comment:
    types: [created]
  pull_request_review:
    types: [submitted]
  push:
    branches: ["ai-agent/**"]

permissions: {}

jobs:
  find:
    name: Find the ticket
    # This only saves runners: caf asks the forge who said what. The label is `forge.readyLabel` of caf.yaml.
    if: >-
      (github.event_name == 'issues' && github.event.label.name == 'ready-for-ai') ||
      (github.event_name == 'issue_comment' && startsWith(github.event.comment.body, '/caf-')) ||
      (github.event_name == 'pull_request_review' && contains(github.event.review.body, '/caf-')) ||
      (github.event_name == 'push' && !github.event.deleted)
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      issues: read
      pull-requests: read
    outputs:
      ticket: ${{ steps.event.outputs.ticket }}
    steps:
      - uses: __OWNER__/caf@v0.1.0
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - id: event
        run: exec caf event --dry-run
        env:
          GITHUB_TOKEN: ${{ github.token }}

  ticket:
    name: ${{ needs.find.outputs.ticket || 'Ticket' }}
    needs: find
    if: needs.find.outputs.ticket != ''
    # One lock spans both jobs, so the next run starts from what this one published. GitHub keeps only the newest
    # waiting run, which acts on the commands of those that it dropped.
    concurrency:
      group: caf-${{ needs.find.outputs.ticket }}
      cancel-in-progress: false
    permissions:
      contents: write
      issues: write
      pull-requests: write
    uses: ./.github/workflows/caf-ticket.yml
    with:
      ticket: ${{ needs.find.outputs.ticket }}
    secrets:
      ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      CAF_APP_PRIVATE_KEY: ${{ secrets.CAF_APP_PRIVATE_KEY }}
      CAF_TOKEN: ${{ secrets.CAF_TOKEN }}
