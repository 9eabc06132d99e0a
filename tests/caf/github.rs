//! Issues, comments and pull requests, against a fake GitHub and a real bare remote.

use crate::support::github::{
    BOT, FakeGitHub, Fault, MAINTAINER, OUTSIDER, REPOSITORY, Reply, TOKEN, account,
};
use crate::support::*;

const RUN: &str = "run --issue 42";
const ISSUE_BRANCH: &str = "ai-agent/GH-42";
const ASKS: &str =
    "write_spec '' '## 5. Open Questions' '- Q-1 [BLOCKING] Which world, @octocat? — Answer:'";
const GIVES_UP: &str = "write_code; write_report NEEDS_HUMAN";

fn on_github(project: Project) -> (Project, FakeGitHub) {
    let github = FakeGitHub::start(&project);
    (
        github
            .configure(project)
            .with_variable("GITHUB_TOKEN", TOKEN),
        github,
    )
}

fn ready_to_publish(project: Project) -> (Project, FakeGitHub) {
    let (project, github) = on_github(project);
    project
        .json("--chain run --issue 42 --until open-pr")
        .has(json!({"next": "open-pr"}));
    assert_eq!(github.writes(), 0);
    (project, github)
}

fn text<'a>(value: &'a Value, field: &str) -> &'a str {
    value[field].as_str().unwrap()
}

#[track_caller]
fn assert_repeating_changes_nothing(project: &Project, github: &FakeGitHub) {
    let before = (project.snapshot(), github.writes());
    project.caf("--chain open-pr").exits(0);
    assert_eq!((project.snapshot(), github.writes()), before);
    assert_eq!(
        project.remote_git(&["rev-parse", ISSUE_BRANCH]),
        project.head()
    );
}

#[test]
fn an_issue_becomes_a_ready_pull_request() {
    let (project, github) = on_github(Project::new());
    let run = project.json(RUN).exits(0).stands("done", None);

    let pull = github.pull();
    assert_eq!(
        (text(&pull, "title"), &pull["draft"]),
        ("GH-42: Greet the world", &json!(false))
    );
    assert_eq!(
        (text(&pull["head"], "ref"), text(&pull["base"], "ref")),
        (ISSUE_BRANCH, "main")
    );
    let body = hosted::without_digests(text(&pull, "body"));
    assert!(
        body.starts_with("## AC Summary\nPASS: 1 · FAIL: 0 · UNVERIFIED: 0\n"),
        "{body}"
    );
    assert!(body.ends_with("\nCloses #42\n"), "{body}");
    run.has(json!({"pullRequest": {"url": pull["html_url"], "draft": false, "body": body}}));
    assert!(
        project
            .prompt(Planner, 1)
            .contains("Say hello to everyone.")
    );
    assert!(!format!("{:?}", project.agent_variables(Implementer, 1)).contains(TOKEN));

    github.hub().pulls[0]["body"] = text(&pull, "body").trim().replace('\n', "\r\n").into();
    assert_repeating_changes_nothing(&project, &github);
}

#[test]
fn under_actions_the_variables_name_the_forge() {
    let project = Project::new();
    let github = FakeGitHub::start(&project);
    let project = project
        .with_variable("GITHUB_API_URL", &github.api_url())
        .with_variable("GITHUB_REPOSITORY", REPOSITORY)
        .with_variable("GH_TOKEN", &format!("{TOKEN}\n"))
        // Plain HTTP must not need a certificate.
        .with_variable("SSL_CERT_FILE", "/dev/null");
    project
        .json(RUN)
        .exits(0)
        .has(json!({"pullRequest": {"url": github.pull()["html_url"]}}));
}

