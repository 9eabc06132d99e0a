//! A row for each changed file: what the tests do with it.

use std::collections::BTreeSet;

use super::reach::{Reach, changed_points};
use super::subjects::Judging;
use crate::judge::change::{ChangedFile, Role};
use crate::judge::evidence::{FileEvidence, FileRow, Mutants};
use crate::judge::reach::{FileCode, Point, PointKind};
use crate::sys::process::redact;
use crate::sys::text::list;
use crate::sys::tools::is_build_output;

pub struct FileFinding {
    pub row: FileRow,
    /// No test loads or reads it, or runs one of its changed functions.
    pub is_open: bool,
    /// Those functions, as far as they have names.
    pub unrun_functions: Vec<String>,
    /// The first and last line of each changed statement that ran, with the tests that are known to run it.
    pub reached: Vec<([usize; 2], BTreeSet<String>)>,
    /// Those with mutants, of which the tests caught all.
    pub pinned_lines: BTreeSet<usize>,
}

pub fn files(judging: &Judging) -> Vec<FileFinding> {
    judging
        .contents
        .files
        .iter()
        .map(|file| finding(judging, file))
        .collect()
}

fn finding(judging: &Judging, file: &ChangedFile) -> FileFinding {
    let mut finding = FileFinding {
        row: FileRow {
            path: file.path.clone(),
            role: file.role,
            evidence: None,
            never_run: Vec::new(),
            note: None,
        },
        is_open: false,
        unrun_functions: Vec::new(),
        reached: Vec::new(),
        pinned_lines: BTreeSet::new(),
    };
    match (file.role, judging.contents.code_of(&file.path)) {
        (Role::Test | Role::Doc, _) => {}
        (Role::Settings, _) => finding.note("settings of a tool, which no test is about"),
        _ if file.is_deleted => finding.note("deleted"),
        (Role::Dependencies, _) => finding.note(&with_dependencies(judging)),
        _ if file.is_same_program() => {
            finding.note("only comments, layout or its own tests differ")
        }
        _ if is_build_output(&file.path) => finding.note("the output of a build"),
        (_, Some(code)) => finding.by_probes(code, &judging.reach),
        (_, None) => finding.by_reads(&judging.reach),
    }
    let mutants = judging
        .record
        .mutants
        .as_ref()
        .and_then(|mutants| mutants.by_file.get(&file.path));
    if let Some((mutants, pinned_lines)) = mutants {
        finding.by_mutants(mutants);
        finding.pinned_lines.clone_from(pinned_lines);
    }
    let is_used = matches!(
        finding.row.evidence,
        Some(FileEvidence::Pinned | FileEvidence::Run | FileEvidence::Read)
    );
    if regex!(r"(?i)(^|/)(migrations?|migrate|alembic)/").is_match(&file.path)
        && finding.row.evidence.is_some()
    {
        finding.note(if is_used {
            "a migration, tried only on the tests' data"
        } else {
            "a migration"
        });
    }
    finding
}

fn with_dependencies(judging: &Judging) -> String {
    let checks = judging
        .record
        .trials
        .iter()
        .filter(|trial| trial.is_check());
    match checks.map(|trial| trial.runs.first.counts().passed).sum() {
        0 => "dependencies, with which no test was seen to pass".into(),
        1 => "dependencies, with which 1 test passed".into(),
        passed => format!("dependencies, with which {passed} tests passed"),
    }
}

impl FileFinding {
    fn note(&mut self, text: &str) {
        let parts = self.row.note.take().into_iter().chain([redact(text)]);
        self.row.note = Some(Vec::from_iter(parts).join("; "));
    }

    fn by_reads(&mut self, reach: &Reach) {
        self.row.evidence = Some(if reach.read.contains(&self.row.path) {
            FileEvidence::Read
        } else if reach.built_from.contains(&self.row.path) {
            self.note("`setup` reads it, and the tests may use what that builds");
            FileEvidence::Unknown
        } else if reach.is_read_whole {
            self.is_open = true;
            self.note(if self.row.role == Role::Code {
                "no test loads it"
            } else {
                "no test reads it"
            });
            FileEvidence::None
        } else {
            self.note("caf could not see whether a test opens it");
            FileEvidence::Unknown
        });
    }

