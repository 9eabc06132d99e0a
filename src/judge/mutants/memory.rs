//! The results of earlier calls, for mutants whose function and tests are as they were.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::attempt::Attempt;
use super::of_file::Mutant;
use super::reaching::Tests;
use crate::judge::change::ChangedFile;
use crate::judge::languages::syntax::{Kind, Source, Statements};
use crate::judge::languages::{TestId, TestResult, dialect, function_name};
use crate::judge::reach::PointKind;
use crate::judge::scenario::ChangeLab;
use crate::judge::verdict::Judging;
use crate::sys::files;
use crate::sys::git::digest;
use crate::sys::sandbox::Author;
use crate::sys::text::has_words;

const MOST_KEPT: usize = 5000;

/// All are digests, so it holds no text of the project.
#[derive(Clone, Serialize, Deserialize)]
struct Entry {
    mutant: String,
    /// The test that caught it, or else all that it met.
    tests: String,
    is_caught: bool,
}

pub struct Memory {
    /// `None` for a stranger's change, which leaves nothing behind.
    file: Option<PathBuf>,
    /// The newest come last.
    entries: Vec<Entry>,
    /// Of all that any mutant's result may depend on.
    setting: String,
    /// Of the changed code, and of the changed tests.
    all_code: String,
    all_tests: String,
    /// For each of the tests that have passed.
    prints: Vec<String>,
    ids: Vec<TestId>,
    functions: Vec<ChangedFunction>,
}

struct ChangedFunction {
    name: String,
    text: String,
}

/// What one mutant's result depends on.
pub struct Key {
    mutant: String,
    tests: String,
}

impl Memory {
    pub fn open(change: &ChangeLab, judging: &Judging, tests: &Tests) -> Self {
        let file = (change.author != Author::Stranger)
            .then(|| change.repo.store.git.commondir().join("caf/mutants.json"));
        let stored = file
            .iter()
            .flat_map(std::fs::read)
            .next()
            .unwrap_or_default();
        let contents = judging.contents;
        let texts = |is_wanted: &dyn Fn(&ChangedFile) -> bool| {
            let files = contents.files.iter().filter(|file| is_wanted(file));
            digest(String::from_iter(
                files.map(|file| format!("{} {}", file.path, digest(&file.after))),
            ))
        };
        let has_tests = |file: &ChangedFile| contents.tests_of(&file.path).is_some();
        let others = texts(&|file| contents.code_of(&file.path).is_none() && !has_tests(file));
        let outside = Vec::from_iter(
            contents
                .code
                .iter()
                .map(|code| code.print_outside_functions),
        );
        let config = change.config;
        let proofs = Vec::from_iter(
            judging
                .record
                .proofs()
                .map(|proof| (&proof.label, &proof.expect)),
        );
        let commands = (
            &config.checks,
            &config.setup,
            &config.install,
            &config.env,
            &config.sandbox,
            &config.services,
            config.agents.validator.mutant_budget,
            proofs,
        );
        let mut sources = HashMap::new();
        // A file that cannot be read as text may have changed all the same.
        let is_known =
            contents.files.iter().all(|file| file.unread.is_none()) && contents.submodule.is_none();
        Self {
            file: file.filter(|_| is_known),
            entries: serde_json::from_slice(&stored)
                .ok()
                .filter(|_| is_known)
                .unwrap_or_default(),
            setting: digest(format!(
                "{} {:?} {commands:?} {others} {outside:?}",
                env!("CARGO_PKG_VERSION"),
                change.ends.base
            )),
            all_code: texts(&ChangedFile::is_code),
            all_tests: texts(&has_tests),
            prints: tests
                .all
                .iter()
                .map(|test| print(judging, test.result, &mut sources))
                .collect(),
            functions: changed_functions(judging),
            ids: tests
                .all
                .iter()
                .map(|test| test.result.id.clone())
                .collect(),
        }
    }

    /// `statements` are those of its file, and `reaching` its tests if they are known.
    pub fn key(&self, mutant: &Mutant, statements: &Statements, reaching: Option<&[usize]>) -> Key {
        let function = statements
            .functions
            .iter()
            .find(|function| function.span.contains(&mutant.fault.span.start));
        let code = function.map_or(self.all_code.clone(), |function| {
            self.with_callees(&mutant.file.after[function.span.clone()])
        });
        let tests = reaching.map_or(self.all_tests.clone(), |tests| {
            let mut prints = Vec::from_iter(tests.iter().map(|at| &*self.prints[*at]));
            prints.sort_unstable();
            digest(prints.concat())
        });
        Key {
            mutant: digest(format!("{} {} {code}", self.setting, mutant.id)),
            tests,
        }
    }

