//! Reads a command line as argument lists, the way a shell would, without running one.

use std::iter::Peekable;
use std::str::Chars;

/// The links of an `&&` chain. The error names the syntax that only a shell could carry out.
pub fn split_chain(line: &str) -> Result<Vec<Vec<String>>, String> {
    let mut links = vec![String::new()];
    let mut chars = line.trim().chars().peekable();
    let (mut quote, mut in_braces) = (None, false);
    while let Some(char) = chars.next() {
        let link = links.last_mut().expect("there is always a link");
        let starts_word = link.chars().last().is_none_or(char::is_whitespace);
        match (quote, char) {
            (Some(open), _) if char == open => quote = None,
            (Some('\''), _) => {}
            (_, '\\') => {
                link.push(char);
                link.extend(chars.next());
                continue;
            }
            (_, '`') => return Err(needs_shell(char)),
            (_, '$') if expands(&mut chars, quote) => return Err(needs_shell(char)),
            (Some(_), _) => {}
            (None, '\'' | '"') => quote = Some(char),
            (None, '&') if chars.next_if_eq(&'&').is_some() => {
                links.push(String::new());
                in_braces = false;
                continue;
            }
            (None, '\n') => return Err("a line break is shell syntax".into()),
            (None, '|' | '&' | ';' | '<' | '>' | '(' | ')' | '*' | '?' | '[') => {
                return Err(needs_shell(char));
            }
            (None, '~' | '#' | '!') if starts_word => return Err(needs_shell(char)),
            (None, ',') if in_braces => return Err(needs_shell('{')),
            (None, _) => {
                in_braces = char == '{' || (in_braces && char != '}' && !char.is_whitespace())
            }
        }
        link.push(char);
    }
    links.iter().map(|link| arguments(link)).collect()
}

fn arguments(link: &str) -> Result<Vec<String>, String> {
    let argv = shlex::split(link)
        .filter(|_| !link.contains('\0'))
        .ok_or("a quote or escape is left open")?;
    match argv.first() {
        None => Err("a command is missing".into()),
        Some(first) if is_assignment(first) => Err(format!("setting `{first}` is shell syntax")),
        Some(_) => Ok(argv),
    }
}

fn needs_shell(char: char) -> String {
    if char == '`' {
        "a backtick is shell syntax".into()
    } else {
        format!("`{char}` is shell syntax")
    }
}

/// A `$` that ends a word, as in `-run ^TestAdd$`, is plain text to a shell too.
fn expands(rest: &mut Peekable<Chars>, quote: Option<char>) -> bool {
    rest.peek().is_some_and(|&next| {
        next.is_alphanumeric()
            || "_{(@*#?$!-".contains(next)
            || (quote.is_none() && "'\"".contains(next))
    })
}

pub fn is_assignment(word: &str) -> bool {
    word.contains('=') && regex!(r"^[A-Za-z_][A-Za-z0-9_]*=").is_match(word)
}

/// The simple commands of any shell line, roughly: enough to tell which programs it starts.
pub fn simple_commands(line: &str) -> Vec<Vec<String>> {
    let commands = regex!(r#"(?:'[^']*'|"[^"]*"|[^;&|()\n'"])+"#).find_iter(line);
    commands
        .filter_map(|command| shlex::split(command.as_str()))
        .filter(|argv| !argv.is_empty())
        .collect()
}

/// An argument list as a person would type it.
pub fn join(argv: &[String]) -> String {
    argv.iter()
        .map(|word| quoted(word))
        .collect::<Vec<_>>()
        .join(" ")
}

/// Any text as one argument.
pub fn quoted(word: &str) -> String {
    let is_plain = word
        .chars()
        .all(|c| c.is_alphanumeric() || "_@%+=:,./{}-".contains(c));
    let may_expand = word.contains('{') && word.contains(',');
    if !word.is_empty() && is_plain && !may_expand {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// The program that a shell says it could not find.
pub fn missing_program(output: &str) -> Option<&str> {
    let complaint = regex!(
        r"(?m)^(?:\S*/)?(?:ba|da)?sh: (?:(?:line )?\d+: )?([\w.-]+): (?:command )?not found$"
    );
    Some(complaint.captures(output)?.extract::<1>().1[0])
}

pub fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_syntax_is_text() {
        let cases: &[(&str, &[&[&str]])] = &[
            (
                "npm  run build&&npm test",
                &[&["npm", "run", "build"], &["npm", "test"]],
            ),
            (
                r#"pytest -k "a && (b | c)""#,
                &[&["pytest", "-k", "a && (b | c)"]],
            ),
            (r"x '$HOME `id`' a\;b", &[&["x", "$HOME `id`", "a;b"]]),
            (
                r#"go test -run ^TestA$ "^B$" a#b HEAD~1"#,
                &[&["go", "test", "-run", "^TestA$", "^B$", "a#b", "HEAD~1"]],
            ),
            ("run {file} --x=1", &[&["run", "{file}", "--x=1"]]),
            (
                r"x {a},b { c,d {e','f} {g\,h} {&&y,z",
                &[&["x", "{a},b", "{", "c,d", "{e,f}", "{g,h}", "{"], &["y,z"]],
            ),
        ];
        for (line, links) in cases {
            assert_eq!(split_chain(line).unwrap(), *links, "{line}");
        }
    }

    #[test]
    fn other_syntax_is_refused() {
        let lines = [
            "a | b", "a || b", "a; b", "a & b", "a > f", "a < f", "a 2>&1", "a $(b)", "a `b`",
            "a $B", "a \"$B\"", "a *.js", "a ~/f", "a # b", "(a)", "a\nb", "A=1 b", "a &&", "&& a",
            "a 'b", "a {b,c}", "! a", "", "a \0",
        ];
        for line in lines.into_iter().chain(["a {'b c',d}", "a {'}',b}"]) {
            assert!(split_chain(line).is_err(), "{line}");
        }
    }

    /// In quadratic time, each would take minutes.
    #[test]
    fn a_long_run_of_any_plain_mark_is_one_word() {
        for mark in ["{", "}", ",", "=", "{a"] {
            let word = mark.repeat(200_000);
            assert!(
                split_chain(&format!("x {word}")) == Ok(vec![owned(&["x", &word])]),
                "{mark}"
            );
        }
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..Default::default()
        })]
        #[test]
        fn joined_arguments_split_back(arguments in proptest::collection::vec("[ -~\n]{0,8}|[a{},=]{0,5}", 0..5)) {
            let argv = [vec!["program".to_owned()], arguments].concat();
            proptest::prop_assert_eq!(split_chain(&join(&argv)), Ok(vec![argv]));
        }
    }
}
