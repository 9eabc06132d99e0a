//! The helpers, data files and snapshots that a change edits, and the words by which a test would name each.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use super::file_tests::is_fixture;
use super::test_code::{BothEnds, Search, TestCode};
use crate::judge::change::{ChangedFile, is_in_test_folder, is_named_like_test};
use crate::judge::languages::dialect;
use crate::sys::files::paths::file_name;

/// With more, each word's users are no longer looked for in the files that the change does not touch.
const MOST_SOUGHT: usize = 200;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fixture {
    /// How the path of a test file starts that may use it.
    scope: String,
    /// The folder of a helper that must be imported. A test outside it that does not name it has another of that name.
    imported_from: Option<String>,
    sign: Sign,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    /// A helper that tests call.
    Name(String),
    /// A file or folder that they name in a string, or import.
    File(String),
    /// The key of a snapshot, which holds the name of its test.
    Snapshot(String),
}

impl Fixture {
    pub fn reaches(&self, code: &TestCode) -> bool {
        let is_imported = |folder: &String| {
            let name = file_name(folder.trim_end_matches('/'));
            let mut imports = code
                .definitions
                .iter()
                .filter(|one| one.is_import || code.words(&one.span).contains(&"require"));
            code.path.starts_with(folder)
                || imports.any(|one| {
                    code.words(&one.span)
                        .iter()
                        .any(|word| has_part(word, name))
                })
        };
        code.path.starts_with(&self.scope) && self.imported_from.as_ref().is_none_or(is_imported)
    }

    pub fn is_named_in(&self, words: &[&str]) -> bool {
        match &self.sign {
            Sign::Name(name) => words.contains(&name.as_str()),
            Sign::File(name) => words
                .iter()
                .any(|word| word.contains('"') && has_part(word, name)),
            Sign::Snapshot(_) => false,
        }
    }

    pub fn is_imported_by(&self, words: &[&str]) -> bool {
        matches!(&self.sign, Sign::File(name) if words.iter().any(|word| has_part(word, name)))
    }

    pub fn is_snapshot_of(&self, test: &str) -> bool {
        let Sign::Snapshot(key) = &self.sign else {
            return false;
        };
        // insta leaves out the `test_` of a function's name.
        [test, test.trim_start_matches("test_")].iter().any(|name| {
            key.strip_suffix(name).is_some_and(|groups| {
                groups.is_empty() || groups.ends_with([' ', '.']) || groups.ends_with("__")
            })
        })
    }

    fn word(&self) -> &str {
        match &self.sign {
            Sign::Name(word) | Sign::File(word) => word,
            Sign::Snapshot(key) => key
                .rsplit([' ', '.'])
                .next()
                .and_then(|last| last.rsplit("__").next())
                .unwrap_or(key),
        }
    }

    fn is_used_by(&self, code: &TestCode) -> bool {
        let words = || code.words(&(0..usize::MAX));
        self.reaches(code)
            && code.text.contains(self.word())
            && (self.is_named_in(&words()) || self.is_imported_by(&words()))
    }
}

/// As a whole part of a path, perhaps with an extension.
fn has_part(word: &str, name: &str) -> bool {
    word.split(['"', '/', '\\']).any(|part| {
        part.strip_prefix(name)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    })
}

/// The changed fixtures, and the unchanged test files that may use them.
pub fn with_users(parsed: &[BothEnds], search: Search) -> (Vec<Fixture>, Vec<TestCode>) {
    let is_material = |ends: &&BothEnds| ends.file.is_test();
    let is_test = |ends: &&BothEnds| {
        let has_tests = [ends.before(), ends.after()]
            .into_iter()
            .flatten()
            .any(|code| code.tests().next().is_some());
        has_tests || is_named_like_test(&ends.file.path)
    };
    let (mut fixtures, mut choices) = (BTreeSet::new(), BTreeSet::new());
    for ends in parsed
        .iter()
        .filter(is_material)
        .filter(|ends| !is_test(ends))
    {
        match snapshots(ends.file).or_else(|| helpers(ends)) {
            Some(found) => fixtures.extend(found),
            None => drop(choices.insert(ways_to_name(&ends.file.path))),
        }
    }
    let words = fixtures
        .iter()
        .chain(choices.iter().flatten())
        .map(|fixture| fixture.word().to_owned());
    let sought: BTreeSet<_> = words
        .filter(|word| !word.is_empty())
        .take(MOST_SOUGHT)
        .collect();
    let users = TestCode::unchanged_with(&sought, parsed, search);
    let mut is_used = BTreeMap::new();
    let mut chosen = Vec::new();
    for ways in choices.iter().take(MOST_SOUGHT) {
        let all = || {
            users
                .iter()
                .chain(parsed.iter().filter_map(BothEnds::after))
        };
        chosen.extend(ways.iter().find(|way| {
            *is_used
                .entry(*way)
                .or_insert_with(|| all().any(|code| way.is_used_by(code)))
        }));
    }
    fixtures.extend(chosen.into_iter().cloned());
    (Vec::from_iter(fixtures), users)
}

