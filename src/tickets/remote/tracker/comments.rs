//! Comments in a tracker's rich editor, which drops hidden text and keeps the formatting of what is pasted.

use crate::tickets::remote::discussion::spelled_mark;

/// With the last line by which caf knows the comment again.
pub fn marked(body: &str, id: &str) -> String {
    format!("{}\n\n`caf:{}`", body.trim_end(), spelled_mark(id))
}

/// A marker anywhere else than on the last line, or behind `>`, is a quotation.
pub fn mark_in(body: &str) -> Option<String> {
    Some(
        body.trim_end()
            .lines()
            .next_back()?
            .strip_prefix("`caf:")?
            .strip_suffix('`')?
            .to_owned(),
    )
}

/// A command that was copied from caf's comment is still set as code. In a sentence it is only talked about.
pub fn with_plain_command(body: &str) -> String {
    let copied =
        regex!(r"(?i)\A\s*(?:`(/caf-[^`\n]*)`[ .]*(\r?\n|\z)|`(/caf-answer Q-?\d+:[^`\n]*)`)");
    copied.replace(body, "$1$2$3").into_owned()
}

#[test]
fn only_a_command_that_stands_alone_loses_its_formatting() {
    for (typed, read) in [
        ("`/caf-approve-spec`", "/caf-approve-spec"),
        (
            "`/caf-retry-pipeline`.\nIt is back.",
            "/caf-retry-pipeline\nIt is back.",
        ),
        ("`/caf-answer Q-1:` use `en`", "/caf-answer Q-1: use `en`"),
        (
            "`/caf-approve-spec` is what you type",
            "`/caf-approve-spec` is what you type",
        ),
        ("Type\n`/caf-approve-spec`", "Type\n`/caf-approve-spec`"),
    ] {
        assert_eq!(with_plain_command(typed), read);
    }
}
