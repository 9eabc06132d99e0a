//! The identifiers that a change renames, so that an assertion which only follows suit counts as unchanged.

use std::collections::{HashMap, HashSet};

use crate::judge::change::ChangedFile;
use crate::sys::tools::is_source;

/// From the old name to the new. A name is renamed where the line that defines it differs in just that word, and its
/// file has lost the old one and had lacked the new one. In a test, only a variable can be. A module is renamed where its
/// file's path differs in one word.
pub fn renames(files: &[ChangedFile]) -> HashMap<&str, &str> {
    let mut found = HashMap::new();
    for file in files.iter().filter(|file| is_source(&file.path)) {
        let [before, after] =
            [&file.before, &file.after].map(|text| HashSet::<_>::from_iter(words(text)));
        let is_test = file.is_test();
        found.extend(renamed_module(file).filter(|_| !is_test));
        let (lost, gained) = (
            lines_with_one_odd_word(&file.before, &after, is_test),
            lines_with_one_odd_word(&file.after, &before, is_test),
        );
        found.extend(
            lost.iter()
                .filter_map(|(around, old)| Some((*old, *gained.get(around)?))),
        );
    }
    found
}

fn renamed_module(file: &ChangedFile) -> Option<(&str, &str)> {
    let [old, new] = [&file.old_path, &file.path].map(|path| Vec::from_iter(words(path)));
    let mut differing = old.iter().zip(&new).filter(|(old, new)| old != new);
    match (differing.next(), differing.next()) {
        (Some((old_word, new_word)), None) if old.len() == new.len() => Some((old_word, new_word)),
        _ => None,
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    regex!(r"(?-u:\b[A-Za-z_]\w*)")
        .find_iter(text)
        .map(|word| word.as_str())
}

/// The lines that define one word that is not among `known`, by the text before and after it.
fn lines_with_one_odd_word<'a>(
    text: &'a str,
    known: &HashSet<&str>,
    only_variables: bool,
) -> HashMap<(&'a str, &'a str), &'a str> {
    let defines = |before: &str, after: &str| {
        let is_variable = regex!(r"^(|(let|const|var|val)( mut)? )$").is_match(before)
            && regex!(r"^\s*:?=[^=]").is_match(after);
        let is_method = regex!(r"^((public|private|protected|static|async) )*$").is_match(before)
            && regex!(r"^\([^()]*\)(: [^{]+)? \{").is_match(after);
        let is_parameter = regex!(r"\bdef \w+\((.*, )?$").is_match(before)
            && after.starts_with([',', ')', ':', '=']);
        is_variable
            || (!only_variables && (is_method || is_parameter))
            || (!only_variables
                && regex!(r"\b(def|fn|func( \(.*\))?|function|class|struct|enum|type|const|let|interface) $")
                    .is_match(before))
    };
    let odd = |line: &'a str| {
        let word = words(line).find(|word| !known.contains(word))?;
        let (before, after) = line.trim().split_once(word)?;
        defines(before, after).then_some(((before, after), word))
    };
    text.lines().filter_map(odd).collect()
}
