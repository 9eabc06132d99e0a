//! The places in a change's code of which caf wants to know whether a test gets there. Pure.
//!
//! Code that only moved, was renamed or was laid out anew has none.

use std::collections::{HashMap, HashSet};

use crate::judge::audit::renames;
use crate::judge::change::{ChangedFile, Hunk, hunks};
use crate::judge::languages::dialect;
use crate::judge::languages::syntax::{Function, Place, Span, Statement, Statements};
use crate::sys::tools::is_build_output;

/// A file that can take probes.
pub struct FileCode {
    pub path: String,
    pub points: Vec<Point>,
    pub imports: Option<usize>,
    /// It differs outside all statements too, as in the head of a class, or a constant of a compiled language.
    pub has_changed_declarations: bool,
    /// It has lost a statement with nothing in its place, so no mutant stands for that.
    pub has_lost_code: bool,
    /// It has a statement, unlike a file of types.
    pub has_statements: bool,
    /// The same for as long as its constants and the like are.
    pub print_outside_functions: u64,
}

pub struct Point {
    /// Unique in the change. Points in one place share it.
    pub probe: usize,
    pub kind: PointKind,
    /// `None` is the file's end.
    pub place: Option<Place>,
    pub lines: [usize; 2],
    /// The text on those lines that it stands for.
    pub span: Span,
}

#[derive(PartialEq)]
pub enum PointKind {
    Statement,
    /// The first statement of a changed function, with that function's name. Its lines are the function's.
    Entry(String),
    /// Passed when the file is loaded.
    Load,
}

/// In the order of `files`.
pub fn changed_code(files: &[ChangedFile]) -> Vec<FileCode> {
    let renames = renames(files);
    let code =
        Vec::from_iter(files.iter().filter(|file| {
            file.is_code() && file.unread.is_none() && !is_build_output(&file.path)
        }));
    let before =
        Vec::from_iter(code.iter().map(|file| {
            Statements::of(&file.old_path, &file.before, &renames).unwrap_or_default()
        }));
    let mut known = HashSet::new();
    for (file, renamed) in code.iter().zip(&before) {
        // A word that is renamed in one file may mean something else in another.
        let as_it_was = (!renames.is_empty())
            .then(|| Statements::of(&file.old_path, &file.before, &HashMap::new()));
        for old in as_it_was.iter().flatten().chain([renamed]) {
            known.extend(old.functions.iter().map(|function| function.print));
        }
    }
    let after = Vec::from_iter(code.iter().map(|file| {
        let is_edited = !file.is_deleted && !file.is_same_program();
        is_edited.then(|| Statements::of(&file.path, &file.after, &HashMap::new()))?
    }));
    let kept = HashSet::<_>::from_iter(
        after
            .iter()
            .flatten()
            .flat_map(|new| &new.all)
            .map(|statement| statement.print),
    );
    let mut probes = 0;
    let mut all = Vec::new();
    for ((file, old), new) in code.into_iter().zip(&before).zip(after) {
        let Some(new) = new else { continue };
        let hunks = hunks(&file.before, &file.after);
        let deletions = Vec::from_iter(
            hunks
                .iter()
                .filter(|hunk| file.after[hunk.after.clone()].trim().is_empty()),
        );
        let is_deleted = |statement: &&Statement| {
            let next = deletions
                .get(deletions.partition_point(|hunk| hunk.before.end <= statement.span.start));
            next.is_some_and(|hunk| hunk.before.start <= statement.span.start)
        };
        all.push(FileCode {
            path: file.path.clone(),
            points: points(file, &hunks, [old, &new], &known, &mut probes),
            imports: new.imports,
            has_changed_declarations: new.loose_print != old.loose_print,
            has_lost_code: old
                .all
                .iter()
                .filter(is_deleted)
                .any(|statement| !kept.contains(&statement.print)),
            has_statements: !new.all.is_empty(),
            print_outside_functions: new
                .all
                .iter()
                .filter(|one| one.function.is_none())
                .fold(new.loose_print, |all, one| all.rotate_left(1) ^ one.print),
        });
    }
    all
}