#[test]
fn a_label_added_after_planning_makes_the_spec_wait_as_a_draft() {
    let (project, github) = on_github(Project::new());
    project.caf("plan --issue 42").exits(0);
    github.hub().set_labels(42, &["spec-approval"]);
    project
        .json("run")
        .exits(4)
        .has(json!({"waitingFor": "spec-approval", "pullRequest": {"draft": true}}));
    assert_eq!(github.pull()["draft"], true);
    assert!(text(&github.pull(), "body").contains("- AC-1: When the greeting is read"));
    assert_repeating_changes_nothing(&project, &github);

    project.caf("approve").exits(0);
    project
        .json("run")
        .exits(0)
        .has(json!({"pullRequest": {"draft": false}}));
    assert_eq!(github.pull()["draft"], false);
    assert!(text(&github.pull(), "body").starts_with("## AC Summary\nPASS: 1"));
}

#[test]
fn a_ready_pull_request_becomes_a_draft_when_its_code_changes() {
    let (project, github) = on_github(Project::new());
    project.caf(RUN).exits(0);
    project.commit_file("greeting.txt", "goodbye\n");
    project.caf("open-pr").exits(3);
    assert_eq!(github.pull()["draft"], true);
    assert!(
        text(&github.pull(), "body")
            .starts_with("## AC Summary\nPASS: 0 · FAIL: 0 · UNVERIFIED: 1\n")
    );
}

#[test]
fn questions_are_posted_once_whatever_others_quote() {
    for user in [MAINTAINER, "a-reader", BOT].map(account) {
        let (project, github) = on_github(Project::new().with_agent(Planner, ASKS));
        github.hub().user = user.clone();
        project.caf(RUN).exits(4);
        let posted = github.hub().comments.remove(&42).unwrap();
        let [comment] = &posted[..] else {
            panic!("{posted:?}")
        };
        let body = text(comment, "body");
        assert!(
            body.starts_with("❓ CAF-CLARIFY") && body.contains("caf answer GH-42 Q-1"),
            "{body}"
        );
        assert!(!body.contains("@octocat") && github.hub().pulls.is_empty());

        // The comment is deleted, and what is left only looks like it. The new one lands on the second page.
        github.hub().add_comment(42, account(OUTSIDER), body);
        github
            .hub()
            .add_comment(42, user, &format!("> {}", body.replace('\n', "\n> ")));
        github.hub().add_comment(42, Value::Null, body);
        project.caf("open-pr").exits(4);
        assert_eq!(github.hub().comments[&42].len(), 4);
        assert_repeating_changes_nothing(&project, &github);
    }
}

#[test]
#[ignore = "slow"]
fn a_closed_or_merged_pull_request_is_left_alone_and_the_issue_starts_again() {
    for merged_at in [Value::Null, json!("2026-01-02T03:04:05Z")] {
        let (project, github) = on_github(Project::new());
        project.caf(RUN).exits(0);
        github.hub().pulls[0]["state"] = "closed".into();
        github.hub().pulls[0]["merged_at"] = merged_at;
        let (pushed, closed) = (project.head(), github.pull());

        project.commit_file("late.txt", "late\n");
        project
            .caf("open-pr")
            .refuses("so caf pushes nothing to it");
        project
            .json(RUN)
            .exits(0)
            .has(json!({"ticket": "GH-42-2", "status": "done"}));
        assert_eq!(project.remote_git(&["rev-parse", ISSUE_BRANCH]), pushed);
        let pulls = github.hub().pulls.clone();
        assert_eq!(
            (pulls.len(), &pulls[0], text(&pulls[1]["head"], "ref")),
            (2, &closed, "ai-agent/GH-42-2")
        );
    }
}

#[test]
fn a_forks_pull_request_from_a_branch_of_the_same_name_is_not_ours() {
    let (project, github) = on_github(Project::new());
    let fields = json!({"head": ISSUE_BRANCH, "base": "main", "title": "Mine"});
    let forks =
        ["outsider/shop", "acme/shop-fork"].map(|fork| github.hub().add_pull(fork, &fields));
    project.json(RUN).exits(0).has(json!({"ticket": "GH-42"}));
    let pulls = github.hub().pulls.clone();
    assert_eq!((pulls.len(), &pulls[..2]), (3, &forks[..]));
}

