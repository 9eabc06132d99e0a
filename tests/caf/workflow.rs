//! The shipped workflows, and the action that installs caf.

use std::fs;

use crate::support::act::{Act, CALLED, CALLER, MODEL_KEY, Release, SOURCE, write_script};
use crate::support::github::{MAINTAINER, TOKEN};
use crate::support::jobs::Event;
use crate::support::tracker::{FakeTracker, Kind, TICKET, Who};
use crate::support::*;

const ISSUE: u64 = 42;

fn start_ticket(act: &Act) -> Run {
    act.fire(&act.github.label(MAINTAINER, ISSUE, "ready-for-ai"))
}

#[test]
#[ignore = "needs act"]
fn one_run_reworks_after_validation_and_after_review() {
    offline(|| {
        let project = Project::new()
            .with_call(Implementer, 1, WRONG_CODE)
            .with_call(Reviewer, 1, ASK_FOR_CHANGES)
            .with_call(
                Implementer,
                3,
                "echo 'The comma is a pause.' >notes.txt; write_report SUCCESS",
            );
        let act = Act::start(project);
        start_ticket(&act).exits(0).says("Summary - ## AC Summary");

        let (project, pull) = (&act.project, act.github.pull());
        assert_eq!(
            project.calls(),
            [
                Planner,
                Implementer,
                Implementer,
                Reviewer,
                Implementer,
                Reviewer
            ]
        );
        assert_eq!(pull["draft"], false);
        assert_contains(pull["body"].as_str().unwrap(), "PASS: 1 · FAIL: 0");
        assert_eq!(
            project.remote_git(&["show", "ai-agent/GH-42:notes.txt"]),
            "The comma is a pause."
        );
        for (role, call) in [(Planner, 1), (Implementer, 1), (Reviewer, 2)] {
            let variables = project.agent_variables(role, call);
            assert_eq!(variables["ANTHROPIC_API_KEY"], MODEL_KEY);
            assert_lacks(&format!("{variables:?}"), TOKEN);
        }
        assert_ne!(
            fs::read_dir(act.artifact("caf-logs-GH-42/GH-42"))
                .unwrap()
                .count(),
            0
        );
    });
}

#[test]
#[ignore = "needs act"]
fn a_stop_stays_green_and_a_comment_resumes_it() {
    offline(|| {
        let project = Project::new()
            .with_call(Implementer, 1, WRONG_CODE)
            .with_call(Implementer, 2, WRONG_CODE);
        let act = Act::start(project).with_personal_token();
        start_ticket(&act).exits(0);
        let pull = act.github.pull();
        assert_eq!(pull["draft"], true);
        assert_contains(pull["body"].as_str().unwrap(), "/caf-retry-pipeline");
        let number = pull["number"].as_u64().unwrap();

        // There is no spec to approve, so no step runs, and only the reply is left to publish.
        act.fire(&act.github.comment(MAINTAINER, number, "/caf-approve-spec"))
            .exits(0);
        assert_eq!(act.project.calls_of(Implementer), 2);

        act.fire(
            &act.github
                .comment(MAINTAINER, number, "/caf-retry-pipeline"),
        )
        .exits(0);
        assert_eq!(act.github.pull()["draft"], false);
        let replies = act.github.replies(number).concat();
        assert_eq!(
            (replies.matches('⛔').count(), replies.matches('✅').count()),
            (1, 1),
            "{replies}"
        );

        // A push with a personal token starts the workflow, which must leave nothing to start it again.
        let before = (act.project.snapshot(), act.github.writes());
        let push = act.github.pushed(MAINTAINER, "ai-agent/GH-42");
        act.fire(&push)
            .exits(0)
            .says("Push, update the pull request and reply");
        assert_eq!((act.project.snapshot(), act.github.writes()), before);
    });
}

#[test]
#[ignore = "needs act"]
fn a_step_that_is_told_to_stop_is_red_and_its_work_is_published() {
    offline(|| {
        // As a runner does on a cancel or a timeout. The sandbox would not let the signal out.
        let project = Project::new().with_config("sandbox.mode", "off");
        let act =
            Act::start(project.with_call(Implementer, 1, "write_code; kill -INT $PPID; sleep 300"));
        start_ticket(&act).exits(1).says("interrupted by SIGINT");
        assert_eq!(act.github.pull()["draft"], true);
        let published = |path| {
            act.project
                .remote_git(&["show", &format!("ai-agent/GH-42:{path}")])
        };
        assert_eq!(published("greeting.txt"), "hello, world");
        assert_contains(
            &published(".caf/tasks/GH-42/orchestration-state.json"),
            "\"halted\"",
        );
    });
}

