name: Cache stand-in
description: Copies a folder to $TEST_CACHE
inputs:
  key: {description: The entry, required: true}
  path: {description: A folder, required: true}
runs:
  using: composite
  steps:
    - shell: sh
      env:
        KEY: ${{ inputs.key }}
        SOURCE: ${{ inputs.path }}
      run: mkdir -p "$TEST_CACHE" && cp -R "$SOURCE" "$TEST_CACHE/$KEY"
