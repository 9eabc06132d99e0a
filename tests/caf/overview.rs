//! Seeing what goes on: `status --all`, the timeline, `log` and colour.

use std::os::unix::fs::symlink;
use std::process::Stdio;

use regex::Regex;

use crate::support::*;

impl Project {
    /// Runs another ticket from `main`, and goes back there.
    fn ticket(&self, key: &str, title: &str, options: &str, code: i32) {
        self.git(&["switch", "main"]);
        self.caf(&format!("run {key} --title '{title}' {options}"))
            .exits(code);
        self.git(&["switch", "main"]);
    }

    fn edit_state(&self, edit: impl FnOnce(&mut Value)) {
        let mut state = serde_json::from_str(&self.read(STATE)).unwrap();
        edit(&mut state);
        self.commit_file(STATE, &state.to_string());
    }
}

fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

#[test]
#[ignore = "slow"]
fn every_open_ticket_is_listed_with_those_that_need_a_person_first() {
    let project = Project::new();
    project.caf("status --all").exits(0).says("no open tickets");
    assert_eq!(project.json("status --all").json(), json!([]));

    project.ticket("a-done", TITLE, "", 0);
    project.ticket(
        "b-running",
        "クーポンの長さを制限する、とても長い題名がここに続きます",
        "--until implement",
        0,
    );
    project.ticket(
        "e-waiting",
        "Ограничить купоны ##[error]x",
        "--label spec-approval",
        4,
    );
    for key in ["c-broken", "merged", "squashed"] {
        project.ticket(key, TITLE, "--until gate", 0);
    }
    project.script(Planner, "write_spec; set_status NEEDS_HUMAN");
    project.ticket("d-stopped", TITLE, "", 5);
    project.git(&["switch", "ai-agent/c-broken"]);
    project.commit_file(
        ".caf/tasks/c-broken/orchestration-state.json",
        "<<<<<<< ours",
    );
    project.git(&["switch", "main"]);
    project.git(&["branch", "ai-agent/no-ticket"]);
    project.git(&["merge", "ai-agent/merged"]);
    project.git(&["rm", "-r", ".caf"]);
    project.commit("Tidy up");
    project.git(&["merge", "--squash", "ai-agent/squashed"]);
    project.commit("Squash");
    project.git(&["push", "--all", "origin"]);

    let keys = ["e-waiting", "d-stopped", "c-broken", "b-running", "a-done"];
    for project in [&project.fresh_clone(), &project] {
        let before = project.snapshot();
        let table = project
            .caf("status --all")
            .exits(0)
            .says("orchestration-state.json is broken")
            .stdout;
        let rows: Vec<_> = table.lines().skip(1).map(words).collect();
        assert_eq!(rows.iter().map(|row| row[0]).collect::<Vec<_>>(), keys);
        let statuses: Vec<_> = rows.iter().map(|row| row[1]).collect();
        assert_eq!(statuses, ["waiting", "escalated", "broken", "idle", "done"]);
        assert_eq!(
            rows[0][3..].join(" "),
            "unknown needs spec approval Ограничить купоны ## [error]x"
        );

        let all = project
            .json("status --all")
            .exits(0)
            .has(json!(keys.map(|key| json!({"ticket": key}))))
            .json();
        assert_eq!(all[0], project.json("status e-waiting").json());
        assert_eq!(project.snapshot(), before);
    }
    for columns in [20, 60, 80] {
        for line in ["status --all", "status b-running"] {
            let shown = at_terminal(project.command(line), columns);
            let table: Vec<_> = shown.lines().take(6).collect();
            assert!(
                table
                    .iter()
                    .all(|line| console::measure_text_width(line) <= columns.into()),
                "{shown}"
            );
        }
    }
}

