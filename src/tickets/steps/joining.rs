//! A test of the tester's that has shown wrong code joins the branch.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use super::blind::{has_result, run_files};
use crate::judge::{CriterionStatus, OutsideTest, quotes};
use crate::sys::config::Role;
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::pipeline::{BlindRun, BlindTests, Step, Word};
use crate::tickets::remote::settings::Settings;

/// Commits each file with such a test, and the helpers. What cannot be done here, the review's notes ask of the implementer.
pub fn join_branch(ticket: &mut OpenTicket, settings: &Settings) -> Result<()> {
    let present = ticket.state.seen.revision.clone();
    let Some(BlindTests {
        run: Some(run),
        files,
        by,
        ..
    }) = ticket.state.blind_tests(&present).cloned()
    else {
        return Ok(());
    };
    let right = Vec::from_iter(run.ruled(Word::CodeWrong));
    let is_joined = right.iter().all(|test| ticket.folder.has_file(&test.path));
    if right.is_empty() || ticket.state.work.calls.unverified || (run.on != present && is_joined) {
        return Ok(());
    }
    let whole = needed(&files, &run);
    let mut joining = BTreeMap::from_iter(
        whole
            .iter()
            .map(|(path, text)| (path.clone(), cut(path, text, &run))),
    );
    // A cut can leave an empty class or an unused import, so caf looks whether the rest still runs.
    if joining != whole {
        let after = run_files(ticket, settings, &joining, &[])?;
        for test in right {
            let is_there = |other: &OutsideTest| {
                other.title() == test.title() && other.status != CriterionStatus::Unverified
            };
            if !after.iter().any(is_there) {
                joining.insert(test.path.clone(), whole[&test.path].clone());
            }
        }
    }
    for (path, text) in joining {
        let there = ticket.folder.code_file(&path)?.unwrap_or_default();
        if holds_lines_of(&text, &String::from_utf8_lossy(&there)) {
            ticket.folder.write_code(&path, &text)?;
        }
    }
    if ticket.folder.has_new_code()? {
        let now = ticket.folder.observe()?;
        ticket.state.keep_work(Step::Review, now);
        ticket.folder.credit(&by, Role::Tester);
        ticket.save("add the test that showed the fault")?;
    }
    Ok(())
}

/// The files with a test that was ruled right, and the helpers. One that is named like a test must be named in those files.
fn needed(files: &BTreeMap<String, String>, run: &BlindRun) -> BTreeMap<String, String> {
    let mut needed = files.clone();
    needed.retain(|path, _| {
        let stem = Path::new(path)
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        let is_used = |test: &OutsideTest| {
            test.path == *path
                || (!has_result(&run.tests, path) && files[&test.path].contains(&*stem))
        };
        run.tests.iter().all(|test| test.path != *path) || run.ruled(Word::CodeWrong).any(is_used)
    });
    needed
}

/// The file, less its tests that the implementer need not pass.
fn cut(path: &str, text: &str, run: &BlindRun) -> String {
    let is_here = |test: &&OutsideTest| test.path == path && test.name.is_some();
    let mut text = text.to_owned();
    for test in run
        .tests
        .iter()
        .filter(is_here)
        .filter(|test| test.status != CriterionStatus::Pass)
    {
        // The cases of one test share their text.
        let own = quotes::text_of(&test.named(), &text);
        let mut right = run.ruled(Word::CodeWrong).filter(is_here);
        if right.all(|kept| quotes::text_of(&kept.named(), &text) != own) {
            text = quotes::without(&test.named(), &text);
        }
    }
    text
}

/// Whether writing `text` over `other` loses nobody's line.
fn holds_lines_of(text: &str, other: &str) -> bool {
    let mut lines = text.lines();
    other.lines().all(|wanted| lines.any(|line| line == wanted))
}

#[test]
fn only_an_earlier_cut_of_the_same_file_is_written_over() {
    for (there, may) in [
        ("", true),
        ("a\r\nc\r\n", true),
        ("a\nmine\n", false),
        ("c\na\n", false),
    ] {
        assert_eq!(holds_lines_of("a\nb\nc\n", there), may, "{there}");
    }
}
