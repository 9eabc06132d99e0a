//! Holds caf and the fake GitHub to what GitHub publishes about itself.

mod payloads;

use std::collections::BTreeSet;

use anyhow::Result;

use crate::support::descriptions::{GraphQl, Rest};
use crate::support::github::*;
use crate::support::*;

/// Makes caf send each kind of request that it has.
fn tour() -> Vec<(Request, Reply)> {
    let project = Project::new().with_config("spec.approval", "always");
    let project = project.with_call(Implementer, 2, "write_report NEEDS_HUMAN");
    let github = FakeGitHub::start(&project);
    let actions = github.actions(&project);
    github.hub().user = account("caf-account");
    github.comment(OUTSIDER, 42, "Me too.\n\n<!-- caf:reply-1 -->");
    github.edit_title(AUTHOR, 42, "Greet everyone");
    github.edit_body(AUTHOR, 42, "Say hello.");
    github.hub().permissions.insert("caf-account", "admin");
    actions.run(&github.label(MAINTAINER, 42, "ready-for-ai"));
    github.edit_comment(&github.comment(MAINTAINER, 42, "Hm."), "/caf-sync");
    actions.run(&github.comment(MAINTAINER, 42, "/caf-approve-spec"));
    for body in ["Too loud.", "Much too loud.", "Really."] {
        github.review(MAINTAINER, 100, ("greeting.txt", 1), body);
    }
    let commit = project.remote_git(&["rev-parse", "ai-agent/GH-42"]);
    let job = ci::Job {
        commit: commit.clone(),
        workflow: "ci.yml",
        name: "test",
        conclusion: "success",
        log_url: String::new(),
    };
    github.hub().ci.jobs.push(job);
    let check = json!({"id": 1, "name": "scan", "conclusion": "success", "app": {"slug": "scanner"}, "output": {"summary": "Fine."}});
    github.hub().ci.check_runs.push((commit, check));
    actions.run(&github.comment(MAINTAINER, 100, "/caf-fix-ci"));
    actions.run(&github.comment(MAINTAINER, 100, "/caf-fix-review"));
    github.close(100);
    actions.run(&github.comment(MAINTAINER, 100, "/caf-retry-pipeline"));
    github.hub().reviews_needed = ReviewsNeeded {
        ruleset: Some(0),
        protection: Some(1),
    };
    github
        .configure(project.fresh_clone())
        .with_variable("GITHUB_TOKEN", TOKEN)
        .caf("doctor")
        .exits(0);
    github.hub().answered.clone()
}

const OPERATIONS: [&str; 25] = [
    "actions/list-jobs-for-workflow-run",
    "actions/list-workflow-runs-for-repo",
    "checks/list-for-ref",
    "convertPullRequestToDraft",
    "issues/create-comment",
    "issues/get",
    "issues/list-comments",
    "issues/list-events",
    "issues/list-for-repo",
    "markPullRequestReadyForReview",
    "node/comments",
    "node/lastEditedAt",
    "pulls/create",
    "pulls/get",
    "pulls/list",
    "pulls/update",
    "repos/create-commit-status",
    "repos/list-commit-statuses-for-ref",
    "repos/get-branch",
    "repos/get-branch-protection",
    "repos/get-branch-rules",
    "repos/get-collaborator-permission-level",
    "repository/issue",
    "repository/pullRequest",
    "users/get-authenticated",
];

