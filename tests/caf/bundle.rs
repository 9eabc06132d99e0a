//! How work gets from the agent job to the remote, when all goes well and when it does not.

use std::fs;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::github::{MAINTAINER, READ_TOKEN};
use crate::support::hosted::*;
use crate::support::jobs::AgentJob;
use crate::support::*;

/// Writes the bundle again from the job's checkout, as someone who had taken over the job could.
fn bundle_again(job: &AgentJob) {
    job.checkout.git(&[
        "bundle",
        "create",
        job.bundle.to_str().unwrap(),
        &format!("origin/main..{ISSUE_BRANCH}"),
    ]);
}

#[test]
fn publishing_checks_nothing_out_and_can_be_repeated() {
    let hosted = Hosted::new(Project::new());
    let (label, actions) = (hosted.label(), hosted.actions());
    let job = actions.agent_job(&label);
    assert_eq!(hosted.github.writes(), 0);

    let summary = hosted.project.machine.path("summary");
    let checkout = actions.checkout(&label, &actions.write_token);
    let checkout = checkout.with_variable("GITHUB_STEP_SUMMARY", summary.to_str().unwrap());
    checkout
        .json(&format!("open-pr --bundle {}", job.bundle.display()))
        .exits(0)
        .stands("done", None);
    assert_eq!(
        [
            checkout.branch(),
            checkout.uncommitted(),
            checkout.read("greeting.txt")
        ],
        ["main", "", "hello\n"]
    );
    assert_contains(&fs::read_to_string(summary).unwrap(), hosted.body().trim());

    let before = (hosted.branches(), hosted.replies(), hosted.github.pull());
    actions.publishing_job(&label, &job.bundle).exits(0);
    assert_eq!(
        (hosted.branches(), hosted.replies(), hosted.github.pull()),
        before
    );
}

#[test]
#[ignore = "slow"]
fn a_bundle_that_oversteps_or_is_corrupt_is_not_pushed() {
    let hosted = Hosted::new(Project::new().with_config("protectedPaths", json!(["deploy/**"])));
    let (label, actions) = (hosted.label(), hosted.actions());
    let job = actions.agent_job(&label);
    let (honest, branches) = (job.checkout.head(), hosted.branches());
    for (path, taken_back) in [
        ("deploy/run.sh", false),
        ("deploy/hidden.sh", true),
        ("caf.yaml", false),
        (".caf/prompts/reviewer.md", false),
        (".caf/tasks/GH-7/requirements.md", false),
        (".caf/tasks/GH-42-2/requirements.md", false),
    ] {
        job.checkout.commit_file(path, "protectedPaths: []\n");
        if taken_back {
            job.checkout.git(&["revert", "--no-edit", "HEAD"]);
        }
        bundle_again(&job);
        actions.publishing_job(&label, &job.bundle).refuses(path);
        assert_contains(&hosted.replies().concat(), path);
        job.checkout.git(&["reset", "--hard", &honest]);
    }
    bundle_again(&job);
    let whole = fs::read(&job.bundle).unwrap();
    for broken in [&whole[..whole.len() - 40], b"no bundle", b""] {
        fs::write(&job.bundle, broken).unwrap();
        actions
            .publishing_job(&label, &job.bundle)
            .refuses("bundle");
    }
    assert_eq!(
        (hosted.branches(), hosted.github.hub().pulls.len()),
        (branches, 0)
    );
}

#[test]
fn a_merge_in_a_bundle_may_bring_in_the_bases_protected_files_but_not_undo_them() {
    let hosted = Hosted::new(Project::new().with_config("protectedPaths", json!(["deploy/**"])));
    let (label, actions) = (hosted.label(), hosted.actions());
    let job = actions.agent_job(&label);
    let honest = job.checkout.head();
    hosted.project.commit_file("deploy/check.sh", "true\n");
    hosted.project.push();
    job.checkout.git(&[
        "fetch",
        hosted.project.remote().to_str().unwrap(),
        "main:refs/remotes/origin/main",
    ]);
    let publish_merged = |strategy| {
        job.checkout.git(&["reset", "--hard", &honest]);
        job.checkout
            .git(&["merge", "--no-edit", "--strategy", strategy, "origin/main"]);
        bundle_again(&job);
        actions.publishing_job(&label, &job.bundle)
    };
    publish_merged("ours").refuses("deploy/check.sh");
    publish_merged("ort").exits(0);
}

