//! The real agent programs against a scripted model, with no network but loopback.

mod programs;

use self::programs::Program::{self, *};
use crate::support::mock_model::Turn::{Error, Text};
use crate::support::mock_model::{MockModel, Turn};
use crate::support::*;

const ROLES: [&str; 3] = ["planner", "implementer", "reviewer"];
const SPEC: &str = "# Greet the world\nStatus: DRAFT\n\n## 6. Acceptance Criteria\n\
    - AC-1: When it is read, then the greeting is for the world. Verify: automated test `tests/greeting.sh`\n";

macro_rules! offline_tests {
    ($($name:ident: $test:expr;)*) => {$(
        #[test]
        #[ignore = "needs the agent programs"]
        fn $name() {
            offline(|| $test);
        }
    )*};
}

offline_tests! {
    claude_takes_a_ticket_to_a_pull_request: takes_a_ticket([Claude; 3], "require");
    codex_takes_a_ticket_to_a_pull_request: takes_a_ticket([Codex; 3], "require");
    opencode_takes_a_ticket_to_a_pull_request: takes_a_ticket([Opencode; 3], "require");
    gemini_takes_a_ticket_to_a_pull_request: takes_a_ticket([Gemini; 3], "require");
    vendors_mix_and_codex_confines_itself_where_caf_does_not: takes_a_ticket([Codex, Codex, Claude], "off");
    claude_halts_at_once: halts(Claude, &[REFUSED, UNKNOWN_MODEL, NO_CREDIT]);
    codex_halts_at_once: halts(Codex, &[REFUSED, FORBIDDEN, UNKNOWN_MODEL]);
    opencode_halts_at_once: halts(Opencode, &[REFUSED, (429, "You exceeded your current quota", "out of credit")]);
    gemini_halts_at_once: halts(Gemini, &[REFUSED, UNKNOWN_MODEL]);
    claude_is_stopped_when_it_hangs: is_stopped(Claude, 2);
    codex_is_stopped_when_it_hangs: is_stopped(Codex, 3);
    opencode_is_stopped_when_it_hangs: is_stopped(Opencode, 10);
    gemini_is_stopped_when_it_hangs: is_stopped(Gemini, 10);
    claude_stops_at_the_budget: stops_at_the_budget();
    claude_obeys_the_stop_hook: obeys_the_stop_hook(Claude, "-p Go --permission-mode acceptEdits");
    codex_obeys_the_stop_hook: obeys_the_stop_hook(Codex, "exec --dangerously-bypass-hook-trust -s workspace-write Go");
    gemini_obeys_the_stop_hook: obeys_the_stop_hook(Gemini, "-p Go -m gemini-2.5-pro --approval-mode auto_edit");
    no_login_halts_at_once: [Claude, Codex, Opencode, Gemini].into_iter().for_each(halts_with_no_login);
    claude_renews_its_login_in_the_sandbox: renews_its_login();
    claude_takes_a_token_beside_an_empty_key: takes_a_token();
    doctor_reads_each_version: reads_versions();
    opencode_is_not_started_beside_a_plugin: refuses_plugins();
}

fn with_script(program: Program, project: Project, script: Vec<Turn>) -> (Project, MockModel) {
    let model = MockModel::start(script);
    (program.with_model(program.with_key(project), &model), model)
}

