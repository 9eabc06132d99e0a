# One run of one ticket, started by caf.yml. The variable GITLAB_TOKEN has two values, each scoped to one environment:
# in caf-agent it can only read, and in caf-publish it can write. A job in caf-publish runs no agent and none of the
# repository's code.
stages: [find, agent, publish]

default:
  # It holds caf, git, your toolchain and the agent.
  image: $CAF_IMAGE
  # If your runners go by `tags`, name them here.

variables:
  CAF_CHAIN: "true"
  GIT_STRATEGY: clone
  GIT_DEPTH: "0"
  GIT_SUBMODULE_STRATEGY: recursive
  # caf starts no agent while the job's token is in git's settings. `git remote set-url` is for runners that lack this flag.
  FF_GIT_URLS_WITHOUT_TOKENS: "true"

caf find:
  stage: find
  environment: {name: caf-publish, action: access}
  timeout: 20m
  script:
    - git remote set-url origin "$CI_PROJECT_URL.git"
    - CAF_DOTENV=caf.env caf event --dry-run
    - . ./caf.env
    - test -z "$CAF_TICKET" || CAF_TICKET="$CAF_TICKET" caf event --hold
  artifacts:
    reports:
      dotenv: caf.env

caf agent:
  stage: agent
  needs: [caf find]
  environment: {name: caf-agent, action: access}
  timeout: 3h
  variables:
    # Below the timeout, so that the work is still uploaded.
    RUNNER_SCRIPT_TIMEOUT: 170m
  script:
    - test -n "$CAF_TICKET" || exit 0
    - git remote set-url origin "$CI_PROJECT_URL.git" && git submodule --quiet sync --recursive
    # Beside the checkout, since `after_script` may have another /tmp.
    - export CAF_BUNDLE="$CI_PROJECT_DIR.caf-$CI_JOB_ID/work.bundle"
    - CAF_DOTENV=.git/caf.env caf event
    - grep -qx CAF_ARMED=true .git/caf.env || exit 0
    - env -u LINEAR_API_KEY -u JIRA_API_TOKEN caf run --until open-pr
  after_script:
    - rm -rf caf-work
    - mkdir -p "$CI_PROJECT_DIR.caf-$CI_JOB_ID" && mv "$CI_PROJECT_DIR.caf-$CI_JOB_ID" caf-work
    - test ! -d .git/caf/logs || cp -R .git/caf/logs caf-work/
  artifacts:
    when: always
    access: developer
    expire_in: 14 days
    paths: [caf-work]

caf publish:
  stage: publish
  needs: [caf find, caf agent]
  when: always
  environment: {name: caf-publish, action: access}
  timeout: 30m
  variables:
    # The agent job's files are unpacked here, so the clone is made elsewhere.
    GIT_STRATEGY: none
  script:
    - test -n "$CAF_TICKET" || exit 0
    - export CAF_BUNDLE="$(mktemp -d)/work.bundle"
    # A runner may keep this folder for its next job.
    - test ! -f caf-work/work.bundle || mv caf-work/work.bundle "$CAF_BUNDLE"
    - cd "$(mktemp -d)"
    - git clone --quiet --branch "$CI_DEFAULT_BRANCH" "$CI_REPOSITORY_URL" .
    # Only a caf.yaml that extends a file of a submodule needs it.
    - git submodule --quiet update --init || true
    - git remote set-url origin "$CI_PROJECT_URL.git"
    - caf open-pr
