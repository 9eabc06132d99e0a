//! The names that a change takes out of the code, so that a test of them has nothing left to test.

use std::collections::{HashMap, HashSet};

use super::test_code::TestCode;
use crate::judge::change::ChangedFile;
use crate::judge::languages::syntax::{Source, Span};
use crate::sys::files::paths::file_name;

/// Its deleted modules, and what its files defined and no longer mention. One that is only renamed is none.
pub fn removed_names<'f>(
    files: &'f [ChangedFile],
    renames: &HashMap<&str, &str>,
) -> HashSet<&'f str> {
    let code = || files.iter().filter(|file| file.is_code());
    let mut names = HashSet::new();
    for file in code() {
        let bindings = Source::read(&file.old_path, &file.before).map(|source| source.bindings);
        let definitions = bindings.iter().flatten().filter(|one| !one.is_import);
        names.extend(definitions.map(|one| &file.before[one.name.clone()]));
        names.extend(
            file_name(&file.old_path)
                .split('.')
                .next()
                .filter(|_| file.is_deleted),
        );
    }
    for file in code() {
        for word in regex!(r"\w+").find_iter(&file.after) {
            names.remove(word.as_str());
        }
    }
    names.retain(|name| !renames.contains_key(name));
    names
}

/// Whether the test at `span` names one of them, itself or through the helpers of its file.
pub fn uses_any(code: &TestCode, span: &Span, names: &HashSet<&str>) -> bool {
    let has_one = |span: &Span| {
        let mut words = regex!(r"\w+").find_iter(code.source.code.of(span));
        words.any(|word| names.contains(word.as_str()))
    };
    let helpers = code.names_leading_to(|binding| !binding.is_import && has_one(&binding.span));
    has_one(span) || code.words(span).iter().any(|word| helpers.contains(word))
}
