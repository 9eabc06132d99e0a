# Says of each merge request whether its tests show anything. It runs the merge request's code, so give it no secret.
caf check:
  # Beside other jobs, keep it in .post, where it joins their pipelines and starts none. GitLab lets one pipeline decide on
  # a merge, and one with only this job would take the place of yours.
  stage: .post
  needs: []
  inherit:
    default: [tags]
  # It holds caf, git and your toolchain. caf installs the project's dependencies.
  image: $CAF_IMAGE
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH && $CI_COMMIT_REF_PROTECTED != "true"
  interruptible: true
  variables:
    GIT_DEPTH: "0"
    GIT_SUBMODULE_STRATEGY: recursive
    # caf runs no test while the job's token is in git's settings. The script's first line is for runners that lack this flag.
    FF_GIT_URLS_WITHOUT_TOKENS: "true"
  script:
    - git remote set-url origin "$CI_PROJECT_URL.git" && git submodule --quiet sync --recursive
    # The author's commit, and not GitLab's trial merge. In a fork, `origin` does not have the target branch.
    # With --strict, UNPROVED, PARTLY_PROVED and warnings fail too.
    - >-
      caf check "${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-HEAD}" --base "${CI_MERGE_REQUEST_DIFF_BASE_SHA:-origin/$CI_DEFAULT_BRANCH}"
      --report codequality=caf-check.json --report junit=caf-check.xml --report html=caf-check.html
  artifacts:
    when: always
    paths: [caf-check.html]
    reports:
      codequality: caf-check.json
      junit: caf-check.xml