#[test]
fn status_shows_what_was_fetched_and_fetches_nothing() {
    let project = Project::new().at("implement");
    project.push();
    project
        .fresh_clone()
        .carry_on()
        .exits(0)
        .stands("done", None);
    project
        .json("status --all")
        .has(json!([{"status": "running"}]));
    project.git(&["fetch"]);
    project
        .json("status --all")
        .has(json!([{"status": "done"}]));
    // With no git to start, it shows that status starts no program.
    std::fs::remove_file(project.machine.path("bin/git")).unwrap();
    project.json("status").exits(0).stands("done", None);
}

#[test]
fn the_timeline_has_each_decision_its_cost_and_the_steps_to_come() {
    let project = Project::new()
        .with_call(Implementer, 1, WRONG_CODE)
        .at("review");
    project.edit_state(|state| {
        let history = state["history"].as_array_mut().unwrap();
        history
            .iter_mut()
            .zip(1..)
            .for_each(|(decision, seconds)| decision["seconds"] = json!(seconds));
        let mut runs = history
            .iter_mut()
            .filter(|decision| !decision["usage"].is_null());
        runs.next().unwrap()["usage"] =
            json!({"costUsd": 0.4, "inputTokens": 12_345, "outputTokens": 850});
        runs.next().unwrap()["usage"] = json!({"inputTokens": 2_000_000, "outputTokens": 1_200});
    });
    let shown = project
        .caf("status")
        .exits(0)
        .says("│   Validation failed on AC-1; rework 1 of 1 follows.")
        .stdout;
    let rows = shown
        .lines()
        .filter(|line| line.starts_with(['●', '○', ' ']))
        .take(10);
    let age = Regex::new(r" (now|\d+m) (\d+\.)").unwrap();
    let rows: Vec<_> = rows
        .map(|row| age.replace(&words(row).join(" "), " $2").into_owned())
        .collect();
    let expected = [
        "STEP DECISION AGE TIME COST TOKENS IN / OUT BY",
        "● plan PASS 3.0s $0.40 12k / 850 command",
        "● gate PASS 3.0s caf",
        "● implement PASS 9.0s unknown 2.0M / 1.2k command",
        "● validate REWORK 6.0s caf",
        "● implement PASS 15.0s unknown unknown command",
        "● validate PASS 9.0s caf",
        "○ review next",
        "○ open-pr",
        "total 45.0s $0.40+? 2.0M+? / 2.0k+?",
    ];
    assert_eq!(rows, expected, "{shown}");

    project.caf("review").exits(0);
    let unpublished = project.json("open-pr --dry-run").body();
    assert_contains(
        &unpublished,
        "| plan | 1 | $0.40 | 12k / 850 |\n| implement | 2 | unknown | 2.0M+? / 1.2k+? |\n",
    );
    assert_eq!(project.json("open-pr").exits(0).body(), unpublished);

    project.edit_state(|state| state["history"] = json!(vec![state["history"][2].clone(); 500]));
    let shown = project
        .caf("status")
        .exits(0)
        .says("┆ 488 earlier")
        .says("● open-pr")
        .stdout;
    assert!(shown.lines().count() < 40, "{shown}");
}

#[test]
fn log_shows_the_latest_and_any_other_by_step_or_number() {
    let project = Project::new()
        .with_agent(Planner, "write_spec; printf 'a\\tb   c\\n'")
        .failed_validation();
    project.caf("status").says("`caf log T-1`");
    let latest = project
        .caf("log")
        .exits(0)
        .says("T-1 validate (log 5 of 5)");
    latest
        .says("$ sh tests/greeting.sh\nwrong greeting: goodbye\n[exit 1]")
        .says("1 plan, 2 implement, 3 validate");
    project
        .json("log --step Plan")
        .exits(0)
        .has(json!({"step": "plan", "number": 1, "text": "a\tb   c\n"}));
    project
        .json("log T-1 --step 3")
        .exits(0)
        .has(json!({"step": "validate", "number": 3}));
    project
        .caf("log --step review")
        .refuses("no log \"review\"")
        .says("implement, plan, validate");
    project.caf("log T-2").refuses("there is no ticket T-2");
    project
        .fresh_clone()
        .caf("log T-1")
        .refuses("this clone has no logs")
        .says("caf-logs");

    let mut child = project
        .command("log")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let ended = child.wait_with_output().unwrap();
    assert_eq!((ended.status.code(), ended.stderr), (Some(0), vec![]));
}

