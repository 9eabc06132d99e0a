name: Install caf
description: Puts caf on PATH, from its release if there is one, else built from source

inputs:
  share:
    description: >-
      Hand a build to the run's later jobs, and keep it in the default branch's cache.
      With `cache`, only keep it. Only for a job that comes before any agent or code of the repository.
    default: "false"
  checksum:
    description: The output of the job that shared a build. With it, this job does not build again.
    default: ""

outputs:
  checksum:
    description: Of the build; empty for a release
    value: ${{ steps.build.outputs.checksum }}

runs:
  using: composite
  steps:
    - name: Install caf's release
      id: release
      shell: sh
      run: sh "$GITHUB_ACTION_PATH/.github/install.sh" release
      env:
        CAF_REPOSITORY: ${{ github.action_repository }}

    - name: Fetch this run's build
      if: steps.release.outputs.source != '' && inputs.checksum != ''
      continue-on-error: true
      uses: actions/download-artifact@v7
      with:
        pattern: caf-binary
        merge-multiple: true
        path: ${{ runner.temp }}/caf-build
    # Any other branch has a cache of its own, which a job that ran its code could have filled.
    - name: Fetch an earlier run's build
      id: cache
      if: >-
        steps.release.outputs.source != '' && (inputs.share == 'true' || inputs.share == 'cache') &&
        (github.event_name == 'schedule' || github.ref == format('refs/heads/{0}', github.event.repository.default_branch))
      uses: actions/cache/restore@v5
      with:
        key: caf-${{ steps.release.outputs.source }}
        path: ${{ runner.temp }}/caf-build

    - name: Install caf's build
      id: build
      if: steps.release.outputs.source != ''
      shell: sh
      run: sh "$GITHUB_ACTION_PATH/.github/install.sh" build
      env:
        CAF_CHECKSUM: ${{ inputs.checksum }}

    - name: Keep the build for later runs
      if: steps.cache.outcome == 'success' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        key: caf-${{ steps.release.outputs.source }}
        path: ${{ runner.temp }}/caf-build
    - name: Hand the build to later jobs
      if: steps.release.outputs.source != '' && inputs.share == 'true'
      uses: actions/upload-artifact@v6
      with:
        name: caf-binary
        path: ${{ runner.temp }}/caf-build/caf
        overwrite: true
        retention-days: 1
