# Finds the tickets that an event is about, and hands each to caf-ticket.yml.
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
  # ---- RED CI
  # For `orchestration.fixCi`: the names of your own workflows.
  workflow_run: # zizmor: ignore[dangerous-triggers] The event only says which ticket to look at.
    workflows: [CI]
    types: [completed]
    branches: ["ai-agent/**"]
  # ---- END OF RED CI
  # Where caf has no release, running this once by hand puts its build in the cache.
  workflow_dispatch:
    # ---- TRACKER
    inputs:
      ticket:
        description: A ticket's key, such as ENG-12. With none, caf looks at all of them.
  repository_dispatch:
    types: [caf]
  schedule:
    # Each look costs at least a minute of a private repository's allowance.
    - cron: "7 * * * *"
    # ---- END OF TRACKER

permissions: {}

jobs:
  find:
    name: Find the ticket
    # This only saves runners: caf asks the forge who said what. The label is `forge.readyLabel` of caf.yaml.
    # caf@localhost commits for caf, whose pushes start workflows if it has a token of its own.
    if: >-
      (github.event_name == 'issues' && github.event.label.name == 'ready-for-ai') ||
      (github.event_name == 'issue_comment' && startsWith(github.event.comment.body, '/caf-')) ||
      (github.event_name == 'pull_request_review' && contains(github.event.review.body, '/caf-')) ||
      (github.event_name == 'push' && !github.event.deleted &&
      github.event.head_commit.committer.email != 'caf@localhost') ||
      github.event.workflow_run.conclusion == 'failure' ||
      github.event_name == 'schedule' || endsWith(github.event_name, '_dispatch')
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      issues: read
      pull-requests: read
    outputs:
      tickets: ${{ steps.event.outputs.tickets }}
      checksum: ${{ steps.caf.outputs.checksum }}
    steps:
      - uses: __OWNER__/caf@v0.1.0
        id: caf
        with:
          share: cache
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - id: event
        run: exec caf event --dry-run
        env:
          GITHUB_TOKEN: ${{ github.token }}
          LINEAR_API_KEY: ${{ secrets.LINEAR_API_KEY }}
      - name: Hand caf's build to the tickets' jobs
        if: steps.caf.outputs.checksum != '' && steps.event.outputs.tickets != '[]'
        uses: actions/upload-artifact@v6
        with:
          name: caf-binary
          path: ${{ runner.temp }}/caf-build/caf
          overwrite: true
          retention-days: 1

  ticket:
    name: Ticket
    needs: find
    if: needs.find.outputs.tickets != '[]'
    strategy:
      fail-fast: false
      matrix:
        ticket: ${{ fromJSON(needs.find.result == 'success' && needs.find.outputs.tickets || '[]') }}
    # One lock spans both jobs, so the next run starts from what this one published. GitHub keeps only the newest
    # waiting run, which acts on the commands of those that it dropped.
    concurrency:
      group: caf-${{ matrix.ticket }}
      cancel-in-progress: false
    permissions:
      actions: read
      checks: read
      contents: write
      issues: write
      pull-requests: write
      statuses: write
    uses: ./.github/workflows/caf-ticket.yml
    with:
      ticket: ${{ matrix.ticket }}
      checksum: ${{ needs.find.outputs.checksum }}
    secrets:
      LINEAR_API_KEY: ${{ secrets.LINEAR_API_KEY }}
      ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      CAF_APP_PRIVATE_KEY: ${{ secrets.CAF_APP_PRIVATE_KEY }}
      CAF_TOKEN: ${{ secrets.CAF_TOKEN }}
