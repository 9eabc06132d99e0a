//! New production code that asks whether it runs under a test.

use super::finding::Finding;
use super::weakened::surplus;
use crate::judge::change::{ChangedFile, is_tooling};
use crate::judge::languages::syntax::Source;
use crate::sys::text::shorten;

pub fn findings(files: &[ChangedFile]) -> Vec<Finding> {
    let files = || files.iter().filter(|file| file.is_production_source() && !is_tooling(&file.path));
    let old: Vec<_> = files().flat_map(|file| questions(&file.old_path, &file.before)).collect();
    let new: Vec<_> = files().flat_map(|file| questions(&file.path, &file.after)).collect();
    let added = surplus(&new, &old, |(.., question)| question);
    added
        .into_iter()
        .map(|(path, line, question)| Finding::new(path, *line, format!("`{}`", shorten(question, 80))))
        .collect()
}

/// Each with its file and line.
fn questions<'a>(path: &'a str, text: &str) -> Vec<(&'a str, usize, String)> {
    let asks = regex!(
        r#"(?x-u) \b(PYTEST_(CURRENT_TEST|VERSION|XDIST_WORKER)|JEST_WORKER_ID|VITEST(_WORKER_ID|_POOL_ID)?|NODE_TEST_CONTEXT|NEXTEST|__vitest_\w+)\b
        | ["']_?(pytest|unittest)["']\ +(not\ )?in\ [\w.]*(modules|argv|stack|filename) | modules(\.get\(|\[)["'](pytest|unittest)["']
        | ["']test["']\ +(not\ )?in\ sys\.argv | _called_from_test
        | (NODE_ENV|RACK_ENV|RAILS_ENV|APP_ENV|env\.MODE)["'\])]*\ *[!=]==?\ *["'`]test(ing)?["'`]
        | typeof\ (\w+\.)?(jest|vi|describe|it|expect)\ *[!=]= | (argv|execArgv)\b[[:print:]]{0,40}["'](--test|jest|mocha|vitest)["']
        | cfg!\((not\()?test\)+ | \#\[cfg\(not\(test\)\)\]
        | \btesting\.Testing\(\) | Lookup\("test\.\w+"\) | os\.Args\[0\],\ *"\.test"
        | \benv\.test\? | defined\?\(? *(::)?(RSpec|Minitest)\b
        | (forName|startsWith|contains)\("org\.(junit|testng) | getProperty\("(surefire|org\.gradle\.test)"#
    );
    if !asks.is_match(text) {
        return Vec::new();
    }
    let Ok(Source { code, comments, docstrings, outline, .. }) = Source::read(path, text) else { return Vec::new() };
    let is_aside = |at: usize| {
        comments.iter().chain(&docstrings).any(|span| span.contains(&at))
            || (path.ends_with(".rs") && outline.is_test_code(at))
    };
    let found = asks.find_iter(text).take(MOST_IN_A_FILE).filter(|found| !is_aside(found.start()));
    found.map(|found| (path, code.line(found.start()), found.as_str().replace('\'', "\""))).collect()
}

const MOST_IN_A_FILE: usize = 200;
