//! The tests that a proof or an evidence line names.

use super::text::{is_separator, literal, mask_code};
use crate::judge::TestRef;

/// Reads the text after `automated test`. In prose, a path counts only if it is named like a test.
pub fn named_in(text: &str) -> Vec<TestRef> {
    let masked = mask_code(text);
    // The names of JavaScript tests are sentences, so they run to the next punctuation.
    let words = regex!(r"`+x+`+|[^\s`,;|—–(]+\.[cm]?[jt]sx?::[^\n,;|(—`]+|[^\s`,;|—–]+");
    let (mut tests, mut listing) = (Vec::new(), true);
    let end = text
        .trim_end_matches(|c| is_separator(c) || ".)".contains(c))
        .len();
    for found in words.find_iter(&masked) {
        let word = &text[found.range()];
        if "and dan in di at file files : ( + & -"
            .split(' ')
            .any(|filler| filler.eq_ignore_ascii_case(word))
        {
            continue;
        }
        let written = match literal(word).filter(|_| word.starts_with('`')) {
            Some((code, _)) => code.trim(),
            None => word
                .trim_matches(|c| is_separator(c) || "()\"'“”‘’".contains(c))
                .trim_end_matches(['.', ')', '"', '”']),
        };
        let last = found.end() >= end;
        let test = parse(written).filter(|test| {
            let is_file = test.path.rsplit_once('.').is_some_and(|(stem, extension)| {
                stem.ends_with(|c| c != '/')
                    && extension.starts_with(char::is_alphabetic)
                    && extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
            });
            let in_folder = test.path.contains('/');
            let like_test = regex!(r"(?:^|[/._-])(?i:tests?|specs?)[/._-]|[a-z](?:Tests?|Spec)\.")
                .is_match(&test.path);
            (listing && is_file && (in_folder || last || test.name.is_some()))
                || ((is_file || in_folder) && like_test)
        });
        listing = test.is_some();
        tests.extend(test);
    }
    tests
}

fn parse(written: &str) -> Option<TestRef> {
    let (path, name) = written.split_once("::").unwrap_or((written, ""));
    let path = regex!(r"(?:\s+>\s.*|:[0-9]+(?:-[0-9]+)?)$").replace(path.trim(), "");
    let is_command = path
        .split_once(' ')
        .is_some_and(|(first, _)| !first.contains('/'));
    if is_command || path.contains(['<', '>', '*']) {
        return None;
    }
    let name = name.trim().trim_matches(['"', '\'']);
    Some(TestRef {
        path: path.into_owned(),
        name: (!name.is_empty()).then(|| name.to_owned()),
    })
}
