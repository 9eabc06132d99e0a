//! Holds a command's output against an expectation.

use regex::RegexBuilder;

use super::proof::OutputCheck;
use super::transcript::Transcript;

/// Each with a phrase that says what was seen.
#[derive(Debug)]
pub enum Finding {
    Met(String),
    Contradicted(String),
    Unknown(String),
}

pub fn check(check: &OutputCheck, output: &Transcript) -> Finding {
    let (met, yes, no) = match check {
        OutputCheck::Contains(text) => (
            output.text.contains(text),
            format!("output contains \"{text}\""),
            format!("output lacks \"{text}\""),
        ),
        OutputCheck::Matches(pattern) => {
            let Ok(regex) = RegexBuilder::new(pattern).multi_line(true).build() else {
                return Finding::Unknown(format!("caf cannot read the pattern /{pattern}/"));
            };
            let text = output.text.strip_suffix('\n').unwrap_or(&output.text);
            (
                regex.is_match(text),
                format!("output matches /{pattern}/"),
                format!("output does not match /{pattern}/"),
            )
        }
        OutputCheck::Equals(text) => {
            let met = is_exactly(&output.stdout(), text) || is_exactly(&output.text, text);
            (
                met,
                format!("output is `{text}`"),
                format!("output is not `{text}`"),
            )
        }
        OutputCheck::Empty => (
            is_exactly(&output.text, ""),
            "no output".into(),
            "there was output".into(),
        ),
    };
    // What was kept settles only that a text is there, or that the output is more than was expected.
    let settled = match check {
        OutputCheck::Contains(_) => met,
        OutputCheck::Matches(_) => false,
        OutputCheck::Equals(_) | OutputCheck::Empty => !met,
    };
    match met {
        _ if output.partial && !settled => {
            Finding::Unknown(format!("the output is too long to tell whether {yes}"))
        }
        true => Finding::Met(yes),
        // These may be meant, so they are not replaced; but the eye misses them.
        false if no.contains('\u{a0}') => {
            Finding::Contradicted(no + " (the spec has a non-breaking space there)")
        }
        false if no.contains(['‘', '’', '“', '”']) => {
            Finding::Contradicted(no + " (the spec has a curly quote there)")
        }
        false => Finding::Contradicted(no),
    }
}

/// The two lines with which npm and pnpm announce a script are not the script's output.
fn is_exactly(output: &str, wanted: &str) -> bool {
    output.trim() == wanted.trim()
        || regex!(r"\A\n> .*\n> .*\n\n").replace(output, "").trim() == wanted.trim()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::OutputCheck::*;

    #[test]
    fn output_is_held_against_each_kind_of_check() {
        let cases = [
            (Contains("b".into()), "a\nb\n", false, Some(true)),
            (Contains("c".into()), "a\nb\n", false, Some(false)),
            (Contains("b".into()), "a\nb\n", true, Some(true)),
            (Contains("c".into()), "a\nb\n", true, None),
            (Matches("^b$".into()), "a\nb\n", false, Some(true)),
            (Matches("^$".into()), "a\n", false, Some(false)),
            (Matches("^b$".into()), "a\nb\n", true, None),
            (Matches("(?=a)".into()), "a\n", false, None),
            (Equals("a".into()), "a\n", false, Some(true)),
            (Equals("a".into()), "a\nb\n", false, Some(false)),
            (
                Equals("a".into()),
                "\n> shop@1.0.0 say\n> echo a\n\na\n",
                false,
                Some(true),
            ),
            (Empty, "\n", false, Some(true)),
            (Empty, "a\n", true, Some(false)),
        ];
        for (expected, text, partial, result) in cases {
            let mut output = Transcript::default();
            (output.text, output.partial) = (text.into(), partial);
            let found = match check(&expected, &output) {
                Finding::Met(_) => Some(true),
                Finding::Contradicted(_) => Some(false),
                Finding::Unknown(_) => None,
            };
            assert_eq!(found, result, "{expected:?} on {text:?}");
        }
    }
}
