# Says of each merge request whether its tests show anything. It runs the merge request's code, so give it no secret.
caf check:
  # Any stage of yours will do.
  stage: test
  needs: []
  # It holds caf, git and your toolchain. caf installs the project's dependencies.
  image: $CAF_IMAGE
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  interruptible: true
  variables:
    GIT_DEPTH: "0"
    GIT_SUBMODULE_STRATEGY: recursive
  script:
    # The author's commit, and not GitLab's trial merge. With --strict, UNPROVED, PARTLY_PROVED and warnings fail too.
    - >-
      caf check "${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-HEAD}" --base "origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
      --report codequality=caf-check.json --report junit=caf-check.xml --report html=caf-check.html
  artifacts:
    when: always
    paths: [caf-check.html]
    reports:
      codequality: caf-check.json
      junit: caf-check.xml
