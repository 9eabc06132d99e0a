//! Keeps what people wrote into a pull request's body.
//!
//! A hidden last line has a digest of each line that caf wrote, so the body itself tells who wrote what. A person's edit
//! stays in its place. Where caf has changed the same lines, caf's hold, and the person's move below.

use std::ops::Range;

use crate::judge::change::hunks;
use crate::sys::git::digest;
use crate::sys::markdown::{fenced, folded};

const MARKER: [&str; 2] = ["<!-- caf:lines ", " -->"];
const DIGEST_CHARS: usize = 5;
const MOVED: &str = "**A person's edit to lines that caf has since rewritten:**";

/// The body in which caf says `new`, given the `present` one.
pub fn with_edits(new: &str, present: &str) -> String {
    let (new, lines) = (
        Vec::from_iter(new.trim_end().lines()),
        Vec::from_iter(present.lines()),
    );
    let marker = format!("{}{}{}", MARKER[0], digests(&new).concat(), MARKER[1]);
    let Some((end, old)) = lines
        .iter()
        .enumerate()
        .find_map(|(at, line)| Some((at, digests_in(line)?)))
    else {
        return joined([new.join("\n"), marker, unmarked(present)]);
    };
    let own = &lines[..lines[..end]
        .iter()
        .rposition(|line| !line.trim().is_empty())
        .map_or(0, |last| last + 1)];
    let (by_caf, by_people) = (
        differences(&old, &digests(&new)),
        differences(&old, &digests(own)),
    );
    let (mut kept, mut moved) = (new, Vec::new());
    for (was, is) in by_people.into_iter().rev() {
        if by_caf
            .iter()
            .any(|(other, _)| other.start < was.end && was.start < other.end)
        {
            moved.insert(0, own[is].join("\n").trim().to_owned());
            continue;
        }
        // What a person put above it all stays on top.
        let before = by_caf
            .iter()
            .rfind(|(other, _)| other.end <= was.start && was.end > 0);
        let start = before.map_or(was.start, |(other, now)| now.end + (was.start - other.end));
        kept.splice(start..start + was.len(), own[is].iter().copied());
    }
    let moved = joined(moved);
    let moved = if moved.is_empty() {
        moved
    } else {
        format!("{MOVED}\n\n{moved}")
    };
    joined([
        kept.join("\n"),
        marker,
        lines[end + 1..].join("\n").trim_matches('\n').to_owned(),
        moved,
    ])
}

/// A body with no marker is all a person's, unless it has a summary that is now out of date.
fn unmarked(present: &str) -> String {
    match regex!(r"(?m)^## (AC Summary|Spec waiting for|The spec has not passed)").is_match(present)
    {
        true => folded(
            "The earlier description, which is out of date",
            &fenced("markdown", present),
        ),
        false => present.trim().to_owned(),
    }
}

fn joined(parts: impl IntoIterator<Item = String>) -> String {
    crate::sys::markdown::document(parts).trim_end().to_owned()
}

fn digests(lines: &[&str]) -> Vec<String> {
    lines
        .iter()
        .map(|line| digest(line.trim_end())[..DIGEST_CHARS].to_owned())
        .collect()
}

fn digests_in(line: &str) -> Option<Vec<String>> {
    let all = line
        .trim()
        .strip_prefix(MARKER[0])?
        .strip_suffix(MARKER[1])
        .filter(|all| all.is_ascii())?;
    Some(
        all.as_bytes()
            .chunks_exact(DIGEST_CHARS)
            .map(|digest| String::from_utf8_lossy(digest).into_owned())
            .collect(),
    )
}

/// The lines that differ, as each side has them.
fn differences(old: &[String], new: &[String]) -> Vec<(Range<usize>, Range<usize>)> {
    let [old, new] = [old, new]
        .map(|digests| String::from_iter(digests.iter().map(|digest| format!("{digest}\n"))));
    let lines =
        |bytes: Range<usize>| bytes.start / (DIGEST_CHARS + 1)..bytes.end / (DIGEST_CHARS + 1);
    hunks(&old, &new)
        .into_iter()
        .map(|hunk| (lines(hunk.before), lines(hunk.after)))
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const OLD: &str = "## AC Summary\nPASS: 0\n\n| row | FAIL |\n\nCloses #1\n";
    const NEW: &str = "## AC Summary\nPASS: 1\n\nA warning.\n\n| row | PASS |\n\nCloses #1\n";

    #[test]
    fn an_edit_stays_in_its_place_unless_caf_changed_those_lines() {
        let (old, new) = (with_edits(OLD, ""), with_edits(NEW, ""));
        let edits: [fn(&str) -> String; 5] = [
            |body| body.to_owned(),
            |body| format!("Mine.\n\n{body}"),
            |body| format!("{body}\n\nMine.\n\n    code"),
            |body| body.replace("Closes #1", "Refs #1"),
            |body| body.replace("\nCloses #1\n", ""),
        ];
        for edit in edits {
            assert_eq!(
                with_edits(NEW, &edit(&old).replace('\n', "\r\n")),
                edit(&new)
            );
        }
        assert_eq!(
            with_edits(NEW, &old.replace("FAIL", "fine")),
            format!("{new}\n\n{MOVED}\n\n| row | fine |")
        );
        assert_eq!(with_edits(NEW, "All mine."), format!("{new}\n\nAll mine."));
        assert!(with_edits(NEW, OLD).starts_with(&format!("{new}\n\n<details>")));
    }

    fn lines(words: &'static [&'static str]) -> impl Strategy<Value = String> {
        prop::collection::vec(prop::sample::select(words), 0..8)
            .prop_map(|lines| format!("top\n{}\nend", lines.join("\n")))
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn no_line_of_a_persons_is_lost_or_repeated(
            bodies in prop::collection::vec(lines(&["", "a", "b", "c", "d"]), 3),
            edits in prop::collection::vec((0..14usize, any::<bool>()), 1..4),
        ) {
            let first = with_edits(&bodies[0], "");
            let mut lines = Vec::from_iter(first.lines().map(str::to_owned));
            for (number, (at, replaces)) in edits.iter().enumerate() {
                let at = at % lines.len();
                let end = at + usize::from(*replaces && !lines[at].starts_with("mine"));
                lines.splice(at..end, [format!("mine {number}")]);
            }
            let last = bodies.iter().fold(lines.join("\n"), |present, new| with_edits(new, &present));
            for number in 0..edits.len() {
                prop_assert_eq!(last.matches(&format!("mine {number}")).count(), 1, "{}", last);
            }
            prop_assert_eq!(with_edits(&bodies[2], &last), last);
        }
    }
}
