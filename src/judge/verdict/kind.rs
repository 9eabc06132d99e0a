//! What sort of change a spec asks for, which decides what evidence is a surprise.

use crate::judge::contents::Contents;
use crate::judge::evidence::{CriterionResult, EvidenceKind, WithoutChange};
use crate::judge::warning::{Warning, WarningKind};
use crate::sys::text::list;

spelled!(Kind { Fix = "fix", Feature = "feature", Refactor = "refactor", Dependencies = "dependencies", Docs = "docs" });

impl Kind {
    /// Whether the code should do afterwards what it did before.
    pub fn keeps_behaviour(self) -> bool {
        !matches!(self, Self::Fix | Self::Feature)
    }
}

/// For a kind that keeps behaviour: the signs that the change does not.
pub fn surprise(contents: &Contents, kind: Kind, rows: &[CriterionResult]) -> Option<Warning> {
    // A command may well look for the new version or the new words.
    let is_of_behaviour = |row: &CriterionResult| {
        kind == Kind::Refactor
            || (kind, row.kind) == (Kind::Dependencies, EvidenceKind::AutomatedTest)
    };
    let failing = rows
        .iter()
        .filter(|row| row.without_change == Some(WithoutChange::Fails) && is_of_behaviour(row));
    let warnings = contents.audit.warnings();
    let weakened = warnings
        .iter()
        .filter(|warning| warning.kind == WarningKind::TestsWeakened);
    let signs = [
        (
            "a proof fails without the change, for",
            Vec::from_iter(failing.map(|row| &row.id)),
        ),
        (
            "what existing tests expect changes in",
            weakened
                .filter_map(|warning| warning.path.as_ref())
                .collect(),
        ),
        (
            "code changes, first in",
            contents
                .first_code_path()
                .into_iter()
                .filter(|_| kind == Kind::Docs)
                .collect(),
        ),
    ];
    let signs = signs
        .iter()
        .filter(|(_, found)| !found.is_empty())
        .map(|(what, found)| format!("{what} {}", list(found)));
    let signs = signs.reduce(|first, next| format!("{first}, and {next}"))?;
    Some(Warning::new(
        WarningKind::UnexpectedChange,
        format!("The spec's Kind is {kind}, so behaviour should stay the same. Yet {signs}."),
    ))
}
