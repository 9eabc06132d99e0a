//! The faults for the changed lines of one file.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use super::noise::{Noise, noise};
use crate::judge::change::{ChangedFile, Hunk, hunks};
use crate::judge::languages::syntax::{Fault, FaultKind, Faults, Source, Span, Statements};
use crate::sys::git::digest;

/// A larger hunk is a rewrite, whose old form as a rule does the same.
const MOST_REVERTED_LINES: usize = 6;
const MOST_AROUND: usize = 200;
/// Fewer words are alike by chance.
const LEAST_MOVED: usize = 4;
const ID_LETTERS: usize = 6;

/// No language can load it.
pub const NONSENSE: &str = ")]} caf: do the tests load this file? {[(\n";

pub struct Mutant<'f> {
    pub file: &'f ChangedFile,
    pub line: usize,
    pub fault: Fault,
    /// The same for as long as the text of its line is.
    pub id: String,
    /// It is worth trying only where no test shows the change.
    pub is_minor: bool,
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
    let mut faults = Vec::new();
    for hunk in &hunks {
        let old_lines = HashSet::<_>::from_iter(before[hunk.before.clone()].lines().map(str::trim));
        let first = new
            .all
            .partition_point(|fault| fault.span.start < hunk.after.start);
        let inside = new.all[first..]
            .iter()
            .take_while(|fault| fault.span.start < hunk.after.end);
        // A line that was only indented does what it did.
        faults.extend(
            inside
                .filter(|fault| !old_lines.contains(line_at(after, fault.span.start).trim()))
                .cloned(),
        );
        // A condition or a call may begin above the lines that differ.
        let around = new.all[..first]
            .iter()
            .rev()
            .take(MOST_AROUND)
            .filter(|fault| hunk.after.start < fault.span.end);
        faults.extend(around.cloned());
    }
    faults.sort_by_key(|fault| (fault.span.start, fault.kind, fault.span.end));
    faults.dedup_by_key(|fault| (fault.span.clone(), fault.kind));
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
    let heads = LazyCell::new(|| heads(file));
    let reverted = hunks.iter().enumerate().filter(|(at, hunk)| {
        !before.is_empty()
            && is_worth_reverting(file, hunk, &faults, &definitions, new.is_parsed)
            && !has_moved(&words, *at)
            && !is_of_signature(file, hunk, &heads)
    });
    let reverted = reverted.map(|(_, hunk)| Fault {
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
    let mut alike = HashMap::<_, usize>::new();
    let mut mutants = Vec::new();
    for fault in faults.into_iter().filter(is_wanted) {
        let code = line_at(after, fault.span.start).trim();
        let lead = line_at(&after[..fault.span.start], fault.span.start).trim_start();
        let noise = noise(
            &file.path,
            code,
            fault.kind,
            lead,
            &after[fault.span.clone()],
        );
        if noise == Some(Noise::Aside) {
            continue;
        }
        let words = format!(
            "{} {code} {:?} {:?}",
            file.path,
            &after[fault.span.clone()],
            fault.replacement
        );
        let earlier = alike.entry(words.clone()).or_default();
        *earlier += 1;
        let id = digest(format!("{words}{earlier}"))[..ID_LETTERS].to_owned();
        mutants.push(Mutant {
            file,
            line: line(fault.span.start),
            fault,
            id,
            is_minor: noise.is_some(),
        });
    }
    mutants
}

/// Whether what one hunk removes is added by another, as when it gets a name, or the other way round. Half of a move,
/// taken back, only says the same twice. `words` has the old and the new ones of each hunk.
fn has_moved(words: &[[Vec<&str>; 2]], hunk: usize) -> bool {
    let [old, new] = &words[hunk];
    let lead = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let ends = old[lead..].iter().rev().zip(new[lead..].iter().rev());
    let tail = ends.take_while(|(a, b)| a == b).count();
    let (own, other_side) = if old.is_empty() { (new, 0) } else { (old, 1) };
    let differing = &own[lead..own.len() - tail];
    // The name that it is given may differ.
    let value = match differing {
        [_, "=", value @ ..] => value,
        all => all,
    };
    let near = hunk.saturating_sub(MOST_AROUND)..words.len().min(hunk + MOST_AROUND);
    near.filter(|other| *other != hunk).any(|other| {
        let other = &words[other];
        let has_value = |side: &[&str]| side.windows(value.len()).any(|part| part == value);
        other[other_side] == *own && (old.is_empty() || new.is_empty())
            || (value.len() >= LEAST_MOVED
                && has_value(&other[other_side])
                && !has_value(&other[1 - other_side]))
    })
}

/// Each function up to the line of its first statement.
fn heads(file: &ChangedFile) -> Vec<Span> {
    let statements = Statements::of(&file.path, &file.after, &HashMap::new()).unwrap_or_default();
    let heads = statements.functions.iter().filter_map(|function| {
        Some(function.span.start..statements.all[function.entry?].span.start)
    });
    heads.collect()
}

/// Taken back, it changes only types, or breaks every caller. Another default is worth a mutant.
fn is_of_signature(file: &ChangedFile, hunk: &Hunk, heads: &[Span]) -> bool {
    let defaults = |text: &str| {
        let all = regex!(r"[^=!<>]=\s*([^=>,)\n][^,)\n]*)").captures_iter(text);
        Vec::from_iter(all.map(|found| found[1].to_owned()))
    };
    let old = defaults(&file.before[hunk.before.clone()]);
    let new = defaults(&file.after[hunk.after.clone()]);
    let end = hunk.after.start + file.after[hunk.after.clone()].trim_end().len();
    let is_in_head = heads.iter().any(|head| head.start < end && end < head.end);
    let has_decorator = file.after[hunk.after.clone()].contains('@');
    is_in_head && !hunk.after.is_empty() && !has_decorator && (old == new || old.len() != new.len())
}

/// Of a very long line, the part around `at`.
fn line_at(text: &str, at: usize) -> &str {
    const REACH: usize = 300;
    let (from, to) = (
        text.floor_char_boundary(at.saturating_sub(REACH)),
        text.ceil_char_boundary(at + REACH),
    );
    let start = text[from..at]
        .rfind('\n')
        .map_or(from, |end| from + end + 1);
    let end = text[at..to].find('\n').map_or(to, |end| at + end);
    &text[start..end]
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
