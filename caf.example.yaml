# Every key of caf.yaml, at its default. The file is optional: copy only what you change.
# docs/configuration.md explains each key.

extends: null               # a shared file to build on, such as team/caf.yaml
minimumVersion: null        # an older caf refuses to go on
baseBranch: null            # null: the remote's default branch, else the current one
ticketPrefix: GH            # --issue 42 gives GH-42
worktree: false             # true: each ticket gets a work tree of its own, outside CI
install: []                 # commands that only fetch dependencies, such as ["npm ci"]
setup: []                   # build commands, such as ["npm run build"]
checks: []                  # lint and test commands, such as ["npm run lint", "npm test"]
# An entry of these three may be for some files only:
#   - run: cd web && npm test
#     paths: [web]
services: []                # servers for the tests, such as [{run: redis-server, ready: redis-cli ping}]
env: {}                     # set for install, setup, checks, proofs, the implementer and the tester
protectedPaths:             # the implementer may not write these; your list replaces this one
  - .github/workflows/**
  - .gitea/workflows/**
  - .forgejo/workflows/**
  - .gitlab-ci.yml
  - .gitlab/**/*.{yml,yaml}
  - .circleci/**
  - .buildkite/**
  - .woodpecker/**
  - .woodpecker.{yml,yaml}
  - .drone.yml
  - .travis.yml
  - azure-pipelines.yml
  - bitbucket-pipelines.yml
  - Jenkinsfile
  - .claude/**
  - .mcp.json
  - .codex/**
  - .gemini/**
  - .opencode/**
  - opencode.json
  - opencode.jsonc

agents:
  runner: claude            # claude | codex | opencode | gemini | command
  command: null             # argument list, such as ["./agent.sh", "--fast"]
  model: null
  timeout: 30m              # for one agent call
  planner: {}               # each role may override runner, command, model and timeout
  implementer:
    maxVerifyAttempts: 3    # agent calls until the checks pass
  tester:
    enabled: false          # true: it writes tests from the spec, and never sees the code
  reviewer:
    maxRetries: 1           # reworks after a review
  qa:
    maxRetries: 1           # reworks after a failed validation
  validator:
    restrictBash: true      # false lets a spec run any command, in a shell
    allowedCommands: null   # replaces the default list, such as ["npm test *", "cargo test *"]
    tests: []               # such as [{match: "spec/**", run: "bin/rspec {file}", junit: report.xml}]
    timeout: 10m            # for one command
    baseline: report        # also run proofs without the change: report | require | off
    mutants: report         # break the changed lines, to see if the tests notice: report | improve | off
    mutantBudget: 2m        # for all mutants together
    mutantExclude: []       # paths that get none, such as ["src/generated/**"]

spec:
  approval: label           # label | always
  maxRework: 2

orchestration:
  maxOrchestrationRetries: 2  # resumes
  maxReviewRounds: 5        # how often a person may send finished work back with notes
  jobAttempts: 3            # attempts in all when an agent crashes or hangs
  restartFrom: job          # job | step
  maxCostUsd: null
  maxTokens: null
  fixCi: false              # true: the implementer gets the logs of failed CI unasked

sandbox:
  mode: auto                # auto (where there is none, run only your own tests) | require | off
  network: []               # hosts, such as api.example.com or "localhost:5432"; "*" opens all
  readable: []              # paths outside the repository, such as ../fixtures
  copy: []                  # untracked files that the lab gets, such as .env.test
  writable: []              # paths outside the repository that are really written
  hidden: []                # paths of the system or of a toolchain
  passEnv: []               # variables to keep although they look like secrets

forge:
  kind: auto                # auto | github | gitea | gitlab | local
  apiUrl: null              # null: the CI job's, else derived from the remote
  repository: null          # owner/name
  readyLabel: ready-for-ai
  specGateLabel: spec-approval

tracker:
  kind: forge               # forge | linear | jira
  apiUrl: null              # Jira: the site, such as https://acme.atlassian.net
  projects: []              # team or project keys that belong to this repository
  readyState: null          # a ticket in this state starts, as does one with forge.readyLabel
