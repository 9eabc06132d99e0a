//! The faults for the changed lines of one file.

use std::collections::HashSet;

use crate::judge::change::{ChangedFile, Hunk, hunks};
use crate::judge::languages::syntax::{Fault, FaultKind, Faults, Source, Span};

/// A larger hunk is a rewrite, whose old form as a rule does the same.
const MOST_REVERTED_LINES: usize = 6;

pub struct Mutant<'f> {
    pub file: &'f ChangedFile,
    pub line: usize,
    pub fault: Fault,
}

impl Mutant<'_> {
    pub fn original(&self) -> &str {
        &self.file.after[self.fault.span.clone()]
    }

    /// The whole file, with the fault in it.
    pub fn text(&self) -> String {
        let (text, span) = (&self.file.after, &self.fault.span);
        [
            &text[..span.start],
            &self.fault.replacement,
            &text[span.end..],
        ]
        .concat()
    }
}

pub fn mutants(file: &ChangedFile) -> Vec<Mutant<'_>> {
    let (before, after) = (&file.before, &file.after);
    let head = &after[..after.floor_char_boundary(500)];
    let is_of_types = regex!(r"[.-]d\.[cm]?ts$").is_match(&file.path);
    if after.is_empty()
        || file.unread.is_some()
        || is_of_types
        || regex!(r"@generated|(?i)generated .*do not edit").is_match(head)
    {
        return Vec::new();
    }
    let (old, new, hunks) = (
        Faults::of(&file.old_path, before),
        Faults::of(&file.path, after),
        hunks(before, after),
    );
    let has_effect =
        |hunk: &&Hunk| old.words(before, &hunk.before) != new.words(after, &hunk.after);
    let hunks: Vec<_> = hunks.iter().filter(has_effect).collect();
    let in_hunk = |fault: &&Fault| {
        hunks
            .get(hunks.partition_point(|hunk| hunk.after.end <= fault.span.start))
            .is_some_and(|hunk| hunk.after.start < fault.span.end)
    };
    let mut faults: Vec<_> = new.all.iter().filter(in_hunk).cloned().collect();
    let definitions =
        [(&file.old_path, before), (&file.path, after)].map(|(path, text)| definitions(path, text));
    let words: Vec<_> = hunks
        .iter()
        .map(|hunk| {
            [
                old.words(before, &hunk.before),
                new.words(after, &hunk.after),
            ]
        })
        .collect();
    let [removed, added] =
        [0, 1].map(|side| words.iter().map(|both| &both[side]).collect::<HashSet<_>>());
    // Half of a move, taken back, only says the same twice.
    let has_moved = |[old, new]: &[Vec<&str>; 2]| {
        (new.is_empty() && added.contains(old)) || (old.is_empty() && removed.contains(new))
    };
    let reverted = hunks
        .iter()
        .zip(&words)
        .filter(|(_, words)| !has_moved(words))
        .map(|(hunk, _)| hunk);
    let reverted = reverted.filter(|hunk| {
        !before.is_empty() && is_worth_reverting(file, hunk, &faults, &definitions, new.is_parsed)
    });
    let reverted = reverted.map(|hunk| Fault {
        kind: FaultKind::Reverted,
        span: hunk.after.clone(),
        replacement: before[hunk.before.clone()].to_owned(),
    });
    faults.extend(Vec::from_iter(reverted));

    let line_ends: Vec<_> = after.match_indices('\n').map(|(at, _)| at).collect();
    let line = |at: usize| line_ends.partition_point(|end| *end < at) + 1;
    let excluded = excluded_lines(after);
    let is_wanted = |fault: &Fault| {
        let lines =
            line(fault.span.start)..=line(fault.span.end.saturating_sub(1).max(fault.span.start));
        !lines.into_iter().any(|line| excluded.contains(&line))
    };
    faults
        .into_iter()
        .filter(is_wanted)
        .map(|fault| Mutant {
            file,
            line: line(fault.span.start),
            fault,
        })
        .collect()
}

/// Where the functions and the other definitions at the top start and end.
fn definitions(path: &str, text: &str) -> Vec<Span> {
    let is_outer = |span: &Span| {
        let lead = text[..span.start].rsplit('\n').next().unwrap_or_default();
        !lead.starts_with([' ', '\t'])
            || regex!(
                r"^(@|(pub\S* |async |const )*(def|fn|func|function) |public |private |protected )"
            )
            .is_match(&text[span.clone()])
    };
    Source::read(path, text)
        .into_iter()
        .flat_map(|source| source.bindings)
        .map(|binding| binding.span)
        .filter(is_outer)
        .collect()
}

/// `definitions` are those of the old text and of the new.
fn is_worth_reverting(
    file: &ChangedFile,
    hunk: &Hunk,
    others: &[Fault],
    definitions: &[Vec<Span>; 2],
    is_parsed: bool,
) -> bool {
    let holds_one = |all: &[Span], part: &Span| {
        all.iter()
            .any(|span| part.start <= span.start && span.end <= part.end)
    };
    // Any test that names a new definition would notice that it is gone, and none can miss one that was not used.
    let [had, has] = [
        holds_one(&definitions[0], &hunk.before),
        holds_one(&definitions[1], &hunk.after),
    ];
    let lines = file.before[hunk.before.clone()]
        .lines()
        .count()
        .max(file.after[hunk.after.clone()].lines().count());
    let has_others = others
        .iter()
        .any(|fault| hunk.after.contains(&fault.span.start));
    // A variable that the new code never reads does nothing once it is back.
    let mut assigned =
        regex!(r"(?m)^\s*(?:\w+ )?(\w+) :?= ").captures_iter(&file.before[hunk.before.clone()]);
    let is_idle = hunk.after.is_empty() && assigned.any(|found| !file.after.contains(&found[1]));
    had == has
        && !is_idle
        && (!is_parsed || (lines <= MOST_REVERTED_LINES && !(hunk.before.is_empty() && has_others)))
}

/// A comment marks its own line, or the next one if it stands alone.
fn excluded_lines(text: &str) -> HashSet<usize> {
    let marks = text.lines().zip(1..).filter_map(|(line, number)| {
        Some((
            regex!(r"(?i)(#|//|/\*|--)[^\n]*?\bcaf: *no-mutants").find(line)?,
            line,
            number,
        ))
    });
    marks
        .map(|(mark, line, number)| number + usize::from(line[..mark.start()].trim().is_empty()))
        .collect()
}