#[test]
#[ignore = "needs act"]
fn an_agent_job_that_leaves_no_bundle_is_red_and_reported() {
    offline(|| {
        let act = Act::start(Project::new());
        write_script(&act.project.machine, "bin/npm", "exit 1");
        start_ticket(&act).exits(1);
        assert_contains(&act.github.replies(ISSUE).concat(), "runner");
        assert_eq!(act.project.calls(), []);
    });
}

#[test]
#[ignore = "needs act"]
fn ordinary_events_start_no_job() {
    offline(|| {
        let act = Act::start(Project::new());
        let mut deletion = act.github.pushed(MAINTAINER, "ai-agent/GH-42");
        deletion.payload["deleted"] = true.into();
        let remark = act
            .github
            .comment(MAINTAINER, ISSUE, "Should we /caf-approve-spec?");
        let mut own_push = act.github.pushed(MAINTAINER, "ai-agent/GH-42");
        own_push.payload["head_commit"] = json!({"committer": {"email": "caf@localhost"}});
        for event in [
            act.github.label(MAINTAINER, ISSUE, "bug"),
            remark,
            deletion,
            own_push,
        ] {
            assert_lacks(&act.fire(&event).exits(0).stdout, "Set up job");
        }
    });
}

#[test]
#[ignore = "needs act"]
fn a_schedule_runs_each_ready_ticket_and_caf_is_built_once() {
    offline(|| {
        let tracker = FakeTracker::start(Kind::Linear);
        let mut act = Act::start(tracker.configure(Project::new())).without_release();
        act.login = tracker.login();
        let builds = || {
            fs::read_to_string(act.project.machine.path("builds"))
                .unwrap()
                .len()
        };
        let payload = json!({"repository": {"default_branch": "main"}});
        let schedule = Event {
            name: "schedule".into(),
            payload,
        };
        tracker.create("ENG-13", Who::Member);
        [TICKET, "ENG-13"]
            .iter()
            .for_each(|key| tracker.make_ready(key, Who::Member));
        act.fire(&schedule).exits(0);
        assert_eq!(
            (
                builds(),
                tracker.signs().as_str(),
                act.github.hub().pulls.len()
            ),
            (1, "✅", 2)
        );
        assert!(
            [TICKET, "ENG-13"]
                .iter()
                .all(|key| act.artifact(&format!("caf-bundle-{key}")).exists())
        );
        assert_lacks(&act.fire(&schedule).exits(0).stdout, "Act on labels");
        assert_eq!(builds(), 1);
        // A ticket's branch could have a cache of its own.
        act.fire(&act.github.pushed(MAINTAINER, "ai-agent/ENG-12"))
            .exits(0)
            .says("Push, update the pull request");
        assert_eq!(builds(), 2);
    });
}

/// act enforces no permission, lock or timeout, so these are read from the files.
#[test]
fn the_jobs_keep_their_limits() {
    let [caller, called] =
        [CALLER, CALLED].map(|text| serde_yaml::from_str::<Value>(text).unwrap()["jobs"].clone());
    let (find, agent, publish) = (&caller["find"], &called["agent"], &called["publish"]);
    let steps = |job: &Value| job["steps"].as_array().unwrap().clone();

    for job in [find, agent] {
        assert!(
            job["permissions"]
                .as_object()
                .unwrap()
                .values()
                .all(|level| level == "read"),
            "{job}"
        );
        assert_lacks(&job.to_string(), "secrets.CAF_");
    }
    for job in [find, publish] {
        assert_lacks(&job.to_string(), "ANTHROPIC");
    }
    for step in [find, agent, publish].into_iter().flat_map(steps) {
        let script = step["run"].as_str().unwrap_or_default();
        assert_lacks(script, "${{");
        assert!(
            !script.contains("caf ") || script.starts_with("exec caf "),
            "{script}"
        );
    }
    let with_tracker = steps(agent)
        .into_iter()
        .filter(|step| step.to_string().contains("LINEAR_API_KEY"));
    assert_eq!(
        Vec::from_iter(with_tracker.map(|step| step["name"].clone())),
        ["Act on labels and comments", "Spec gate"]
    );
    let place = |name: &str| {
        steps(agent)
            .iter()
            .position(|step| step["name"] == name)
            .unwrap()
    };
    assert!(place("Allow user namespaces") < place("Act on labels and comments"));
    let lock = json!({"group": "caf-${{ matrix.ticket }}", "cancel-in-progress": false});
    assert_eq!(caller["ticket"]["concurrency"], lock);

    let runs_caf = |step: &Value| {
        step["run"]
            .as_str()
            .is_some_and(|script| script.starts_with("exec caf "))
    };
    let minutes = |part: Value| part["timeout-minutes"].as_u64().unwrap();
    assert!(
        steps(agent)
            .into_iter()
            .filter(runs_caf)
            .map(minutes)
            .sum::<u64>()
            + 30
            <= minutes(agent.clone())
    );
}

