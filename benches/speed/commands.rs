//! caf's commands, each beside the plainest way to do the like.

use std::process::Command;

use crate::measure::{Row, medians, time};
use crate::support::*;

/// It starts no program of its own.
const INSTANT_AGENT: &str = r#"case $CAF_ROLE in
planner)
    printf '%s\n' '# Greet' 'Status: DRAFT' '## Acceptance Criteria' \
        '- AC-1: It greets the world. Verify: command `grep -q world greeting.txt`' >"$CAF_TASK_DIR/requirements.md"
    printf '%s\n' '## Tasks' '- T1: Change the greeting.' >"$CAF_TASK_DIR/tasks.md" ;;
implementer) echo 'hello, world' >greeting.txt; echo 'Status: SUCCESS' >"$CAF_TASK_DIR/verify-report.md" ;;
reviewer) echo 'Verdict: APPROVE' >"$CAF_TASK_DIR/review-notes.md" ;;
esac"#;

pub fn instant_project() -> Project {
    let project = Project::new().with_config("agents.command", json!(["sh", "-c", INSTANT_AGENT]));
    // As in a clone.
    project.git(&["remote", "set-head", "origin", "main"]);
    // Packing in the background would disturb whatever is measured next.
    project.git(&["config", "--global", "maintenance.auto", "false"]);
    project
        .with_config("agents.validator.baseline", "off")
        .with_config(
            "agents.validator.allowedCommands",
            json!(["grep *", "sleep *", "true *"]),
        )
}

/// A hand-written spec with a criterion for each command.
pub fn project_with_proofs(commands: &[String]) -> Project {
    let criteria = commands
        .iter()
        .zip(1..)
        .map(|(line, id)| format!("- AC-{id}: It works. Verify: command `{line}`\n"));
    instant_project().with_file(
        SPEC,
        &format!(
            "# Proofs\n\n## Acceptance Criteria\n{}",
            criteria.collect::<String>()
        ),
    )
}

pub fn program(project: &Project, name: &str, arguments: &[&str]) -> Command {
    let mut command = project.machine.command(name);
    command.current_dir(project.root()).args(arguments);
    command
}

pub fn status() -> Vec<Row> {
    let project = Project::new().done();
    let times = medians(201, |_| {
        [
            time(project.command("status")),
            time(program(&project, "git", &["rev-parse", "HEAD"])),
        ]
    });
    vec![Row::ratio(
        "`caf status` / `git rev-parse HEAD`",
        times,
        10.0,
        0.0,
    )]
}

/// A step may take `factor` times as long as git's own add and commit, plus `allowance_ms`.
pub fn steps(files: usize, factor: f64, allowance_ms: f64) -> Vec<Row> {
    let project = instant_project();
    for file in 0..files {
        project.write(
            &format!("src/{}/{}/file-{file}.txt", file / 1000, file / 20),
            &format!("{}\n", file % 100),
        );
    }
    project.commit("Add files");
    project.push();
    let [plan, implement, review, reference] =
        medians(if files > 1000 { 7 } else { 31 }, |round| {
            let step = |line: &str| time(project.command(&format!("{line} T-{round}")));
            project.git(&["switch", "main"]);
            let [plan, _, implement, _, review] = [
                "plan --title Greet",
                "gate",
                "implement",
                "validate",
                "review",
            ]
            .map(step);
            project.write("greeting.txt", "hello again\n");
            [
                plan,
                implement,
                review,
                time(program(
                    &project,
                    "sh",
                    &["-c", "git add -A && git commit -m Greet"],
                )),
            ]
        });
    let row = |(step, time)| {
        let work = format!("`caf {step}` / `git add -A && git commit`, {files} files");
        Row::ratio(work, [time, reference], factor, allowance_ms)
    };
    [("plan", plan), ("implement", implement), ("review", review)]
        .map(row)
        .into()
}

pub fn validate() -> Vec<Row> {
    // A proof that two criteria share would run once.
    let proofs: Vec<_> = (1..=20)
        .map(|zeros| format!("sleep 0.2{}", "0".repeat(zeros)))
        .collect();
    let project = project_with_proofs(&proofs);
    let script = format!("for proof in '{}'; do $proof; done", proofs.join("' '"));
    let times = medians(7, |_| {
        [
            time(project.command("validate T-1")),
            time(program(&project, "sh", &["-c", &script])),
        ]
    });
    vec![Row::ratio(
        "`caf validate` / a shell loop, 20 proofs of 0.2 s",
        times,
        1.05,
        0.0,
    )]
}

/// The difference between a change with 21 mutants and one with 1, so that only a mutant's own time is left.
pub fn mutant() -> Vec<Row> {
    let with_mutants = |count: usize| {
        let project = instant_project().with_config("agents.validator.baseline", Value::Null);
        project.write("fee.sh", &"[ 1 -lt 2 ]\n".repeat(count));
        project.write("tests/fee.sh", "sleep 0.3; sh fee.sh\n");
        project
            .json("check")
            .has(json!({"mutants": {"survived": count}}));
        project
    };
    let (many, one) = (with_mutants(21), with_mutants(1));
    // On one core caf uses one lab.
    let check = |project: &Project| {
        project.machine.add_system_program("taskset");
        time(project.program(
            "taskset",
            &format!("--cpu-list 0 '{}' check", env!("CARGO_BIN_EXE_caf")),
        ))
    };
    let times = medians(3, |_| {
        [
            (check(&many) - check(&one)) / 20.0,
            time(program(&one, "sh", &["tests/fee.sh"])),
        ]
    });
    vec![Row::ratio(
        "One mutant / its test of 0.3 s",
        times,
        1.1,
        0.0,
    )]
}

pub fn once() -> Vec<Row> {
    let project = Project::counting_runs().done();
    let mut runs = project.counted_runs();
    // A failure on the base is confirmed, and the base with the change's tests is another tree to set up.
    runs.retain(|run, _| {
        !run.starts_with("proof on hello in") && !run.starts_with("setup on hello in")
    });
    let most = runs.into_values().max().expect("something ran");
    let work = "Runs of `setup`, a check or a passing proof, per code tree and checkout".into();
    vec![Row {
        work,
        measured: format!("at most {most}"),
        target: "1".into(),
        met: most == 1,
    }]
}