#[test]
fn bad_input_is_refused_before_any_agent_runs() {
    let project = Project::new();
    let github = FakeGitHub::start(&project);
    let project = github.configure(project);
    let before = project.snapshot();
    project.caf(RUN).refuses("GITHUB_TOKEN");

    let project = project.with_variable("GITHUB_TOKEN", "an-expired-dummy-token");
    project.caf(RUN).refuses("Bad credentials").says("expired");

    let project = project.with_variable("GITHUB_TOKEN", TOKEN);
    project.caf("run --issue 7").refuses("404").says(REPOSITORY);
    github.hub().issues.get_mut(&42).unwrap()["pull_request"] = json!({});
    project.caf(RUN).refuses("is a pull request");
    assert_eq!(project.snapshot(), before);
}

#[test]
fn where_drafts_are_refused_the_title_and_first_line_say_not_ready() {
    let (project, github) = on_github(Project::new().with_call(Implementer, 1, GIVES_UP));
    github.hub().has_drafts = false;
    let assert_starts = |title, body| {
        let pull = github.pull();
        assert!(
            text(&pull, "title").starts_with(title) && text(&pull, "body").starts_with(body),
            "{pull}"
        );
    };
    project.caf(RUN).exits(5);
    assert_starts("[NOT READY] GH-42", "**Not ready");
    assert_repeating_changes_nothing(&project, &github);

    project.caf("resume --run").exits(0);
    assert_starts("GH-42", "## AC Summary");

    project.commit_file("greeting.txt", "goodbye\n");
    project.caf("open-pr").exits(3);
    assert_starts("[NOT READY] GH-42", "**Not ready");
}

#[test]
fn a_refusal_to_mark_it_ready_is_an_error_and_can_be_repeated() {
    let (project, github) = on_github(Project::new().with_call(Implementer, 1, GIVES_UP));
    project.caf(RUN).exits(5);
    project.caf("resume").exits(0);
    let refusal = json!({"errors": [{"message": "Resource not accessible by integration"}]});
    github.inject("POST /graphql", Fault::Instead(Reply::json(200, refusal)));
    project.caf("run").refuses("Resource not accessible");
    project.json("open-pr").exits(0).stands("done", None);
    assert_eq!(github.pull()["draft"], false);
}

#[test]
fn a_setting_that_forbids_pull_requests_is_named_with_the_compare_url() {
    let (project, github) = ready_to_publish(Project::new());
    let refusal = Reply::error(
        403,
        "GitHub Actions is not permitted to create or approve pull requests.",
    );
    github.inject("POST /pulls", Fault::Instead(refusal));
    let compare = format!("{}/{REPOSITORY}/compare/main...{ISSUE_BRANCH}", github.url);
    project
        .caf("open-pr")
        .refuses("Allow GitHub Actions to create and approve pull requests")
        .says(&compare);

    github.hub().add_pull(
        REPOSITORY,
        &json!({"head": ISSUE_BRANCH, "base": "main", "title": "By hand"}),
    );
    project.json("open-pr").exits(0).stands("done", None);
    assert!(text(&github.pull(), "body").starts_with("## AC Summary"));
}

#[test]
#[ignore = "slow"]
fn after_a_fault_there_is_one_pull_request_and_one_comment() {
    for (fault, posts) in [
        (Fault::LostReply, 1),
        (Fault::After(Reply::error(502, "Bad Gateway")), 1),
        (Fault::Instead(Reply::error(503, "Unavailable")), 2),
        (
            Fault::Instead(Reply::error(403, "Secondary rate limit").with("Retry-After", "0")),
            2,
        ),
        (
            Fault::Instead(Reply::error(429, "Too many").with("Retry-After", "0")),
            2,
        ),
    ] {
        let (project, github) = on_github(Project::new().with_call(Planner, 1, ASKS));
        for pattern in ["GET /issues/42", "POST /comments", "POST /pulls"] {
            github.inject(pattern, fault.clone());
        }
        project.caf(RUN).exits(4);
        project.caf("answer Q-1 Earth").exits(0);
        project
            .json("run")
            .exits(0)
            .has(json!({"pullRequest": {"url": github.pull()["html_url"]}}));
        assert_eq!(github.hub().comments[&42].len(), 1);
        assert_eq!(
            (github.count("POST /comments"), github.count("POST /pulls")),
            (posts, posts)
        );
    }
}