/// Text to replace in a call, its replacement, and the complaint that must follow.
const MISTAKES: [(&str, &str, &str); 16] = [
    ("/events", "/happenings", "no such operation"),
    ("per_page=", "perPage=", "no parameter perPage"),
    ("state=all", "state=any", "not in the enum"),
    (r#""base":"main","#, "", "base is missing"),
    (
        r#""head":"ai"#,
        r#""branch":"x","head":"ai"#,
        "no field branch",
    ),
    (r#""draft":true"#, r#""draft":"yes""#, "is no boolean"),
    (r#""merged_at""#, r#""mergedAt""#, "no field mergedAt"),
    (r#""rename":"#, r#""renaming":"#, "fits no choice"),
    ("isResolved", "resolved", "has no field resolved"),
    ("pullRequestId:", "id:", "pullRequestId is missing"),
    ("after: $after", "cursor: $after", "no argument"),
    ("$id: ID!", "$id: String!", "$id is no ID!"),
    (
        r#""number":42,"owner""#,
        r#""number":"42","owner""#,
        "is no Int",
    ),
    ("SUBMITTED", "SENT", "is no PullRequestReviewCommentState"),
    (
        r#""isResolved":false"#,
        r#""isResolved":null"#,
        "null is no Boolean!",
    ),
    (" path line ", " path ", "nobody selected"),
];

#[test]
#[ignore = "needs GitHub's descriptions"]
fn every_request_and_reply_is_as_github_describes_it() {
    let (rest, graphql, calls) = (
        Rest::load("github/rest.json", "/api/v3"),
        GraphQl::load("github/schema.graphql"),
        tour(),
    );
    let check = |(request, reply): &(Request, Reply)| -> Result<String> {
        match request.path() {
            "/api/graphql" => graphql.check(&request.fields(), &reply.fields()),
            _ => rest.check(request, reply),
        }
    };
    let operation = |call: &(Request, Reply)| {
        check(call).unwrap_or_else(|error| {
            panic!(
                "{}: {error:#}\n{}\n{}",
                call.0.url,
                call.0.fields(),
                call.1.fields()
            )
        })
    };
    assert_eq!(
        calls.iter().map(operation).collect::<BTreeSet<_>>(),
        OPERATIONS.map(String::from).into()
    );

    for (right, wrong, complaint) in MISTAKES {
        let spoil = |bytes: &[u8]| {
            str::from_utf8(bytes)
                .unwrap()
                .replace(right, wrong)
                .into_bytes()
        };
        let is_caught = |(mut request, mut reply): (Request, Reply)| {
            (request.url, request.body, reply.body) = (
                request.url.replace(right, wrong),
                spoil(&request.body),
                spoil(&reply.body),
            );
            check(&(request, reply)).is_err_and(|error| format!("{error:#}").contains(complaint))
        };
        assert!(
            calls.iter().cloned().any(is_caught),
            "{wrong:?} in place of {right:?} went unnoticed"
        );
    }
}

#[test]
#[ignore = "needs GitHub's descriptions"]
fn caf_reads_githubs_own_example_replies() {
    let (rest, project) = (Rest::load("github/rest.json", "/api/v3"), Project::new());
    let github = FakeGitHub::start(&project);
    let (actions, event) = (
        github.actions(&project),
        github.label(MAINTAINER, 42, "ready-for-ai"),
    );
    let example =
        |method, path| rest.example(method, &format!("/api/v3/repos/{REPOSITORY}/{path}"));
    let inject = |pattern, reply| github.inject(pattern, Fault::After(Reply::json(200, reply)));

    let mut issue = example("GET", "issues/42");
    issue.as_object_mut().unwrap().remove("pull_request");
    let mut events = example("GET", "issues/42/events");
    let now = jiff::Timestamp::now();
    let labelled = json!({"event": "labeled", "label": {"name": "ready-for-ai"}, "actor": account(OUTSIDER), "created_at": now});
    events.as_array_mut().unwrap().push(labelled);
    inject("GET /issues/42", issue);
    inject("GET /events", events);
    inject(
        "GET /permission",
        example("GET", "collaborators/x/permission"),
    );
    inject("GET /comments", example("GET", "issues/42/comments"));
    inject("GET /pulls", example("GET", "pulls"));
    let pull = example("POST", "pulls");
    inject("POST /pulls", pull.clone());
    github.inject(
        "PATCH ",
        Fault::Instead(Reply::json(200, example("PATCH", "pulls/1"))),
    );
    // Only the example's permission lets this label count.
    actions
        .run(&event)
        .publishing
        .has(json!({"status": "done", "pullRequest": {"url": pull["html_url"]}}));
}