#[test]
#[ignore = "needs curl, tar and sha256sum"]
fn the_action_installs_only_a_release_that_matches_its_checksum() {
    type Change = fn(&mut Release);
    let cases: [(&str, Change, Result<&str, &str>); 8] = [
        (
            "X64",
            |_| {},
            Ok(concat!("caf ", env!("CARGO_PKG_VERSION"))),
        ),
        (
            "X64",
            |release| release.checksum.1.splice(64.., *b"\r\n").for_each(drop),
            Ok("caf "),
        ),
        (
            "X64",
            |release| release.checksum.1[..64].fill(b'0'),
            Err("does not match its checksum"),
        ),
        (
            "X64",
            |release| release.checksum.1.clear(),
            Err("does not match its checksum"),
        ),
        (
            "X64",
            |release| release.checksum.0 = 404,
            Err("has no caf-x86_64-unknown-linux-gnu.tar.gz.sha256"),
        ),
        (
            "X64",
            |release| release.archive.0 = 403,
            Err("HTTP status: 403"),
        ),
        (
            "X64",
            |release| release.archive.0 = 404,
            Ok("built by install --locked --path ."),
        ),
        ("ARM64", |_| {}, Ok("built by install --locked --path .")),
    ];
    for (processor, change, expected) in cases {
        let machine = Machine::new();
        let mut release = Release::pack(&machine);
        change(&mut release);
        let releases = release.serve("acme/caf", "x86_64-unknown-linux-gnu");
        let run = install(
            &machine,
            "release",
            &[
                ("RUNNER_ARCH", processor),
                ("GITHUB_SERVER_URL", &releases.url),
            ],
        );
        let is_missing = fs::read_to_string(machine.path("output"))
            .is_ok_and(|text| text.starts_with("source="));
        let run = if is_missing {
            install(&machine, "build", &[])
        } else {
            run
        };
        match expected {
            Ok(version) => {
                run.exits(0);
                installed_version(&machine).says(version);
            }
            Err(cause) => {
                run.refuses(cause);
                assert!(!machine.path("path").exists());
            }
        }
    }
}

#[test]
#[ignore = "needs sha256sum"]
fn a_build_from_another_job_is_used_only_if_it_is_the_one_that_was_shared() {
    for (replaced, expected) in [(false, "built by"), (true, "built again")] {
        let machine = Machine::new();
        Release::pack(&machine);
        install(&machine, "build", &[]).exits(0);
        let output = fs::read_to_string(machine.path("output")).unwrap();
        fs::remove_file(machine.path("path")).unwrap();
        write_script(&machine, "tmp/caf-build/git", "");
        if replaced {
            write_script(&machine, "tmp/caf-build/caf", "echo planted");
        }
        let checksum = output.trim().strip_prefix("checksum=").unwrap();
        install(
            &machine,
            "build",
            &[("CAF_CHECKSUM", checksum), ("WHO", "again")],
        )
        .exits(0);
        installed_version(&machine).says(expected);
        let folder = fs::read_to_string(machine.path("path")).unwrap();
        assert_eq!(fs::read_dir(folder.trim()).unwrap().count(), 1);
    }
}

fn install(machine: &Machine, phase: &str, variables: &[(&str, &str)]) -> Run {
    // A real build takes minutes.
    let cargo =
        r#"mkdir "$6/bin"; echo "echo built ${WHO:-by} $*" >"$6/bin/caf"; chmod +x "$6/bin/caf""#;
    write_script(machine, "bin/cargo", cargo);
    let mut install = machine.command("sh");
    install.args([&format!("{SOURCE}/.github/install.sh"), phase]);
    install.envs([
        ("GITHUB_ACTION_PATH", SOURCE),
        ("RUNNER_OS", "Linux"),
        ("RUNNER_ARCH", "X64"),
    ]);
    install
        .envs([("CAF_REPOSITORY", "acme/caf"), ("CAF_CHECKSUM", "")])
        .envs(variables.iter().copied());
    let places = [
        ("RUNNER_TEMP", "tmp"),
        ("GITHUB_PATH", "path"),
        ("GITHUB_OUTPUT", "output"),
    ];
    install.envs(places.map(|(name, place)| (name, machine.path(place))));
    Run::of(install, "")
}

fn installed_version(machine: &Machine) -> Run {
    let mut caf = machine.command("sh");
    caf.args(["-c", "PATH=$(cat path) caf --version"]);
    Run::of(caf, "").exits(0)
}
