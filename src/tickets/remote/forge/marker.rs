//! The hidden last line by which caf knows a comment again.

use anyhow::Result;

use crate::tickets::remote::discussion::spelled_mark;

const START: &str = "<!-- caf:";
const END: &str = " -->";

pub fn marked(body: &str, id: &str) -> String {
    format!("{}\n\n{START}{}{END}", body.trim_end(), spelled_mark(id))
}

/// A comment's `mark`. `by_caf` says whether caf can be its author, and is asked only if there is a marker.
pub fn mark(body: &str, by_caf: impl FnOnce() -> Result<bool>) -> Result<Option<String>> {
    let Some(id) = id_in(body) else {
        return Ok(None);
    };
    Ok(by_caf()?.then(|| id.to_owned()))
}

/// A marker anywhere else than on the last line, or behind `>`, is a quotation.
pub fn id_in(body: &str) -> Option<&str> {
    body.trim_end()
        .lines()
        .next_back()?
        .strip_prefix(START)?
        .strip_suffix(END)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_line_marks_a_comment() {
        let comment = marked("Which one?\n", "q");
        for (body, expected) in [
            (comment.clone(), true),
            (comment.replace('\n', "\r\n") + "\r\n", true),
            (marked("Which one?", "q2"), false),
            (comment.replace('\n', "\n> "), false),
            (comment.replace('\n', "\n    "), false),
            (format!("```\n{comment}\n```"), false),
            (format!("{comment}\nThe first."), false),
        ] {
            assert_eq!(id_in(&body) == Some("q"), expected, "{body}");
        }
    }
}
