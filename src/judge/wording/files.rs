//! The words for what the tests do with each changed file, and for what the old tests say of the new code.

use crate::judge::change::Role;
use crate::judge::{FileEvidence, FileRow, OldTest, OnNewCode};
use crate::sys::markdown::{cell, code_cell, code_text, document, lines_within};
use crate::sys::text::list;

const CELL_BYTES: usize = 300;
const MOST_OLD_TESTS: usize = 5;

/// Those that are no tests or docs. What is missing comes first.
pub fn telling<'f>(files: impl IntoIterator<Item = &'f FileRow>) -> Vec<&'f FileRow> {
    let mut rows = Vec::from_iter(
        files
            .into_iter()
            .filter(|file| !matches!(file.role, Role::Test | Role::Doc)),
    );
    rows.sort_by_key(|file| match file.evidence {
        Some(FileEvidence::None) => 0,
        Some(FileEvidence::Unknown) => 1,
        Some(FileEvidence::Run | FileEvidence::Read)
            if file.note.is_some() || !file.never_run.is_empty() =>
        {
            2
        }
        Some(_) => 3,
        None => 4,
    });
    rows
}

pub fn label(file: &FileRow) -> String {
    file.evidence
        .map_or("-".into(), |evidence| evidence.to_string())
}

/// Such as "lines 3-5 and 9".
pub fn never_run(file: &FileRow) -> String {
    let stretches = file.never_run.iter().map(|[first, last]| {
        if first == last {
            first.to_string()
        } else {
            format!("{first}-{last}")
        }
    });
    let lines = if is_one_line(file) { "line" } else { "lines" };
    format!("{lines} {}", list(&Vec::from_iter(stretches)))
}

fn is_one_line(file: &FileRow) -> bool {
    matches!(file.never_run[..], [[first, last]] if first == last)
}

/// Its note, and the lines that never ran.
pub fn remark(file: &FileRow) -> String {
    let has_some = !file.never_run.is_empty() && file.evidence != Some(FileEvidence::None);
    let verb = if is_one_line(file) { "is" } else { "are" };
    let never_run = has_some.then(|| format!("{} {verb} never run", never_run(file)));
    Vec::from_iter(file.note.iter().cloned().chain(never_run)).join("; ")
}

/// A sentence for each of the first few that fail. `quoted` sets a test's name or words apart.
pub fn changed_behaviour(old_tests: &[OldTest], quoted: impl Fn(&str) -> String) -> Vec<String> {
    let failed = Vec::from_iter(
        old_tests
            .iter()
            .filter(|test| test.on_new_code == OnNewCode::Fails),
    );
    let mut sentences = Vec::new();
    for OldTest {
        path,
        name,
        message,
        ..
    } in failed.iter().take(MOST_OLD_TESTS)
    {
        let said = message
            .as_ref()
            .map_or(".".into(), |message| format!(": {}", quoted(message)));
        sentences.push(format!(
            "Behaviour changed: the old {} fails on the new code{said}",
            quoted(&format!("{path}::{name}"))
        ));
    }
    if let more @ 1.. = failed.len().saturating_sub(MOST_OLD_TESTS) {
        sentences.push(format!(
            "Further old tests that fail on the new code: {more}."
        ));
    }
    sentences
}

/// A table of the files in about `limit` bytes, and what has changed in behaviour.
pub fn markdown<'f>(
    files: impl IntoIterator<Item = &'f FileRow>,
    old_tests: &[OldTest],
    limit: usize,
) -> String {
    let rows = telling(files).into_iter().map(|file| {
        let cells = format!(
            "| {} | {} | {}",
            code_cell(&file.path, CELL_BYTES),
            label(file),
            cell(&remark(file), CELL_BYTES)
        );
        format!("{} |", cells.trim_end())
    });
    let rows = lines_within(rows.collect(), limit, "files");
    let table = (!rows.is_empty()).then(|| format!("| File | Tests | |\n|---|---|---|\n{rows}"));
    let sentences = changed_behaviour(old_tests, |text| code_text(text, CELL_BYTES));
    document(table.into_iter().chain(sentences))
        .trim_end()
        .into()
}
