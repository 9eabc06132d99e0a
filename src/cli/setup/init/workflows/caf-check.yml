# Says of each pull request whether its tests show anything. It runs the pull request's code, so it gets no secret,
# no token that can write and no cache. Never change its event to `pull_request_target`.
name: caf check

on:
  pull_request:
  merge_group:

permissions: {}

concurrency:
  group: caf-check-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  check:
    name: caf check
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: __OWNER__/caf@v0.1.0
      - uses: actions/checkout@v6
        with:
          # The author's commit, whose lines the annotations name, and not GitHub's trial merge.
          ref: ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha }}
          fetch-depth: 0
          submodules: recursive
          lfs: true
          persist-credentials: false

      # ---- YOUR SET-UP: install the toolchain here. caf installs the project's dependencies. ----
      # ---- END OF YOUR SET-UP ----

      # Ubuntu refuses user namespaces by default. With them, each run gets a /tmp and a network of its own.
      - name: Allow user namespaces
        if: runner.environment == 'github-hosted' && runner.os == 'Linux'
        run: test ! -e /proc/sys/kernel/apparmor_restrict_unprivileged_userns || sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0

      # With --strict, UNPROVED, PARTLY_PROVED and warnings fail the job too.
      - name: Check the change
        run: exec caf check HEAD --base "$BASE" --format html >"$RUNNER_TEMP/caf-check.html"
        env:
          BASE: ${{ github.event.merge_group.base_sha || format('origin/{0}', github.event.pull_request.base.ref) }}

      - name: Keep the marked diff
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: caf-check
          path: ${{ runner.temp }}/caf-check.html
          if-no-files-found: ignore
