//! The parts of a change that can alter behaviour, and for which no mutant stands. Pure.

use std::collections::{HashMap, HashSet};

use super::lost_steps::{added_words, loses_step};
use crate::judge::audit::renames;
use crate::judge::change::ChangedFile;
use crate::judge::languages::syntax::{Faults, Source};

/// The first file of code in which a text differs, a name no longer comes from where it did, or a step is lost.
pub fn with_unmutated_change(files: &[ChangedFile]) -> Option<&ChangedFile> {
    let code = Vec::from_iter(files.iter().filter(|file| file.is_code()));
    let before = Vec::from_iter(
        code.iter()
            .map(|file| Words::of(&file.old_path, &file.before)),
    );
    let after = Vec::from_iter(code.iter().map(|file| Words::of(&file.path, &file.after)));
    let (old_texts, new_texts) = (counted_texts(&before), counted_texts(&after));
    let modules = HashSet::from_iter(code.iter().flat_map(|file| words(&file.path)));
    let added = HashSet::from_iter(code.iter().flat_map(|file| added_words(file)));
    let renames = renames(files);
    for ((file, old), new) in code.into_iter().zip(&before).zip(&after) {
        // Code that is brought together has a text less often than before.
        let gains_text = new
            .texts
            .iter()
            .any(|word| new_texts.get(word) > old_texts.get(word));
        let loses_text = old.texts.iter().any(|word| !new_texts.contains_key(word));
        if gains_text
            || loses_text
            || has_other_import(old, new, &modules)
            || loses_step(file, &added, &renames)
        {
            return Some(file);
        }
    }
    None
}

#[derive(Default)]
struct Words<'t> {
    /// The parts of its strings, other than those of logs and errors.
    texts: Vec<&'t str>,
    /// For each import.
    imports: Vec<HashSet<&'t str>>,
    /// Outside its imports.
    used: HashSet<&'t str>,
    defined: HashSet<&'t str>,
}

impl<'t> Words<'t> {
    fn of(path: &str, text: &'t str) -> Self {
        let mut found = Self::default();
        let Ok(source) = Source::read(path, text) else {
            return found;
        };
        let mut aside = source.comments;
        aside.extend(source.docstrings);
        for binding in source.bindings {
            if binding.is_import {
                found
                    .imports
                    .push(words(&text[binding.span.clone()]).collect());
                aside.push(binding.span);
            } else {
                found.defined.insert(&text[binding.name]);
            }
        }
        let mut is_aside = vec![false; text.len()];
        for span in aside {
            is_aside[span].fill(true);
        }
        let used = regex!(r"\w+")
            .find_iter(text)
            .filter(|word| !is_aside[word.start()]);
        found.used = used.map(|word| word.as_str()).collect();
        let faults = Faults::of(path, text);
        for span in source.strings {
            if !is_aside[span.start] && !faults.is_ignored(span.start) {
                found.texts.extend(parts_of_string(&text[span]));
            }
        }
        found
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    regex!(r"\w+").find_iter(text).map(|word| word.as_str())
}

/// What lies between its quotes and the gaps that are filled in, so that any way to format it gives the same.
fn parts_of_string(literal: &str) -> impl Iterator<Item = &str> {
    let between = regex!(r#"^\w*["'`]+|["'`]+$|[$#]?\{(\}|[A-Za-z_][^{}:]*\}?)|%[a-z]"#);
    between
        .split(literal)
        .map(str::trim)
        .filter(|part| !part.is_empty())
}

fn counted_texts<'t>(files: &[Words<'t>]) -> HashMap<&'t str, usize> {
    let mut counts = HashMap::new();
    for word in files.iter().flat_map(|file| &file.texts) {
        *counts.entry(*word).or_default() += 1;
    }
    counts
}

/// `modules` are the words in the paths of the changed code, to which a name may have moved.
fn has_other_import(old: &Words, new: &Words, modules: &HashSet<&str>) -> bool {
    let imported = HashSet::<&str>::from_iter(new.imports.iter().flatten().copied());
    old.imports.iter().any(|was| {
        let lost = Vec::from_iter(was.difference(&imported));
        let is_still_needed = lost
            .iter()
            .any(|word| new.used.contains(*word) && !new.defined.contains(*word));
        let was_for_its_effect = was.is_disjoint(&old.used);
        let has_other_source = new
            .imports
            .iter()
            .filter(|now| !old.imports.contains(now))
            .any(|now| {
                let mut gained = now.difference(was);
                was.intersection(now).any(|word| new.used.contains(word))
                    && gained.any(|word| !new.used.contains(word) && !modules.contains(word))
            });
        !lost.is_empty() && (is_still_needed || was_for_its_effect || has_other_source)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_text_or_another_import_has_no_mutant_and_a_tidying_has_none_of_those() {
        let before = "import signals\nfrom json import loads\nfrom util import twice\n\ndef get(url):\n    \
            log.info('asks')\n    return twice(loads(send('GET', 'at %s' % url, ['a', 'b', 'b'])))\n";
        for (old, new, expected) in [
            ("'GET'", "'POST'", true),
            ("'GET'", "'a'", true),
            ("'a', ", "", true),
            ("at %s", "%s at {1,9}", true),
            ("'GET'", "'G ET'", true),
            ("at %s", "at/%s", true),
            ("import signals\n", "", true),
            ("from json import loads\n", "", true),
            (
                "from json import loads",
                "from yaml import load as loads",
                true,
            ),
            ("'at %s' % url", "f\"at {url}\"", false),
            ("'b', 'b'", "'b'", false),
            ("'asks'", "'is asking'", false),
            ("from util", "from helpers", false),
            ("import loads", "import dumps, loads", false),
        ] {
            let files = [
                ChangedFile::new("a.py", "a.py", before, &before.replace(old, new)),
                ChangedFile::new(
                    "helpers.py",
                    "helpers.py",
                    "",
                    "def twice(x):\n    return 2 * x\n",
                ),
            ];
            assert_eq!(
                with_unmutated_change(&files).is_some(),
                expected,
                "{old} to {new}"
            );
        }
    }
}