#[test]
fn a_log_is_readable_stays_text_and_follows_no_link() {
    let project = Project::new()
        .with_variable("NPM_TOKEN", "dummy-secret-value")
        .at("gate");
    let text = "\x1b]0;title\x07\x1b[31mred\r::error::x\n  ::add-mask::x ##[error]y\ndummy-\x1b[0msecret-value";
    let event =
        json!({"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}});
    project.write(
        ".git/caf/logs/T-1/002-review.claude.transcript",
        &format!("{event}\n"),
    );
    let logs = project.root().join(".git/caf/logs");
    symlink(
        project.root().join("greeting.txt"),
        logs.join("T-1/003-validate.log"),
    )
    .unwrap();

    let shown = project.caf("log").exits(0).says("log 2 of 2").stdout;
    assert_contains(
        &shown,
        "red ::error::x\n  : :add-mask::x ## [error]y\n[redacted]\n",
    );
    assert_lacks(&shown, "assistant");

    std::fs::rename(&logs, project.machine.path("elsewhere")).unwrap();
    symlink(project.machine.path("elsewhere"), &logs).unwrap();
    project.caf("log").refuses("is a link");
}

#[test]
#[ignore = "slow"]
fn only_a_terminal_without_no_color_gets_colour() {
    let styled = Regex::new(r"\x1b\[[0-9;]*m").unwrap();
    let lines = [
        "run T-1 --title Hello",
        "status",
        "status --all",
        "log",
        "status T-2",
        "--help",
    ];
    for variables in [
        &[][..],
        &[("NO_COLOR", "1")],
        &[("NO_COLOR", "1"), ("CLICOLOR_FORCE", "1")],
    ] {
        let project = Project::new().with_agent(Planner, "echo Planning; write_spec");
        for line in lines {
            let mut command = project.command(line);
            command.envs(variables.iter().copied());
            let shown = at_terminal(command, 100);
            assert_eq!(
                styled.is_match(&shown),
                variables.is_empty(),
                "{line} with {variables:?}: {shown:?}"
            );
            assert!(
                !line.starts_with("run") || shown.contains("\x1b[2K"),
                "no progress line: {shown:?}"
            );
        }
    }
    let project = Project::new().with_variable("TERM", "xterm-256color");
    for line in lines {
        assert_lacks(&project.caf(line).to_string(), "\x1b");
    }
}

#[test]
fn a_row_says_whether_caf_is_at_work_what_is_in_doubt_and_where_the_pull_request_is() {
    let wait = r#": >"$agent/calls/began"; until test -e "$agent/calls/go"; do sleep 0.02; done; write_review APPROVE"#;
    let project = Project::new()
        .with_agent(Planner, "write_spec '- AC-2: It is kind.'")
        .with_agent(Reviewer, wait);
    let hosted =
        hosted::Hosted::new(project.with_agent(Implementer, "write_code; echo '#' >>caf.yaml"));
    let clone = hosted.local();
    clone.caf("run --issue 42 --until review").exits(0);
    assert_contains(&clone.caf("status --all").stdout, "GH-42   idle");
    let command = clone.command("run");
    let run = std::thread::spawn(|| Run::of(command, ""));
    while !clone.machine.path("agent/calls/began").exists() && !run.is_finished() {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    let table = clone.caf("status --all").stdout;
    std::fs::write(clone.machine.path("agent/calls/go"), "").unwrap();
    run.join().unwrap().exits(0);
    assert_contains(&table, "GH-42   running");
    clone
        .caf("status --all")
        .says("1 unverified, 1 warning")
        .says("/pull/100\n");
}
