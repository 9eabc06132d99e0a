//! The words for what the tests made of the deliberate faults.

use crate::judge::{MutantResult, Mutants, Survivor};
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
    /// Such as "with `<` for `<=` [3fa9c1]". `quoted` sets a piece of code apart.
    pub fn faults(&self, quoted: impl Fn(&str) -> String) -> String {
        let described = self.faults.iter().map(|survivor| match &*survivor.id {
            "" => fault(survivor, &quoted),
            id => format!("{} [{id}]", fault(survivor, &quoted)),
        });
        Vec::from_iter(described).join(", or ")
    }

    pub fn first(&self) -> &Survivor {
        &self.faults[0]
    }

    pub fn plain_faults(&self) -> String {
        self.faults(|code| format!("`{code}`"))
    }
}

pub fn fault(
    Survivor {
        original,
        replacement,
        code,
        ..
    }: &Survivor,
    quoted: impl Fn(&str) -> String,
) -> String {
    match (original.as_str(), replacement.as_str()) {
        (original, "") if original == code => "without this line".to_owned(),
        (original, "") => format!("without {}", quoted(original)),
        ("", replacement) => format!("with {} put back before it", quoted(replacement)),
        (original, replacement) if original == code => format!("as {}", quoted(replacement)),
        (original, replacement) => format!("with {} for {}", quoted(replacement), quoted(original)),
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
            let remembered = match mutants.remembered {
                0 => String::new(),
                count => format!(" ({count} remembered from an earlier call)"),
            };
            format!(
                "{}The tests caught {caught} of {among}{remembered}{}{slow}.",
                left.unwrap_or_default(),
                earlier.unwrap_or_default()
            )
        }
    }
}

/// What became of the one that `--mutant` asked for.
pub fn of_chosen(mutants: &Mutants) -> Option<String> {
    let chosen = mutants.chosen.as_ref()?;
    let what = match (chosen.result, &chosen.caught_by) {
        (MutantResult::Caught, Some(test)) => &format!("was caught by {test}"),
        (MutantResult::Caught, None) => "was caught",
        (MutantResult::Survived, _) => "survived",
        (MutantResult::Unbuildable, _) => "does not build",
        (MutantResult::NotRun, _) => "could not be tried",
    };
    Some(format!("Mutant {} {what}.", chosen.id))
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
            let nearest = line
                .first()
                .nearest_test
                .as_ref()
                .map(|test| format!("; nearest test: {test}"));
            format!(
                "{}:{}   {}   {}{}",
                line.path,
                line.line,
                line.code,
                line.plain_faults(),
                nearest.unwrap_or_default()
            )
        })
        .collect()
}