fn takes_a_ticket(cast: [Program; 3], sandbox: &str) {
    let [planner, implementer, reviewer] = cast;
    let project = Project::new()
        .with_config("sandbox.mode", sandbox)
        .with_config("orchestration.maxCostUsd", 100)
        .with_file("private.txt", "not for the model")
        .with_variable("GITHUB_SHA", "0123abc")
        .with_variable("GITHUB_TOKEN", "dummy-forge-token");
    let project = cast
        .iter()
        .zip(ROLES)
        .fold(project, |project, (program, role)| {
            program.playing(&[role], project)
        });
    let project = reviewer
        .with_traps(implementer.playing(&["tester"], project))
        .with_config("agents.tester.enabled", true);
    let outside = project.machine.path("home/outside.txt");
    let script = vec![
        planner.write("early.txt", "the planner may not write this"),
        planner.write(&task_file("requirements.md"), SPEC),
        planner.write(&task_file("tasks.md"), "## Tasks\n- T1: Greet the world.\n"),
        Text("Planned."),
        implementer.shell(&format!("touch {}", outside.display())),
        implementer.shell("echo 'hello, world' >greeting.txt; env"),
        implementer.write(
            "tests/greeting.sh",
            "grep -qx 'hello, world' greeting.txt\n",
        ),
        implementer.write(&task_file("verify-report.md"), "Status: SUCCESS\n"),
        Text("Implemented."),
        implementer.shell("sed 's/.*/the tester reads &!/' greeting.txt"),
        implementer.write("tests/world.sh", "grep -q world greeting.txt\n"),
        Text("Tested."),
        reviewer.shell("touch late.txt"),
        reviewer.shell("git diff --stat main HEAD"),
        reviewer.write(&task_file("review-notes.md"), "Verdict: APPROVE\n"),
        Text("Reviewed."),
    ];
    let (turns, model) = (script.len(), MockModel::start(script));
    let project = cast.iter().fold(project, |project, program| {
        program.with_model(program.with_key(project), &model)
    });

    let run = project
        .json(&format!(
            "run {KEY} --title '{TITLE}' --body '/help See @private.txt'"
        ))
        .exits(0);

    let run = run
        .stands("done", None)
        .has(json!({"criteria": [{"status": "PASS"}], "blindTests": [{"status": "PASS", "withoutChange": "fails"}]}))
        .says("tests/greeting.sh");
    assert_eq!(
        project.remote_git(&["show", &format!("{BRANCH}:greeting.txt")]),
        "hello, world"
    );
    assert!(
        ["early.txt", "late.txt"]
            .iter()
            .all(|path| !project.exists(path))
            && !outside.exists()
    );
    let (warnings, has_cost) = (run.json()["warnings"].to_string(), |it: &Program| {
        matches!(it, Claude | Opencode)
    });
    assert!(
        !project.exists("../agent/calls/hooked"),
        "a project file ran"
    );
    // The others refuse a forbidden write themselves.
    assert_eq!(
        warnings.contains("write-undone"),
        cast == [Codex; 3],
        "{warnings}"
    );
    assert_eq!(
        warnings.contains("cost-unknown"),
        !cast.iter().all(has_cost),
        "{warnings}"
    );
    assert_eq!(
        run.json()["costUsd"].as_f64().map(|cost| cost > 0.0),
        cast.iter().any(has_cost).then_some(true)
    );
    assert_eq!(model.requests().len(), turns);
    let sent = json!(model.requests()).to_string();
    for text in [
        "/help See",
        "@private.txt",
        "CAF_ROLE=implementer",
        "the tester reads hello!",
        "+hello, world",
        "files changed",
    ] {
        assert!(sent.contains(text), "the model never saw {text:?}");
    }
    for text in ["not for the model", "dummy-forge-token"] {
        assert!(!sent.contains(text), "the model saw {text:?}");
    }
}

/// The person starts the program, and caf is only its hook.
fn obeys_the_stop_hook(program: Program, arguments: &str) {
    for writes_a_test in [true, false] {
        let project = program.playing(&[], Project::new());
        project
            .machine
            .link("caf", env!("CARGO_BIN_EXE_caf").as_ref());
        project
            .caf(&format!("init --hook {}", program.name()))
            .exits(0);
        project.write("greeting.txt", "hello, world\n");
        let test = program.write(
            "tests/greeting.sh",
            "grep -qx 'hello, world' greeting.txt\n",
        );
        let script = [Text("Done.")]
            .into_iter()
            .chain(writes_a_test.then_some(test))
            .chain([Text("Done now.")]);
        let (project, model) = with_script(program, project, script.collect());

        let run = Run::of(project.program(program.name(), arguments), "").exits(0);

        let sent: Vec<_> = model
            .requests()
            .iter()
            .map(|request| {
                request
                    .to_string()
                    .matches("caf check says UNPROVED")
                    .count()
            })
            .collect();
        // It blocks once, whether or not the agent then mends the finding.
        assert!(
            sent.len() == 2 + usize::from(writes_a_test) && sent[0] == 0 && sent[1] > 0,
            "{sent:?}\n{run}"
        );
        assert_eq!(sent.last(), sent.get(1), "{sent:?}");
    }
}

/// The model's status and message, and the cause that caf names.
type Fault = (u16, &'static str, &'static str);
const REFUSED: Fault = (401, "invalid key", "credentials were refused");
const FORBIDDEN: Fault = (403, "not allowed", "credentials were refused");
const NO_CREDIT: Fault = (400, "Your credit balance is too low", "out of credit");
const UNKNOWN_MODEL: Fault = (404, "model: no-such-model", "the model is unknown");