#[test]
fn a_bundle_may_not_lie_where_an_agent_can_write() {
    let hosted = Hosted::new(Project::new());
    let checkout = hosted.actions().checkout(&hosted.label(), READ_TOKEN);
    let link = hosted.project.machine.path("link");
    std::os::unix::fs::symlink(checkout.root(), &link).unwrap();
    for file in [
        "work.bundle".into(),
        link.join("new/work.bundle"),
        hosted.project.machine.path("agent/calls/work.bundle"),
    ] {
        let file: std::path::PathBuf = file;
        checkout
            .caf(&format!(
                "--bundle {} run --issue 42 --until gate",
                file.display()
            ))
            .refuses("bundle");
    }
    assert_eq!(hosted.project.calls(), []);
}

#[test]
#[ignore = "slow"]
fn a_cancelled_job_is_published_as_halted_with_its_work_and_resumes_for_free() {
    for signal in [Signal::INT, Signal::TERM] {
        let script = r#"echo half >half.txt; touch "$agent/calls/begun"; sleep 1000"#;
        let project = Project::new().with_config("orchestration.maxOrchestrationRetries", 0);
        let hosted = Hosted::new(project.with_call(Implementer, 1, script));
        let (label, actions, machine) = (hosted.label(), hosted.actions(), &hosted.project.machine);
        let bundle = machine.path("runner/work.bundle");
        let checkout = actions
            .checkout(&label, READ_TOKEN)
            .with_variable("CAF_BUNDLE", bundle.to_str().unwrap());
        checkout.caf("event").exits(0);
        let mut command = checkout.command("run --until open-pr");
        let mut caf = command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        while !machine.path("agent/calls/begun").exists() {
            assert_eq!(
                caf.try_wait().unwrap(),
                None,
                "caf ended before the implementer began"
            );
            std::thread::sleep(Duration::from_millis(10));
        }
        kill_process(Pid::from_child(&caf), signal).unwrap();
        caf.wait().unwrap();

        actions
            .publishing_job(&label, &bundle)
            .exits(0)
            .stands("halted", None);
        assert_eq!(
            (hosted.file("half.txt"), &hosted.github.pull()["draft"]),
            ("half".into(), &json!(true))
        );
        assert_contains(&hosted.body(), "This resume is free");
        let run = hosted.obeys(MAINTAINER, PULL, "/caf-retry-pipeline");
        run.has(json!({"status": "done", "counters": {"resumes": 0}}));
        assert_eq!(
            hosted.project.calls(),
            [Planner, Implementer, Implementer, Reviewer]
        );
    }
}

#[test]
#[ignore = "slow"]
fn a_lost_runner_is_reported_once_and_the_run_can_be_repeated() {
    let hosted = Hosted::new(Project::new().with_config("spec.approval", "always"));
    let nothing = hosted.project.machine.path("nothing.bundle");
    let lose_then_repeat = |event, again: Option<&str>| {
        let before = hosted.replies().len();
        for _ in 0..2 {
            hosted.actions().publishing_job(&event, &nothing).exits(0);
        }
        assert_eq!(
            hosted.replies().len(),
            before + 1,
            "{:#?}",
            hosted.replies()
        );
        assert_contains(hosted.replies().last().unwrap(), "runner");
        again.map_or_else(
            || hosted.run(&event).publishing,
            |command| hosted.obeys(MAINTAINER, ISSUE, command),
        )
    };
    lose_then_repeat(hosted.label(), Some("/caf-retry-pipeline")).stands("waiting", None);
    lose_then_repeat(hosted.github.comment(MAINTAINER, PULL, APPROVE), None).stands("done", None);
}

