//! The demo's scripted agent. Its first implementation is off by one, and its first test far from a boundary.

use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result};

use super::shop::KEY;
use crate::sys::error::hinted;
use crate::sys::process;

const REQUIREMENTS: &str = "\
# Free shipping from 50 euros
Status: DRAFT
Kind: feature

## Outcome
Orders of 50 euros or more ship free, those from 25 pay less, and the banner says so.

## Open Questions
- Q-1 [NON-BLOCKING] Does the total include tax? Assumed: yes. — Answer:

## Acceptance Criteria
- AC-1: Orders from 25 euros pay 3, and smaller ones still pay 5. Verify: automated test `tests/shipping.sh`
- AC-2: An order of exactly 50 euros ships free. Verify: command: `/bin/sh shipping.sh 50` | expect: `0`
- AC-3: The banner makes the offer clear to a customer. Verify: manual: read banner.txt
";

const TASKS: &str = "\
## Tasks
- T1: Waive the fee in shipping.sh, with a test.
- T2: Reword the banner.
";

const TEST: &str = r#"set -e
test "$(/bin/sh shipping.sh 40)" = 3
test "$(/bin/sh shipping.sh 10)" = 5
"#;

const AT_THE_BOUNDARY: &str = "test \"$(/bin/sh shipping.sh 25)\" = 3\n";

const SUMMARY: &str =
    "`shipping.sh` charges 0, 3 or 5 euros by the total, and the banner names all three.";

const REVIEW: &str = "Verdict: APPROVE\n\nThe threshold includes 50, as the ticket asks. Someone should read the banner.\n\n- AC-1: ASSERTS\n";

/// One call by caf, as a `runner: command` agent.
pub fn agent() -> Result<()> {
    // Anywhere but in the demo, these writes would replace somebody's files.
    let in_demo = process::variable("CAF_TICKET").is_some_and(|key| key == KEY);
    let (true, Some(role), Some(task)) = (
        in_demo,
        process::variable("CAF_ROLE"),
        process::variable("CAF_TASK_DIR"),
    ) else {
        return Err(hinted(
            "this agent knows only the demo's ticket",
            "run `caf demo`",
        ));
    };
    let prompt = io::read_to_string(io::stdin()).context("could not read the prompt")?;
    let task = Path::new(&task);
    match role.as_str() {
        "planner" => {
            write(task.join("requirements.md"), REQUIREMENTS)?;
            write(task.join("tasks.md"), TASKS)
        }
        "implementer" => implement(task, prompt.contains("\n## Faults that the tests missed")),
        _ => write(task.join("review-notes.md"), REVIEW),
    }
}

fn implement(task: &Path, knows_the_gap: bool) -> Result<()> {
    let was_caught = task.join("validate-report.md").exists();
    let comparison = if was_caught { "-ge" } else { "-gt" };
    let shipping = format!(
        "# Prints the shipping fee for an order's total, both in whole euros.\n\
         if [ \"$1\" {comparison} 50 ]; then echo 0\n\
         elif [ \"$1\" -ge 25 ]; then echo 3\n\
         else echo 5; fi\n"
    );
    write("shipping.sh", &shipping)?;
    write(
        "banner.txt",
        "Free shipping from 50 euros. It is 3 euros from 25, and 5 below that.\n",
    )?;
    fs::create_dir_all("tests").context("could not create tests")?;
    write(
        "tests/shipping.sh",
        &[TEST, if knows_the_gap { AT_THE_BOUNDARY } else { "" }].concat(),
    )?;
    let subject = match (was_caught, knows_the_gap) {
        (_, true) => "Test the fee at exactly 25 euros",
        (true, _) => "Ship an order of exactly 50 euros free",
        _ => "Lower the shipping fee for larger orders",
    };
    write(
        task.join("verify-report.md"),
        &format!("Status: SUCCESS\nCommit: {subject}\n\n## Summary\n{SUMMARY}\n"),
    )
}

fn write(path: impl AsRef<Path>, text: &str) -> Result<()> {
    fs::write(&path, text).with_context(|| format!("could not write {}", path.as_ref().display()))
}