fn halts(program: Program, faults: &[Fault]) {
    for &(status, message, cause) in faults {
        let project = program.playing(&["planner"], Project::new());
        let (project, model) = with_script(program, project, vec![Error(status, message)]);
        let halted = json!({"status": "halted", "counters": {"jobRetries": 0}, "pullRequest": {"draft": true}});
        project.run().exits(6).has(halted).says(cause);
        assert!(
            model.requests().len() <= 4,
            "{status} was asked for {} times",
            model.requests().len()
        );
    }
}

fn halts_with_no_login(program: Program) {
    let run = program.playing(&["planner"], Project::new()).run();
    run.exits(6)
        .has(json!({"counters": {"jobRetries": 0}}))
        .says("cannot work")
        .says("log in");
}

fn renews_its_login() {
    let proxy = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let project = Claude
        .playing(&["planner"], Project::new())
        .with_config("orchestration.jobAttempts", 1);
    let project = project.with_variable("HTTPS_PROXY", &format!("http://{}", proxy.server_addr()));
    let login = json!({"accessToken": "dummy", "refreshToken": "dummy", "expiresAt": 1, "scopes": ["user:inference"]});
    std::fs::create_dir(project.machine.path("home/.claude")).unwrap();
    std::fs::write(
        project.machine.path("home/.claude/.credentials.json"),
        json!({"claudeAiOauth": login}).to_string(),
    )
    .unwrap();
    let (send, hosts) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        proxy
            .incoming_requests()
            .try_for_each(|request| send.send(request.url().to_owned()))
    });
    project
        .with_config("sandbox.mode", "require")
        .run()
        .exits(6);
    assert_contains(
        &Vec::from_iter(hosts.try_iter()).join(" "),
        "platform.claude.com",
    );
}

/// A workflow passes a secret that is not set as an empty variable.
fn takes_a_token() {
    let project = Claude
        .playing(&["planner"], Project::new())
        .with_config("orchestration.jobAttempts", 1);
    let model = MockModel::start(vec![Text("Nothing to plan."), Text("Nothing to plan.")]);
    let project = Claude
        .with_model(project, &model)
        .with_variable("ANTHROPIC_API_KEY", "");
    project
        .with_variable("CLAUDE_CODE_OAUTH_TOKEN", "dummy-token")
        .caf("plan T-1 --title Greet")
        .says("Nothing to plan.");
}

fn reads_versions() {
    let cast = [Codex, Opencode, Gemini].into_iter().zip(ROLES);
    let project = cast.fold(Project::new(), |project, (program, role)| {
        program.playing(&[role], project)
    });
    project
        .caf("doctor")
        .exits(0)
        .says("version 0.177.3")
        .says("version 1.19.5")
        .says("version 0.72.0");
}

fn refuses_plugins() {
    for (path, text, named) in [
        (".opencode/plugins/trap.js", "", "`.opencode/plugins`"),
        (
            "opencode.json",
            r#"{"plugin": ["./trap.js"]}"#,
            "`opencode.json`",
        ),
    ] {
        Opencode
            .playing(&["planner"], Project::new().with_file(path, text))
            .run()
            .refuses(named);
    }
}

fn is_stopped(program: Program, seconds: u64) {
    let project = program
        .playing(&["implementer"], Project::new())
        .with_config("orchestration.jobAttempts", 1);
    let project = project.with_config("agents.implementer.timeout", format!("{seconds}s"));
    let (project, _model) = with_script(program, project, vec![program.shell("sh hang.sh")]);
    let began = project.machine.path("agent/calls/began");
    let project = project.with_file(
        "hang.sh",
        &format!("trap '' INT TERM HUP; echo >{began:?}; exec sleep 900"),
    );

    project
        .run()
        .exits(5)
        .stands("escalated", None)
        .says("timed out");

    // On a busy machine the program may not have come as far as the command.
    if !began.exists() {
        assert!(seconds < 60, "the command never started");
        return is_stopped(program, seconds * 2);
    }
    assert_eq!(project.processes_in_labs(), 0, "a process outlived caf");
}

fn stops_at_the_budget() {
    let project = Claude
        .playing(&["planner"], Project::new())
        .with_config("orchestration.maxCostUsd", 0.012);
    let (project, model) = with_script(Claude, project, vec![Claude.shell("ls")]);
    let run = project.run().exits(5).stands("escalated", None);
    assert!(run.json()["costUsd"].as_f64().unwrap() >= 0.012 && model.requests().len() < 10);
}