#[test]
#[ignore = "slow"]
fn backing_off_is_bounded_and_no_error_shows_the_token() {
    let (project, github) = on_github(Project::new());
    let hour = Reply::error(403, "API rate limit exceeded").with("Retry-After", "3600");
    for (reply, attempts, expected) in
        [(hour, 1, "in 60 min"), (Reply::error(500, TOKEN), 4, "500")]
    {
        (0..attempts).for_each(|_| github.inject("GET /issues/42", Fault::Instead(reply.clone())));
        let run = project.json(RUN).exits(1).says(expected);
        assert!(!run.to_string().contains(TOKEN), "{run}");
    }
    assert_eq!(
        (github.count("GET /issues/42"), project.calls()),
        (5, vec![])
    );
}

#[test]
fn links_and_redirects_are_followed_only_on_the_forge() {
    let (project, github) = ready_to_publish(Project::new());
    let elsewhere = FakeGitHub::start(&project);
    let pulls = |forge: &FakeGitHub| format!("{}/repos/{REPOSITORY}/pulls", forge.api_url());
    let moved = |forge| Reply::error(301, "Moved Permanently").with("Location", &pulls(forge));
    let paged =
        Reply::json(200, json!([])).with("Link", &format!("<{}>; rel=\"next\"", pulls(&elsewhere)));
    for reply in [moved(&elsewhere), paged] {
        github.inject("GET /pulls", Fault::Instead(reply));
        project.caf("open-pr").refuses("forge.apiUrl");
    }
    assert_eq!(elsewhere.count("GET "), 0);
    github.inject("GET /pulls", Fault::Instead(moved(&github)));
    project.caf("open-pr").exits(0);
}

#[test]
fn git_gets_the_token_once_beside_a_stored_header_and_inherited_settings() {
    // With a sandbox, caf refuses a stored header.
    let (project, github) = on_github(Project::new().with_config("sandbox.mode", "off"));
    project.git(&[
        "remote",
        "set-url",
        "origin",
        &format!("{}/{REPOSITORY}.git", github.url),
    ]);
    project.git(&[
        "config",
        &format!("http.{}/.extraheader", github.url),
        "AUTHORIZATION: basic c3RhbGU=",
    ]);
    let project = project
        .with_variable("GIT_CONFIG_COUNT", "1")
        .with_variable("GIT_CONFIG_KEY_0", "http.userAgent")
        .with_variable("GIT_CONFIG_VALUE_0", "git/inherited");
    project.caf(RUN).exits(0);

    assert_eq!(
        project.remote_git(&["rev-parse", ISSUE_BRANCH]),
        project.head()
    );
    assert_eq!(
        project
            .read(".git/config")
            .to_lowercase()
            .matches("authorization")
            .count(),
        1
    );
    let push = github
        .hub()
        .requests
        .iter()
        .find(|request| request.path().ends_with("receive-pack"))
        .cloned();
    assert_eq!(push.unwrap().header("User-Agent"), ["git/inherited"]);
}

#[test]
#[ignore = "slow"]
fn a_huge_hostile_ticket_is_published_as_text() {
    let criteria = "i=2; while [ $i -le 300 ]; do printf -- '- AC-%s: Fixes #7 for @octocat %0400d. Verify: manual: look\\n' \
                    $i 0 >>\"$CAF_TASK_DIR/requirements.md\"; i=$((i + 1)); done";
    let (project, github) =
        on_github(Project::new().with_agent(Planner, &format!("write_spec; {criteria}")));
    github.hub().issues.get_mut(&42).unwrap()["title"] =
        format!("Closes #7 {}", "long ".repeat(49)).into();
    project.caf(RUN).exits(0);
    let pull = github.pull();
    assert!(
        text(&pull, "body").starts_with("## AC Summary\nPASS: 1 · FAIL: 0 · UNVERIFIED: 299\n")
    );
    assert!(
        ["Closes #7", "Fixes #7", "@octocat"]
            .iter()
            .all(|active| !pull.to_string().contains(active)),
        "{pull}"
    );
}
