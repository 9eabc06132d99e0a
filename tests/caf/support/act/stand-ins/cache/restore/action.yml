name: Cache stand-in
description: Copies an entry, if there is one, from $TEST_CACHE
inputs:
  key: {description: The entry, required: true}
  path: {description: A folder, required: true}
outputs:
  cache-hit: {description: Whether there was one, value: "${{ steps.copy.outputs.hit }}"}
runs:
  using: composite
  steps:
    - id: copy
      shell: sh
      env:
        KEY: ${{ inputs.key }}
        TARGET: ${{ inputs.path }}
      run: |
        if [ -d "$TEST_CACHE/$KEY" ]; then
          cp -R "$TEST_CACHE/$KEY" "$TARGET"
          echo hit=true >>"$GITHUB_OUTPUT"
        fi
