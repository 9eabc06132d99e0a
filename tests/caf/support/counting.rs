//! A ticket that passes first time, and whose commands note each of their runs.

use std::collections::BTreeMap;

use super::*;

const CRITERIA: &str = r#"write_criteria \
    '- AC-1: It is a check. Verify: command `sh note.sh check`' \
    '- AC-2: Its output is read. Verify: command `sh note.sh lint` expect: output contains "lint ran"' \
    '- AC-3: It is a test and a check. Verify: automated test `tests/checked.sh`' \
    '- AC-4: It greets. Verify: command `sh note.sh proof && grep -q world greeting.txt`' \
    '- AC-5: It greets again. Verify: command `sh note.sh proof && grep -q world greeting.txt`'"#;

impl Project {
    pub fn counting_runs() -> Self {
        let project = Project::new().with_agent(Planner, CRITERIA);
        let runs = project.agent_path("calls/runs");
        let note = format!(
            "echo \"$1 on $(cat greeting.txt) in $(pwd -P)\" >>'{}'\necho \"$1 ran\"\n",
            runs.display()
        );
        project
            .with_files(&[
                ("note.sh", &note),
                ("tests/checked.sh", "sh note.sh test\n"),
            ])
            .with_config(
                "agents.validator.allowedCommands",
                json!(["sh *", "grep *"]),
            )
            .with_config("setup", json!(["sh note.sh setup"]))
            .with_config(
                "checks",
                json!(["sh note.sh check", "sh note.sh lint", "sh tests/checked.sh"]),
            )
    }

    /// How often each "COMMAND on GREETING in CHECKOUT" happened.
    pub fn counted_runs(&self) -> BTreeMap<String, usize> {
        let mut counts = BTreeMap::new();
        for line in std::fs::read_to_string(self.agent_path("calls/runs"))
            .unwrap()
            .lines()
        {
            *counts.entry(line.to_owned()).or_default() += 1;
        }
        counts
    }
}
