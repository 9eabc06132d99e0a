# One run of one ticket, called by caf.yml. The agent job cannot write to the repository. It hands its commits, as a
# git bundle, to the publishing job, which runs no agent and none of the repository's code.
name: caf ticket

on:
  workflow_call:
    inputs:
      ticket:
        description: The ticket's key
        type: string
        required: true
      checksum:
        description: Of caf's build, if it has no release
        type: string
    secrets:
      LINEAR_API_KEY:
        description: For the tracker. No step that runs an agent or a proof gets it.
      ANTHROPIC_API_KEY:
        description: The model's key
      CAF_APP_PRIVATE_KEY:
        description: With the variable CAF_APP_ID, publish as this GitHub App
      CAF_TOKEN:
        description: Publish with this personal token

permissions: {}

env:
  CAF_TICKET: ${{ inputs.ticket }}

jobs:
  # The pull request is a Draft while a round runs. This job runs no agent and none of the repository's code.
  hold:
    name: Hold
    if: >-
      contains(github.event.comment.body, '/caf-fix-') || contains(github.event.review.body, '/caf-fix-') ||
      github.event_name == 'workflow_run' || github.event_name == 'schedule' || endsWith(github.event_name, '_dispatch')
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      actions: read
      checks: read
      contents: write
      issues: read
      pull-requests: write
      statuses: write
    steps:
      - uses: __OWNER__/caf@v0.1.0
        with:
          checksum: ${{ inputs.checksum }}
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - run: exec caf event --hold
        env:
          GITHUB_TOKEN: ${{ github.token }}
          LINEAR_API_KEY: ${{ secrets.LINEAR_API_KEY }}

  agent:
    name: Agent
    needs: hold
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    # Keep this above the sum of the steps' timeouts, so that the work is still uploaded after one of them.
    timeout-minutes: 360
    permissions:
      actions: read
      checks: read
      contents: read
      issues: read
      pull-requests: read
      statuses: read
    steps:
      - uses: __OWNER__/caf@v0.1.0
        with:
          checksum: ${{ inputs.checksum }}
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.repository.default_branch }}
          fetch-depth: 0
          submodules: recursive
          lfs: true
          persist-credentials: false

      # ---- YOUR SET-UP: install the toolchain and the agent here ----
      # These steps run outside the sandbox, so they come before any of the agent's work is checked out.
      # Commands such as `npm ci` belong under `install` in caf.yaml.
      - name: Install the agent
        run: npm install --global --allow-scripts=@anthropic-ai/claude-code @anthropic-ai/claude-code@2.1.358
      # ---- END OF YOUR SET-UP ----

      # Ubuntu refuses user namespaces by default. With them, each run gets a /tmp and a network of its own.
      - name: Allow user namespaces
        if: runner.environment == 'github-hosted' && runner.os == 'Linux'
        run: test ! -e /proc/sys/kernel/apparmor_restrict_unprivileged_userns || sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0

      # On a cancel the runner signals only a step's first process; `exec` makes that caf.
      - name: Act on labels and comments
        id: event
        timeout-minutes: 5
        run: exec caf event --bundle "$RUNNER_TEMP/caf/work.bundle"
        env:
          GITHUB_TOKEN: ${{ github.token }}
          LINEAR_API_KEY: ${{ secrets.LINEAR_API_KEY }}
      - name: Plan
        if: steps.event.outputs.armed == 'true'
        timeout-minutes: 35
        run: exec caf plan --chain --bundle "$RUNNER_TEMP/caf/work.bundle"
        env:
          GITHUB_TOKEN: ${{ github.token }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - name: Spec gate
        if: steps.event.outputs.armed == 'true'
        timeout-minutes: 5
        run: exec caf gate --chain --bundle "$RUNNER_TEMP/caf/work.bundle"
        env:
          GITHUB_TOKEN: ${{ github.token }}
          LINEAR_API_KEY: ${{ secrets.LINEAR_API_KEY }}
      - name: Implement
        if: steps.event.outputs.armed == 'true'
        timeout-minutes: 100
        run: exec caf implement --chain --bundle "$RUNNER_TEMP/caf/work.bundle"
        env:
          GITHUB_TOKEN: ${{ github.token }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - name: Validate
        if: steps.event.outputs.armed == 'true'
        timeout-minutes: 30
        run: exec caf validate --chain --bundle "$RUNNER_TEMP/caf/work.bundle"
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - name: Review
        if: steps.event.outputs.armed == 'true'
        timeout-minutes: 65
        run: exec caf review --chain --bundle "$RUNNER_TEMP/caf/work.bundle"
        env:
          GITHUB_TOKEN: ${{ github.token }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - name: Rework, if a gate asked for it
        if: steps.event.outputs.armed == 'true'
        timeout-minutes: 90
        run: exec caf run --until open-pr --chain --bundle "$RUNNER_TEMP/caf/work.bundle"
        env:
          GITHUB_TOKEN: ${{ github.token }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}

      # The tickets of one run share its artifacts' names.
      - name: Upload the work
        if: always()
        uses: actions/upload-artifact@v6
        with:
          name: caf-bundle-${{ inputs.ticket }}
          path: ${{ runner.temp }}/caf/work.bundle
          if-no-files-found: ignore
          overwrite: true
      - name: Upload the logs
        if: always()
        uses: actions/upload-artifact@v6
        with:
          name: caf-logs-${{ inputs.ticket }}
          path: .git/caf/logs
          include-hidden-files: true
          if-no-files-found: ignore
          overwrite: true
          retention-days: 14

  publish:
    name: Publish
    needs: agent
    if: always()
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      actions: read
      checks: read
      contents: write
      issues: write
      pull-requests: write
      statuses: write
    steps:
      - uses: __OWNER__/caf@v0.1.0
        with:
          checksum: ${{ inputs.checksum }}
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      # There may be no bundle. Unlike `name`, a pattern may match nothing.
      - uses: actions/download-artifact@v7
        with:
          pattern: caf-bundle-${{ inputs.ticket }}
          merge-multiple: true
          path: ${{ runner.temp }}/caf
      - name: Get the App's token
        id: app
        if: vars.CAF_APP_ID != ''
        uses: actions/create-github-app-token@v3.1.1
        with:
          client-id: ${{ vars.CAF_APP_ID }}
          private-key: ${{ secrets.CAF_APP_PRIVATE_KEY }}
          permission-actions: read
          permission-checks: read
          permission-contents: write
          permission-issues: write
          permission-pull-requests: write
          permission-statuses: write
      # If the App's token failed, the workflow's own still saves the work.
      - name: Push, update the pull request and reply
        if: always()
        run: exec caf open-pr --chain --bundle "$RUNNER_TEMP/caf/work.bundle"
        env:
          GITHUB_TOKEN: ${{ steps.app.outputs.token || secrets.CAF_TOKEN || github.token }}
          LINEAR_API_KEY: ${{ secrets.LINEAR_API_KEY }}
