//! Which commands a spec may ask for.

use crate::config::Config;
use crate::ecosystems::default_allowlist;
use crate::shell;

/// The patterns that a spec's command must match; `None` if `restrictBash` is off.
pub fn allowed_commands(config: &Config) -> Option<Vec<String>> {
    let settings = &config.agents.validator;
    settings.restrict_bash.then(|| settings.allowed_commands.clone().unwrap_or_else(default_allowlist))
}

/// The links of `line`, if it needs no shell and each of them matches a pattern.
pub fn admit(patterns: &[String], line: &str) -> Result<Vec<Vec<String>>, String> {
    let links =
        shell::split_chain(line).map_err(|why| format!("not allowed: {why}, and proofs run without a shell"))?;
    match links.iter().find(|argv| !patterns.iter().any(|pattern| matches(pattern, argv))) {
        Some(argv) => {
            Err(format!("not allowed: `{}` matches nothing in `agents.validator.allowedCommands`", shell::join(argv)))
        }
        None => Ok(links),
    }
}

/// Word by word, so that no `*` but a last, lone one reaches across arguments.
fn matches(pattern: &str, argv: &[String]) -> bool {
    let Some(mut wanted) = shlex::split(pattern) else { return false };
    let open_ended = wanted.pop_if(|last| last == "*").is_some();
    let fits = if open_ended { argv.len() >= wanted.len() } else { argv.len() == wanted.len() };
    fits && wanted.iter().zip(argv).all(|(pattern, word)| word_matches(pattern, word))
}

fn word_matches(pattern: &str, word: &str) -> bool {
    if !pattern.contains('*') {
        return pattern == word;
    }
    let literals: Vec<_> = pattern.split('*').map(regex::escape).collect();
    regex::Regex::new(&format!("(?s)^{}$", literals.join(".*"))).is_ok_and(|pattern| pattern.is_match(word))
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
            ("pnpm --filter * test *", "pnpm --filter web exec rm test", false),
            ("npm test *", "npm test && rm x", false),
            ("*", "anything at all", true),
        ];
        for (pattern, line, allowed) in cases {
            assert_eq!(admit(&[pattern.into()], line).is_ok(), allowed, "{pattern} on {line}");
        }
    }

    #[test]
    fn the_default_list_leaves_out_programs_that_run_anything() {
        for line in ["npx x", "sh -c x", "make", "node x.js", "python3 -c x", "cargo run", "go run .", "pnpm exec x"] {
            assert!(admit(&default_allowlist(), line).is_err(), "{line}");
        }
    }
}
