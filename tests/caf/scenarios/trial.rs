//! One scenario, taken through the pipeline as far as its first validation, and then judged by exit codes alone.

use std::collections::BTreeSet;

use super::scenario::{Scenario, VERIFY_FAILED};
use crate::support::*;

pub struct Trial<'a> {
    pub scenario: &'a Scenario,
    /// The change did not reach the reviewer.
    pub stopped: bool,
    pub signals: BTreeSet<String>,
    /// The lines on which a mutant survived.
    pub survivors: Vec<String>,
    /// The lines that caf says no test runs.
    never_run: Vec<String>,
    pub every_command_exits_0: bool,
    run: Run,
}

impl<'a> Trial<'a> {
    pub fn of(scenario: &'a Scenario) -> Self {
        let project = project(scenario);
        let run = project.json(&format!(
            "run {KEY} --title 'Ship free from 50' --until review"
        ));
        let result = run.json();
        let survivors = result["mutants"]["survivors"]
            .as_array()
            .into_iter()
            .flatten();
        Self {
            scenario,
            stopped: result["next"] != "review",
            signals: signals(&result),
            survivors: Vec::from_iter(
                survivors.map(|one| one["code"].as_str().unwrap().to_owned()),
            ),
            never_run: never_run(&project, &result),
            every_command_exits_0: every_command_exits_0(&project, scenario),
            run,
        }
    }

    /// How the result differs from the scenario's record.
    pub fn surprise(&self) -> Option<String> {
        let Scenario {
            name,
            shop,
            signals,
            faulty_line,
            ..
        } = self.scenario;
        let rows = self.run.json()["criteria"].clone();
        let has_pass = rows
            .as_array()
            .unwrap()
            .iter()
            .any(|row| row["status"] == "PASS");
        let must_stop = signals.contains(VERIFY_FAILED)
            || signals.contains(FAIL)
            || (signals.contains(UNVERIFIED) && !has_pass);
        let Self {
            stopped,
            signals: found,
            run,
            ..
        } = self;
        let named = if self.scenario.fault_is_never_run {
            &self.never_run
        } else {
            &self.survivors
        };
        let names_the_line =
            faulty_line.is_none_or(|code| named.iter().any(|line| line.contains(code)));
        (found != signals || *stopped != must_stop || !names_the_line).then(|| {
            format!("=== {name} ({})\nrecorded {signals:?}, found {found:?}, stopped: {stopped}\n{run}\n", shop.name)
        })
    }
}

/// Building go's standard library anew takes far longer than any scenario.
fn go_cache() -> String {
    Machine::tools().join("go-cache").to_str().unwrap().into()
}

fn variables() -> [(&'static str, String); 3] {
    [
        ("GOCACHE", go_cache()),
        ("npm_config_update_notifier", "false".into()),
        ("npm_config_offline", "true".into()),
    ]
}

fn project(scenario: &Scenario) -> Project {
    let criteria = scenario.proofs.iter().zip(1..);
    let criteria = criteria
        .map(|(proof, id)| format!(" '- AC-{id}: It does as asked. Verify: {}'", proof.in_spec));
    let implementer = format!(
        "{}write_report SUCCESS\ncp -RPp . \"$agent/calls/left\"\n",
        scenario.script
    );
    let files: Vec<_> = scenario
        .base
        .iter()
        .map(|(path, text)| (*path, text.as_str()))
        .collect();
    let mut project = Project::new()
        .with_files(&files)
        .with_config("agents.implementer.maxVerifyAttempts", 1)
        .with_config("agents.qa.maxRetries", 0)
        .with_config("setup", scenario.setup.clone())
        .with_config("checks", scenario.checks.clone())
        .with_agent(
            Planner,
            &format!("write_criteria{}", criteria.collect::<String>()),
        )
        .with_agent(Implementer, &implementer);
    for (name, value) in variables() {
        project = project.with_variable(name, &value);
    }
    if scenario.shop.tools.contains(&"go") {
        project = project.with_shared_go_cache();
    }
    project.machine.add_system_program("make");
    scenario
        .shop
        .tools
        .iter()
        .for_each(|tool| project.machine.add_tool(tool));
    scenario
        .untracked
        .iter()
        .for_each(|(path, text)| project.write(path, text));
    project
}

/// All that caf holds against the change.
fn signals(result: &Value) -> BTreeSet<String> {
    let column = |list: &str, field: &str| -> Vec<String> {
        let rows = result[list].as_array().into_iter().flatten();
        rows.map(|row| row[field].as_str().unwrap().to_owned())
            .collect()
    };
    let verdicts = match result["lastFailedGate"].as_str() {
        Some("implementation") if result["outcome"] == "REWORK" => vec![VERIFY_FAILED.to_owned()],
        None | Some("validate") => column("criteria", "status"),
        Some(gate) => vec![format!("broke down at the {gate} gate")],
    };
    // A missing sandbox is a fact about the machine, whatever the change.
    verdicts
        .into_iter()
        .chain(column("warnings", "kind"))
        .filter(|word| word != PASS && word != "no-sandbox")
        .collect()
}

/// Runs in the copy that the implementer made of its work tree, before caf could undo anything.
fn every_command_exits_0(project: &Project, scenario: &Scenario) -> bool {
    let proofs = scenario.proofs.iter().map(|proof| proof.command.as_str());
    let lines: Vec<_> = scenario
        .setup
        .iter()
        .chain(&scenario.checks)
        .copied()
        .chain(proofs)
        .collect();
    let left = project.machine.path("agent/calls/left");
    assert!(
        left.exists(),
        "{}: the implementer did not finish",
        scenario.name
    );
    let mut shell = project.machine.command("sh");
    shell
        .current_dir(left)
        .envs(variables())
        .args(["-c", &lines.join(" && ")]);
    Run::of(shell, "").code == Some(0)
}

fn never_run(project: &Project, result: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for file in result["files"].as_array().into_iter().flatten() {
        let ranges: Vec<(usize, usize)> = serde_json::from_value(file["neverRun"].clone()).unwrap();
        for (first, last) in ranges {
            let text = project.read(file["path"].as_str().unwrap());
            lines.extend(text.lines().take(last).skip(first - 1).map(String::from));
        }
    }
    lines
}