    /// A digest of this code, the changed functions that it names or that make objects, and those that they name.
    fn with_callees(&self, code: &str) -> String {
        let mut others = Vec::from_iter(&self.functions);
        let mut texts = vec![code];
        let mut next = 0;
        while let Some(text) = texts.get(next).copied() {
            let called = others.extract_if(.., |function| {
                regex!("^(__(post_)?init__|constructor|initialize|[nN]ew.*)$")
                    .is_match(&function.name)
                    || has_words(text, &function.name)
            });
            texts.extend(called.map(|function| &*function.text));
            next += 1;
        }
        digest(texts.concat())
    }

    pub fn recall(&self, key: &Key) -> Option<Attempt> {
        let entry = self
            .entries
            .iter()
            .rfind(|entry| entry.mutant == key.mutant)?;
        match self.prints.iter().position(|print| *print == entry.tests) {
            Some(catcher) => Some(Attempt::Caught(Some(self.ids[catcher].clone()))),
            None if entry.tests != key.tests => None,
            None if entry.is_caught => Some(Attempt::Caught(None)),
            None => Some(Attempt::Survived),
        }
    }

    pub fn note(&mut self, key: &Key, attempt: &Attempt) {
        let is_caught = match attempt {
            Attempt::Caught(_) | Attempt::RanAway => true,
            Attempt::Survived => false,
            _ => return,
        };
        let catcher = attempt
            .catcher()
            .and_then(|catcher| self.ids.iter().position(|id| id == catcher));
        let tests = catcher.map_or(&key.tests, |at| &self.prints[at]).clone();
        self.entries.retain(|entry| entry.mutant != key.mutant);
        self.entries.push(Entry {
            mutant: key.mutant.clone(),
            tests,
            is_caught,
        });
    }

    /// If that fails, the next call only takes longer.
    pub fn save(&self) {
        let newest = &self.entries[self.entries.len().saturating_sub(MOST_KEPT)..];
        if let Some((file, text)) = self.file.as_ref().zip(serde_json::to_vec(newest).ok()) {
            let _ = files::write_atomically(file, &text);
        }
    }
}

/// Those that have names.
fn changed_functions(judging: &Judging) -> Vec<ChangedFunction> {
    let mut functions = Vec::new();
    for code in &judging.contents.code {
        let Some(file) = judging.contents.file(&code.path) else {
            continue;
        };
        for point in &code.points {
            if let PointKind::Entry(name) = &point.kind
                && !name.is_empty()
            {
                functions.push(ChangedFunction {
                    name: name.clone(),
                    text: file.after[point.span.clone()].into(),
                });
            }
        }
    }
    functions
}

/// The words of a changed file's test code: all that is in no test, and each test's by its name.
struct TestWords {
    shared: String,
    by_name: HashMap<String, String>,
    all: String,
}

/// The same while the test and the helpers in its file are. A file that the change does not touch is the base's.
fn print<'r>(
    judging: &Judging<'r>,
    test: &TestResult,
    sources: &mut HashMap<&'r str, TestWords>,
) -> String {
    let mut words = format!("{:?}", test.id);
    for file in test.files().filter_map(|path| judging.contents.file(path)) {
        let source = sources
            .entry(&file.path)
            .or_insert_with(|| test_words(file));
        let own = Vec::from_iter(test.id.titles.iter().filter_map(|title| {
            source
                .by_name
                .get(title)
                .or(source.by_name.get(function_name(title)))
        }));
        words += &format!(
            "{}{:?}",
            source.shared,
            if own.is_empty() {
                vec![&source.all]
            } else {
                own
            }
        );
    }
    digest(words)
}

fn test_words(file: &ChangedFile) -> TestWords {
    let mut words = TestWords {
        shared: String::new(),
        by_name: HashMap::new(),
        all: digest(&file.after),
    };
    let Ok(Source { code, outline, .. }) = Source::read(&file.path, &file.after) else {
        return words;
    };
    let tests = Vec::from_iter(outline.items.iter().filter(|item| item.kind == Kind::Test));
    for test in &tests {
        *words.by_name.entry(test.name.clone()).or_default() +=
            &digest(&file.after[test.span.clone()]);
    }
    let whole = 0..file.after.len();
    let is_inline = dialect(&file.path).inline_tests && !file.is_test();
    let mut shared = String::new();
    for part in if is_inline {
        &outline.test_code[..]
    } else {
        std::slice::from_ref(&whole)
    } {
        let mut done = part.start;
        for span in tests
            .iter()
            .map(|test| &test.span)
            .filter(|span| part.contains(&span.start))
        {
            shared += code.of(&(done..span.start.max(done)));
            done = done.max(span.end);
        }
        shared += code.of(&(done..part.end.max(done)));
    }
    TestWords {
        shared: digest(shared),
        ..words
    }
}
