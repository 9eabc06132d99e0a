# The hook sees the checkout, which need not be what is pushed, so it names the pushed commit.
- id: caf-check
  name: caf check
  description: Says whether the tests of the pushed branch show anything
  entry: sh -c 'exec caf check "${PRE_COMMIT_TO_REF:-HEAD}" "$@"' caf-check
  language: system
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  verbose: true
