# On a schedule or a trigger, runs the first ticket that is due. The lock spans all the jobs of caf-ticket.yml.
caf tickets:
  # Any stage of yours will do, but for .pre and .post.
  stage: test
  needs: []
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && ($CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "trigger")
  resource_group: caf
  inherit:
    variables: false
  trigger:
    include:
      - local: .gitlab/caf-ticket.yml
    strategy: depend