#[test]
#[ignore = "slow"]
fn the_second_of_two_runs_at_once_overwrites_nothing() {
    let hosted =
        Hosted::new(Project::new().with_call(Implementer, 2, "write_code; echo 2 >second.txt"));
    let (label, actions) = (hosted.label(), hosted.actions());
    let [first, second] = [(); 2].map(|()| actions.agent_job(&label));
    actions.publishing_job(&label, &first.bundle).exits(0);
    let before = (hosted.branches(), hosted.github.pull());
    actions
        .publishing_job(&label, &second.bundle)
        .refuses("conflict");
    assert_eq!((hosted.branches(), hosted.github.pull()), before);
    assert_contains(&hosted.replies().concat(), &second.checkout.head());
}

#[test]
#[ignore = "slow"]
fn a_push_during_the_run_is_merged_and_gated_again() {
    let hosted = Hosted::waiting_for_approval(Project::new());
    let (approval, actions) = (
        hosted.github.comment(MAINTAINER, PULL, APPROVE),
        hosted.actions(),
    );
    let job = actions.agent_job(&approval);
    let theirs = hosted.push("notes.txt", "By hand.\n");
    actions.publishing_job(&approval, &job.bundle).exits(0);
    for commit in [theirs, job.checkout.head()] {
        hosted
            .project
            .remote_git(&["merge-base", "--is-ancestor", &commit, ISSUE_BRANCH]);
    }
    assert!(
        hosted.github.pull()["draft"] == true && hosted.body().contains("PASS: 0 "),
        "{}",
        hosted.body()
    );
    hosted.assert_reply(&approval, "✅");

    hosted
        .run(&hosted.github.pushed(MAINTAINER, ISSUE_BRANCH))
        .publishing
        .stands("done", None);
    assert_eq!(
        hosted.project.calls(),
        [Planner, Implementer, Reviewer, Reviewer]
    );
}

#[test]
#[ignore = "slow"]
fn after_a_conflict_nothing_is_pushed_and_the_command_in_the_comment_recovers_the_work() {
    let hosted = Hosted::waiting_for_approval(Project::new());
    let (approval, actions) = (
        hosted.github.comment(MAINTAINER, PULL, APPROVE),
        hosted.actions(),
    );
    let job = actions.agent_job(&approval);
    hosted.push("greeting.txt", "good morning\n");
    let branches = hosted.branches();
    actions
        .publishing_job(&approval, &job.bundle)
        .refuses("conflict");
    assert_eq!(hosted.branches(), branches);

    let replies = hosted.replies().concat();
    let recovery = replies
        .split("```")
        .nth(1)
        .expect(&replies)
        .split_once('\n')
        .unwrap()
        .1;
    let local = hosted.local();
    let download = format!(
        r#"gh() {{ test "$1 $2 $3 $4 $5 $6 $8" = 'run download 7 --pattern caf-bundle --pattern --dir' &&
            test "$7" = caf-bundle-GH-42 && mkdir -p "$9/$7" && cp {} "$9/$7"; }}"#,
        job.bundle.display()
    );
    let mut shell = local.machine.command("sh");
    shell
        .current_dir(local.root())
        .args(["-c", &format!("{download}\n{recovery}")]);
    Run::of(shell, "").says("CONFLICT");
    local.commit_file("greeting.txt", "hello, world\n");
    local.git(&["merge-base", "--is-ancestor", &job.checkout.head(), "HEAD"]);
    local.json("run").exits(0).stands("done", None);
}

#[test]
fn a_named_ticket_is_published_whatever_event_started_the_run() {
    let project = Project::new();
    let (bundle, event) = (
        project.machine.path("runner/work.bundle"),
        project.machine.path("event.json"),
    );
    fs::write(&event, "{}").unwrap();
    let project = project.with_variable("CAF_BUNDLE", bundle.to_str().unwrap());
    let project = project.with_variable("GITHUB_EVENT_NAME", "workflow_dispatch");
    let project = project
        .with_variable("GITHUB_EVENT_PATH", event.to_str().unwrap())
        .at("open-pr");
    project
        .fresh_clone()
        .json("open-pr T-1")
        .exits(0)
        .stands("done", None);
    assert_eq!(
        project.remote_git(&["show", &format!("{BRANCH}:greeting.txt")]),
        "hello, world"
    );
}