/// `known` are the prints of the functions that the changed files had before. `probes` counts those of the change.
fn points(
    file: &ChangedFile,
    hunks: &[Hunk],
    [old, new]: [&Statements; 2],
    known: &HashSet<u64>,
    probes: &mut usize,
) -> Vec<Point> {
    let line_ends = Vec::from_iter(file.after.match_indices('\n').map(|(at, _)| at));
    let lines = |span: Span| {
        let end = span.start + file.after[span.clone()].trim_end().len().saturating_sub(1);
        [span.start, end].map(|at| line_ends.partition_point(|end| *end < at) + 1)
    };
    let is_changed = |function: &Function| !known.contains(&function.print);
    let mut wanted = Vec::new();
    for statement in changed_statements(old, new, hunks) {
        if statement
            .function
            .is_none_or(|at| is_changed(&new.functions[at]))
        {
            wanted.push((
                PointKind::Statement,
                Some(&statement.place),
                statement.span.start..statement.own_end,
            ));
        }
    }
    for function in new.functions.iter().filter(|function| is_changed(function)) {
        if let Some(entry) = function.entry {
            let kind = PointKind::Entry(name(&file.after[function.span.clone()]));
            wanted.push((kind, Some(&new.all[entry].place), function.span.clone()));
        }
    }
    if dialect(&file.path).probe.runs_at_load {
        // A script may exit before its end.
        let first = new
            .all
            .iter()
            .find(|statement| statement.function.is_none());
        wanted.extend(first.map(|first| (PointKind::Load, Some(&first.place), 0..0)));
        wanted.push((PointKind::Load, None, 0..0));
    }
    let mut by_place = HashMap::new();
    let mut points = Vec::new();
    for (kind, place, span) in wanted {
        let next = *probes + by_place.len();
        let probe = *by_place.entry(place).or_insert(next);
        points.push(Point {
            probe,
            kind,
            place: place.cloned(),
            lines: lines(span.clone()),
            span,
        });
    }
    *probes += by_place.len();
    points
}

/// Those in the `hunks` whose words no statement there had before.
fn changed_statements<'s>(
    old: &Statements,
    new: &'s Statements,
    hunks: &[Hunk],
) -> Vec<&'s Statement> {
    let is_touched = |span: &Span, side: fn(&Hunk) -> &Span| {
        let next = hunks.get(hunks.partition_point(|hunk| side(hunk).end <= span.start));
        next.is_some_and(|hunk| side(hunk).start < span.end)
    };
    let mut removed = HashMap::<u64, usize>::new();
    for statement in old
        .all
        .iter()
        .filter(|one| is_touched(&one.span, |hunk| &hunk.before))
    {
        *removed.entry(statement.print).or_default() += 1;
    }
    let earlier = HashSet::<_>::from_iter(old.all.iter().map(|one| one.print));
    let mut changed = Vec::new();
    for statement in new
        .all
        .iter()
        .filter(|one| is_touched(&one.span, |hunk| &hunk.after))
    {
        let has_old_head = !is_touched(&(statement.span.start..statement.own_end), |hunk| {
            &hunk.after
        });
        match removed.get_mut(&statement.print) {
            Some(count @ 1..) => *count -= 1,
            // It has only gained a statement at its end.
            _ if has_old_head && earlier.contains(&statement.print) => {}
            _ => changed.push(statement),
        }
    }
    changed
}

/// For a person. Empty if the function has none.
fn name(function: &str) -> String {
    // A decorator may have several lines.
    let definition = regex!(r"(?m)^\s*(async )?def ")
        .find(function)
        .filter(|_| function.starts_with('@'));
    let function = &function[definition.map_or(0, |found| found.start())..];
    let head = regex!(r"(?m)^\s*@.*$|^func \([^)]*\)")
        .replace_all(&function[..function.floor_char_boundary(2000)], "");
    let found = regex!(r"^[^({]*?([\w$]+[?!]?)\s*(?:<[^(]*>)?\s*(?:\(|=[^>]|: |\n)")
        .captures(head.trim_start());
    found
        .map(|found| found[1].to_owned())
        .filter(|name| !["function", "async", "func"].contains(&&**name))
        .unwrap_or_default()
}
