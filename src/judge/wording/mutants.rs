//! The words for what the tests made of the deliberate faults.

use crate::judge::{Mutants, Survivor};
use crate::sys::markdown::{code_text, folded, inline, lines_within};

/// With more lines than this, a page folds them.
const MOST_UNFOLDED: usize = 5;
const CODE_BYTES: usize = 400;

/// The survivors of one line of code.
pub struct Line<'a> {
    pub path: &'a str,
    pub line: usize,
    pub code: &'a str,
    faults: &'a [Survivor],
}

pub fn by_line(mutants: &Mutants) -> Vec<Line<'_>> {
    let lines = mutants
        .survivors
        .chunk_by(|one, next| (&one.path, one.line) == (&next.path, next.line));
    lines
        .map(|faults| Line {
            path: &faults[0].path,
            line: faults[0].line,
            code: &faults[0].code,
            faults,
        })
        .collect()
}

impl Line<'_> {
    /// Such as "with `<` for `<=`". `quoted` sets a piece of code apart.
    pub fn faults(&self, quoted: impl Fn(&str) -> String) -> String {
        let fault = |Survivor {
                         original,
                         replacement,
                         code,
                         ..
                     }: &Survivor| match (
            original.as_str(),
            replacement.as_str(),
        ) {
            (original, "") if original == code => "without this line".to_owned(),
            (original, "") => format!("without {}", quoted(original)),
            ("", replacement) => format!("with {} put back before it", quoted(replacement)),
            (original, replacement) if original == code => format!("as {}", quoted(replacement)),
            (original, replacement) => {
                format!("with {} for {}", quoted(replacement), quoted(original))
            }
        };
        let all = Vec::from_iter(self.faults.iter().map(fault));
        let counted = all.chunk_by(PartialEq::eq).map(|same| match same.len() {
            1 => same[0].clone(),
            count => format!("{} in any of {count} places", same[0]),
        });
        Vec::from_iter(counted).join(", and ")
    }

    pub fn plain_faults(&self) -> String {
        self.faults(|code| format!("`{code}`"))
    }
}

/// `before` is the result from before the implementer was shown the survivors.
pub fn sentence(mutants: &Mutants, before: Option<&Mutants>) -> String {
    let Mutants {
        caught,
        survived,
        unbuildable,
        not_run,
        note,
        ..
    } = mutants;
    let why = note
        .as_ref()
        .map(|note| format!(": {note}"))
        .unwrap_or_default();
    let faults = |count: usize| {
        format!(
            "{count} deliberate fault{}",
            if count == 1 { "" } else { "s" }
        )
    };
    match (caught + survived, not_run) {
        (0, 0) => format!(
            "Whether the tests pin the changed lines is unknown: of {}, none could be built.",
            faults(*unbuildable)
        ),
        (0, _) => format!("Whether the tests pin the changed lines is unknown{why}."),
        (tried, _) => {
            let earlier = before.map(|before| {
                format!(
                    " ({} of {} before the implementer was shown the rest{})",
                    before.caught,
                    before.caught + before.survived,
                    before
                        .note
                        .as_ref()
                        .map(|note| format!("; {note}"))
                        .unwrap_or_default()
                )
            });
            let left = (*not_run > 0).then(|| {
                let verb = if *not_run == 1 { "was" } else { "were" };
                format!(
                    "{not_run} of {} {verb} not tried{why}. ",
                    faults(tried + not_run)
                )
            });
            let slow = Some(mutants.too_slow.join("` and `")).filter(|checks| !checks.is_empty());
            let slow = slow
                .map(|checks| format!(", without the slow `{checks}`, which may catch more"))
                .unwrap_or_default();
            let among = if left.is_some() {
                format!("the other {tried}")
            } else {
                format!("{} in the changed lines", faults(tried))
            };
            format!(
                "{}The tests caught {caught} of {among}{}{slow}.",
                left.unwrap_or_default(),
                earlier.unwrap_or_default()
            )
        }
    }
}

/// The sentence and the survivors, in about `limit` bytes.
pub fn markdown(mutants: Option<&Mutants>, before: Option<&Mutants>, limit: usize) -> String {
    let Some(mutants) = mutants else {
        return String::new();
    };
    let (lines, said) = (by_line(mutants), inline(&sentence(mutants, before), 1000));
    let quoted = |code: &str| code_text(code, CODE_BYTES);
    let item = |line: &Line| {
        format!(
            "- {} {} {}",
            quoted(&format!("{}:{}", line.path, line.line)),
            quoted(line.code),
            line.faults(quoted)
        )
    };
    let list = lines_within(lines.iter().map(item).collect(), limit, "lines");
    match lines.len() {
        0 => said,
        1..=MOST_UNFOLDED => format!("{said} They missed:\n\n{list}"),
        count => format!(
            "{said}\n\n{}",
            folded(&format!("They missed faults on {count} lines"), &list)
        ),
    }
}

/// A line of text for each line of code.
pub fn plain_lines(mutants: &Mutants) -> Vec<String> {
    by_line(mutants)
        .iter()
        .map(|line| {
            format!(
                "{}:{}   {}   {}",
                line.path,
                line.line,
                line.code,
                line.plain_faults()
            )
        })
        .collect()
}