    fn by_probes(&mut self, code: &FileCode, reach: &Reach) {
        let is_hit = |point: &Point| reach.hits.has(point.probe);
        let is_loaded = code.points.iter().any(is_hit);
        let has_changes = changed_points(code).next().is_some();
        let has_load = code
            .points
            .iter()
            .any(|point| point.kind == PointKind::Load);
        for point in code
            .points
            .iter()
            .filter(|point| point.kind == PointKind::Statement && is_hit(point))
        {
            let named = reach
                .hits
                .of(point.probe)
                .filter(|one| !one.file.is_empty());
            let tests = named.map(|one| {
                format!("{}::{}", one.file, one.name)
                    .trim_end_matches(':')
                    .to_owned()
            });
            self.reached.push((point.lines, tests.collect()));
        }
        if reach.is_whole {
            self.find_gaps(code, reach);
        }
        let (evidence, note) = match () {
            () if changed_points(code).any(is_hit) => (Some(FileEvidence::Run), None),
            () if !has_changes && code.has_changed_declarations => (
                Some(FileEvidence::Unknown),
                Some("only declarations differ, which take no probe"),
            ),
            () if !has_changes && (is_loaded || !has_load || !code.has_statements) => {
                (None, Some("no statement is new or different"))
            }
            () if !reach.is_whole => (
                Some(FileEvidence::Unknown),
                Some("caf could not see whether a test runs it"),
            ),
            () if has_load && !is_loaded && reach.read.contains(&code.path) => {
                self.is_open = false;
                self.unrun_functions.clear();
                self.row.never_run.clear();
                (Some(FileEvidence::Read), Some("a test reads it as text"))
            }
            () if has_load && !is_loaded => {
                self.is_open = true;
                self.unrun_functions.clear();
                self.row.evidence = Some(FileEvidence::None);
                return self.note("no test loads it");
            }
            () if self.is_open => (Some(FileEvidence::None), None),
            () => (Some(FileEvidence::Read), None),
        };
        self.row.evidence = evidence;
        note.into_iter().for_each(|note| self.note(note));
        if self.is_open {
            let names = Vec::from_iter(self.unrun_functions.iter().map(|name| format!("`{name}`")));
            let functions = if names.is_empty() {
                "a changed function".into()
            } else {
                list(&names)
            };
            self.note(&format!("no test runs {functions}"));
        }
    }

    fn find_gaps(&mut self, code: &FileCode, reach: &Reach) {
        let mut stretches = Vec::new();
        for point in code
            .points
            .iter()
            .filter(|point| !reach.hits.has(point.probe))
        {
            match &point.kind {
                PointKind::Statement => stretches.push(point.lines),
                PointKind::Entry(name) => {
                    self.is_open = true;
                    self.unrun_functions
                        .extend(Some(name.clone()).filter(|name| !name.is_empty()));
                }
                PointKind::Load => {}
            }
        }
        stretches.sort();
        for [first, last] in stretches {
            match self.row.never_run.last_mut() {
                Some([_, end]) if first <= *end + 1 => *end = last.max(*end),
                _ => self.row.never_run.push([first, last]),
            }
        }
    }

    fn by_mutants(
        &mut self,
        Mutants {
            caught,
            survived,
            not_run,
            ..
        }: &Mutants,
    ) {
        let tried = caught + survived;
        if *survived > 0 {
            let faults = if tried == 1 { "fault" } else { "faults" };
            self.note(&format!(
                "{survived} of {tried} {faults} {} missed",
                if *survived == 1 { "was" } else { "were" }
            ));
        }
        if *caught > 0 && !self.is_open && self.row.evidence.is_some() {
            let is_pinned = survived + not_run == 0
                && self.row.never_run.is_empty()
                && self.row.evidence != Some(FileEvidence::Unknown);
            self.row.evidence = Some(if is_pinned {
                FileEvidence::Pinned
            } else {
                FileEvidence::Run
            });
        }
    }

    /// Whether a changed statement on this line ran. `None` if it has none, or caf cannot tell.
    pub fn has_run(&self, line: usize) -> Option<bool> {
        let is_within = |[first, last]: &[usize; 2]| (*first..=*last).contains(&line);
        let has_run = self.reached.iter().any(|(lines, _)| is_within(lines));
        (has_run || self.row.never_run.iter().any(is_within)).then_some(has_run)
    }

    /// Whether a mutant on this line would be lost on the tests.
    pub fn is_never_run(&self, line: usize) -> bool {
        self.row.evidence == Some(FileEvidence::None) || self.has_run(line) == Some(false)
    }
}
