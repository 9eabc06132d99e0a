name: Checkout stand-in
description: Leaves what the real action does, from the bare repository at $TEST_REMOTE
inputs:
  ref: {description: A branch or a commit, required: true}
  fetch-depth: {description: 0 for every branch and all history, default: "1"}
  persist-credentials: {description: Only false is supported, default: "true"}
runs:
  using: composite
  steps:
    - name: Stand in
      shell: sh
      env:
        REF: ${{ inputs.ref }}
        DEPTH: ${{ inputs.fetch-depth }}
        PERSIST: ${{ inputs.persist-credentials }}
      run: |
        test "$PERSIST" = false
        git init --quiet
        git remote add origin "file://$TEST_REMOTE"
        if [ "$DEPTH" = 0 ]; then git fetch --quiet origin; else git fetch --quiet --depth "$DEPTH" origin "$REF"; fi
        if git show-ref --quiet "origin/$REF"; then
          git checkout --quiet -B "$REF" "origin/$REF"
        else
          git fetch --quiet origin "$REF"
          git checkout --quiet "$REF"
        fi
        git remote set-url origin "$TEST_ORIGIN"
        git update-ref --no-deref -d refs/remotes/origin/HEAD
