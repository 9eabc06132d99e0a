//! What a hosted runner needs of the workflows that `caf init` writes, and of caf.

use std::os::unix::net::UnixListener;

use crate::support::github::MAINTAINER;
use crate::support::hosted::*;
use crate::support::*;

const WORKFLOWS: [&str; 3] = ["caf.yml", "caf-ticket.yml", "caf-check.yml"];

fn workflows(project: &Project) -> String {
    WORKFLOWS
        .map(|name| project.read(&format!(".github/workflows/{name}")))
        .concat()
}

#[test]
fn the_action_is_filled_in_at_once_or_later_and_doctor_misses_it() {
    let project = Project::new();
    project.caf("init --action acme/caf@v1").refuses("--github");
    for wrong in [
        "acme/caf",
        "caf@v1",
        "'acme/caf@v1 # x'",
        "'a/b@${{secrets.X}}'",
        "__OWNER__/caf@v1",
    ] {
        project
            .caf(&format!("init --github --action {wrong}"))
            .exits(2)
            .says("OWNER/REPO@REF");
    }
    project
        .caf("init --github --check")
        .exits(0)
        .says("caf init --action");
    project
        .caf("doctor")
        .exits(1)
        .says("__OWNER__/caf is still in");
    project.caf("init --action acme/caf@0123abc").exits(0);
    project.caf("doctor").exits(0);
    assert_eq!(
        workflows(&project)
            .matches("uses: acme/caf@0123abc\n")
            .count(),
        5
    );

    let at_once = Project::new();
    at_once
        .caf("init --github --check --action acme/caf@0123abc")
        .exits(0);
    assert_eq!(workflows(&at_once), workflows(&project));
}

#[test]
fn the_workflows_get_the_trackers_login_and_each_way_to_log_the_agent_in() {
    let agents = || Project::new().with_config("agents", json!({"runner": "claude"}));
    let project = agents().with_files(&[
        ("pyproject.toml", "[project]\nrequires-python = '<3.13'\n"),
        ("app.py", ""),
    ]);
    project
        .caf("init --github --check --action acme/caf@v1")
        .says("ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN");
    let text = workflows(&project);
    ["LINEAR", "cron", "TRACKER"]
        .iter()
        .for_each(|part| assert_lacks(&text, part));
    assert_eq!(
        text.matches("secrets.CLAUDE_CODE_OAUTH_TOKEN").count(),
        text.matches("secrets.ANTHROPIC_API_KEY").count()
    );
    assert_contains(&text, "python-version-file: pyproject.toml");
    assert_contains(&text, "--allow-scripts=@anthropic-ai/claude-code ");

    let jira = json!({"kind": "jira", "apiUrl": "http://127.0.0.1:1"});
    project
        .with_config("tracker", jira.clone())
        .caf("doctor")
        .says("do not pass JIRA_EMAIL on");
    let project = agents().with_config("tracker", jira);
    project
        .caf("init --github --check")
        .says("secret JIRA_API_TOKEN")
        .says("tracker.projects");
    let text = workflows(&project);
    assert_eq!(
        (
            text.matches("secrets.JIRA_API_TOKEN").count(),
            text.matches("secrets.JIRA_EMAIL").count()
        ),
        (6, 6)
    );
    assert!(
        text.contains("cron") && !text.contains("LINEAR") && !text.contains("TRACKER"),
        "{text}"
    );
}

#[test]
fn a_reachable_docker_socket_is_told_wherever_a_verdict_is() {
    let project = Project::new();
    let socket = project.machine.path("docker.sock");
    let _listener = UnixListener::bind(&socket).unwrap();
    let project = project.with_variable("DOCKER_HOST", &format!("unix://{}", socket.display()));
    assert_lacks(&project.caf("doctor").exits(0).stdout, "Docker");
    let project = project.with_config("sandbox.writable", ["../agent/calls", "../docker.sock"]);
    project.caf("doctor").exits(0).says("reach Docker");
    assert_contains(
        &project.run().exits(0).warns("docker-reachable").body(),
        "reach Docker",
    );
    project
        .json("validate --dry-run")
        .exits(0)
        .warns("docker-reachable");
    project
        .json("check --strict")
        .exits(0)
        .warns("docker-reachable");
}

#[test]
#[ignore = "slow"]
fn a_command_whose_time_moved_with_no_edit_counts() {
    let hosted = Hosted::waiting_for_approval(Project::new());
    let comment = hosted.github.comment(MAINTAINER, ISSUE, APPROVE);
    hosted.github.edit_comment(&comment, APPROVE);
    hosted.github.hub().last_edits.clear();
    hosted.run(&comment).publishing.stands("done", None);
}

#[test]
fn the_check_workflow_suits_the_forge_and_the_pinned_node() {
    for (remote, folder, has, lacks) in [
        (
            "git@github.com:acme/shop.git",
            ".github",
            "\ncache-mode: none\n",
            "@v3",
        ),
        (
            "https://codeberg.org/acme/shop",
            ".gitea",
            "upload-artifact@v3",
            "merge_group",
        ),
    ] {
        let manifest = r#"{"engines": {"node": "20.x"}, "scripts": {"test": "node --test"}}"#;
        let project = Project::new().with_file("package.json", manifest);
        project.git(&["remote", "set-url", "origin", remote]);
        project.caf("init --check").exits(0);
        let text = project.read(&format!("{folder}/workflows/caf-check.yml"));
        for part in [
            has,
            "node-version-file: package.json",
            "submodules: recursive",
            "lfs: true",
        ] {
            assert_contains(&text, part);
        }
        assert_lacks(&text, lacks);
    }
}

#[test]
fn a_workflow_that_changes_on_the_base_is_in_the_branchs_first_push() {
    let hosted = crate::support::hosted::Hosted::new(Project::new());
    let (actions, event) = (hosted.actions(), hosted.label());
    let bundle = hosted.project.machine.path("runner/work.bundle");
    let job = actions
        .checkout(&event, crate::support::github::READ_TOKEN)
        .with_variable("CAF_BUNDLE", bundle.to_str().unwrap());
    for step in ["event", "plan", "gate", "implement", "validate", "review"] {
        job.caf(step).exits(0);
    }
    hosted
        .project
        .commit_file(".github/workflows/ci.yml", "name: CI\n");
    hosted.project.push();
    job.caf("run --until open-pr").exits(0);
    actions.publishing_job(&event, &bundle).exits(0);
    assert_eq!(hosted.file(".github/workflows/ci.yml"), "name: CI");
    assert_eq!(hosted.github.pull()["draft"], false);
}