/// The folder that holds the outermost folder of tests above `path`.
fn scope(path: &str) -> String {
    let folders = Path::new(path)
        .ancestors()
        .skip(1)
        .filter_map(Path::to_str)
        .map(|folder| format!("{folder}/"));
    let plain = folders
        .filter(|folder| folder != "/")
        .find(|folder| !is_in_test_folder(&format!("{folder}file")));
    plain.unwrap_or_default()
}

/// The folder of a file of helpers that tests must import.
fn imported_from(path: &str) -> Option<String> {
    let is_imported = dialect(path).imports_helpers && !is_fixture(path);
    path.strip_suffix(file_name(path))
        .filter(|_| is_imported)
        .map(Into::into)
}

/// By its own name, else by that of a folder above it, which a test may read whole.
fn ways_to_name(path: &str) -> Vec<Fixture> {
    let scope = scope(path);
    let mut parts = path[scope.len()..].rsplit('/');
    let own = parts
        .next()
        .map(|name| name.split_once('.').map_or(name, |(stem, _)| stem));
    let names = own
        .into_iter()
        .chain(parts.filter(|folder| !regex!(r"(?i)^_*(tests?|specs?|e2e)_*$").is_match(folder)));
    let names = names.filter(|name| name.len() > 2 && !["index", "mod", "__init__"].contains(name));
    names
        .map(|name| Fixture {
            scope: scope.clone(),
            imported_from: imported_from(path),
            sign: Sign::File(name.into()),
        })
        .collect()
}

/// The edited definitions of a file of helpers. `None` if it is data, or if more than definitions differ.
fn helpers(ends: &BothEnds) -> Option<Vec<Fixture>> {
    let (old, new) = (
        ends.before(),
        ends.after().filter(|code| !is_fixture(&code.path))?,
    );
    // Only a test that the change edits can call a helper that it adds.
    let Some(old) = old else {
        return Some(Vec::new());
    };
    let known: HashSet<_> = old
        .definitions
        .iter()
        .map(|one| old.source.code.fingerprint(&one.span))
        .collect();
    let old_names: HashSet<_> = old
        .definitions
        .iter()
        .flat_map(|one| old.names(one))
        .collect();
    let edited = new.names_leading_to(|one| {
        !one.is_import && !known.contains(&new.source.code.fingerprint(&one.span))
    });
    let edited = edited.into_iter().filter(|name| old_names.contains(name));
    let found: Vec<_> = edited
        .map(|name| Fixture {
            scope: scope(&new.path),
            imported_from: imported_from(&new.path),
            sign: Sign::Name(name.into()),
        })
        .collect();
    (!found.is_empty() || old.loose_lines() == new.loose_lines()).then_some(found)
}

/// The new and edited entries, if it is a file of jest, vitest, syrupy or insta.
fn snapshots(file: &ChangedFile) -> Option<Vec<Fixture>> {
    let name = file_name(&file.path);
    let stem = name
        .strip_suffix(".snap")
        .or_else(|| name.strip_suffix(".ambr"))?;
    let of = |scope: String| {
        move |key: &str| Fixture {
            scope: scope.clone(),
            imported_from: None,
            sign: Sign::Snapshot(key.into()),
        }
    };
    if let Some(source) = regex!(r"\A---\r?\nsource: (\S+)").captures(&file.after) {
        let key = regex!(r"(-\d+|@.*)$").replace(stem, "");
        return Some(vec![of(source[1].to_owned())(&key)]);
    }
    let (folder, _) = file.path.split_once("__snapshots__/")?;
    let entries = |text: &str| -> HashSet<(String, String)> {
        let heads = regex!(r"(?m)^(?:exports\[`(.*) \d+`\] = |# name: ([\w.]*[^\W\d]\w*).*)");
        let keys = heads
            .captures_iter(text)
            .map(|head| head.extract::<1>().1[0].to_owned());
        keys.zip(
            heads
                .split(text)
                .skip(1)
                .map(|body| body.trim().replace('\r', "")),
        )
        .collect()
    };
    let edited = &entries(&file.after) - &entries(&file.before);
    Some(
        edited
            .iter()
            .map(|(key, _)| key.as_str())
            .map(of(format!("{folder}{stem}")))
            .collect(),
    )
}
