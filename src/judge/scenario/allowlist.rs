//! Which commands a spec may ask for.

use std::path::Path;

use crate::judge::languages::{LANGUAGES, allowlist_for, default_allowlist};
use crate::sys::config::Config;
use crate::sys::shell;

/// The patterns that a spec's command must match; `None` if `restrictBash` is off.
pub fn allowed_commands(config: &Config) -> Option<Vec<String>> {
    let settings = &config.agents.validator;
    settings.restrict_bash.then(|| {
        settings
            .allowed_commands
            .clone()
            .unwrap_or_else(default_allowlist)
    })
}

/// The same for a planner, without the default patterns that a repository with these files has no use for.
pub fn commands_to_offer(config: &Config, files: &[String]) -> Option<Vec<String>> {
    let settings = &config.agents.validator;
    settings.restrict_bash.then(|| {
        settings
            .allowed_commands
            .clone()
            .unwrap_or_else(|| allowlist_for(files))
    })
}

/// The links of `line`, if it needs no shell and each of them matches a pattern. `root` has the project's scripts.
pub fn admit(patterns: &[String], line: &str, root: &Path) -> Result<Vec<Vec<String>>, String> {
    let links = shell::split_chain(line)
        .map_err(|why| format!("not allowed: {why}, and proofs run without a shell"))?;
    let mut dir = root.to_owned();
    let admitted = |argv: Vec<String>| {
        dir.extend(argv.get(1).filter(|_| argv[0] == "cd"));
        let long_form = || {
            LANGUAGES
                .iter()
                .find_map(|language| language.spelled_out(&argv, &dir))
        };
        let other = patterns
            .iter()
            .find(|pattern| pattern.split(' ').skip(1).any(|word| word == argv[0]));
        let other = other
            .map(|pattern| format!(", which has `{pattern}`"))
            .unwrap_or_default();
        let refusal = format!(
            "not allowed: `{}` matches nothing in `agents.validator.allowedCommands`{other}",
            shell::join(&argv)
        );
        if is_allowed(patterns, &argv) {
            Ok(argv)
        } else {
            long_form()
                .filter(|long| is_allowed(patterns, long))
                .ok_or(refusal)
        }
    };
    links.into_iter().map(admitted).collect()
}

/// Whether the line is allowed in any project.
pub fn allows(patterns: &[String], line: &str) -> bool {
    shell::split_chain(line).is_ok_and(|links| links.iter().all(|argv| is_allowed(patterns, argv)))
}

fn is_allowed(patterns: &[String], argv: &[String]) -> bool {
    patterns.iter().any(|pattern| matches(pattern, argv))
}

/// Word by word, so that no `*` but a last, lone one reaches across arguments.
fn matches(pattern: &str, argv: &[String]) -> bool {
    let Some(mut wanted) = shlex::split(pattern) else {
        return false;
    };
    let open_ended = wanted.pop_if(|last| last == "*").is_some();
    let fits = if open_ended {
        argv.len() >= wanted.len()
    } else {
        argv.len() == wanted.len()
    };
    fits && wanted
        .iter()
        .zip(argv)
        .all(|(pattern, word)| word_matches(pattern, word))
}

fn word_matches(pattern: &str, word: &str) -> bool {
    if !pattern.contains('*') {
        return pattern == word;
    }
    let literals: Vec<_> = pattern.split('*').map(regex::escape).collect();
    regex::Regex::new(&format!("(?s)^{}$", literals.join(".*")))
        .is_ok_and(|pattern| pattern.is_match(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_word_by_word() {
        let cases = [
            ("npm test *", "npm test", true),
            ("npm test *", "npm test -- a b", true),
            ("npm test *", "npm testing", false),
            ("npm test *", "'npm test' x", false),
            ("npm test *", "./npm test", false),
            ("make check", "make check install", false),
            ("npm run test:*", "npm run test:unit", true),
            ("npm run test:*", "npm run test:unit x", false),
            ("pnpm --filter * test *", "pnpm --filter web test", true),
            (
                "pnpm --filter * test *",
                "pnpm --filter web exec rm test",
                false,
            ),
            ("npm test *", "npm test && rm x", false),
            ("*", "anything at all", true),
        ];
        for (pattern, line, allowed) in cases {
            assert_eq!(
                allows(&[pattern.into()], line),
                allowed,
                "{pattern} on {line}"
            );
        }
    }

    #[test]
    fn the_default_list_leaves_out_programs_that_run_anything() {
        for line in [
            "npx x",
            "sh -c x",
            "make",
            "node x.js",
            "python3 -c x",
            "cargo run",
            "go run .",
            "pnpm exec x",
        ] {
            assert!(!allows(&default_allowlist(), line), "{line}");
        }
    }
}
