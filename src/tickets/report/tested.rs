//! What a pull request shows of the tests themselves: the implementer's for each criterion, and the tester's.

use super::TicketView;
use super::account::{MAX_NAME, MAX_PASSAGE, section};
use crate::judge::{CriterionStatus, OutsideTest, Quote, WithoutChange};
use crate::sys::files::paths::in_url;
use crate::sys::markdown::{code_text, excerpt, folded, inline, lines_within};
use crate::sys::text::list;
use crate::tickets::pipeline::{BlindTests, Ruling, Word};

/// In bytes, of a test's text or output.
const MAX_BLOCK: usize = 2500;

impl TicketView<'_> {
    pub(super) fn quotes(&self, criterion: &str) -> &[Quote] {
        self.validation()
            .and_then(|found| found.quotes.get(criterion))
            .map_or(&[], |quotes| quotes)
    }

    pub(super) fn url_of(&self, Quote { path, line, .. }: &Quote) -> Option<String> {
        Some(format!("{}/{}#L{line}", self.files_url?, in_url(path)))
    }

    pub(super) fn assertions(&self, limit: usize) -> String {
        let mut blocks = Vec::new();
        for id in self
            .requirements
            .criteria
            .iter()
            .map(|criterion| &criterion.id)
        {
            for quote in self.quotes(id) {
                let place = code_text(&format!("{}:{}", quote.path, quote.line), MAX_NAME);
                let place = self
                    .url_of(quote)
                    .map_or(place.clone(), |url| format!("[{place}]({url})"));
                let word = match self.ruling(id).map(|ruling| ruling.word) {
                    Some(Word::Asserts) => " The reviewer finds that it asserts the criterion.",
                    Some(_) => " **The reviewer finds that it does not assert the criterion.**",
                    None if self.is_reviewed() => {
                        " The reviewer has not said whether it asserts the criterion."
                    }
                    None => "",
                };
                let text = match quote.assertions.as_str() {
                    "" => "caf can point to no assertion in it.".to_owned(),
                    text => excerpt("text", text, MAX_BLOCK),
                };
                blocks.push(format!(
                    "**{}:** {place}.{word}\n\n{text}\n",
                    inline(id, MAX_NAME)
                ));
            }
        }
        match blocks.is_empty() {
            true => String::new(),
            false => folded(
                "What the implementer's tests assert",
                lines_within(blocks, limit, "tests").trim(),
            ),
        }
    }

    pub(super) fn blind_tests(&self, limit: usize) -> String {
        let (Some(written), Some(run)) = (&self.state.blind, self.state.blind_run(self.present))
        else {
            return String::new();
        };
        let caught = Vec::from_iter(
            written
                .caught
                .iter()
                .map(|title| code_text(title, MAX_NAME)),
        );
        let caught = match caught.is_empty() || run.ruled(Word::CodeWrong).next().is_some() {
            true => String::new(),
            false => format!(
                " An earlier version of the code failed the tester's {}, which joined the branch with the rework.",
                list(&caught)
            ),
        };
        let failures = run
            .failures()
            .map(|(_, test, ruling)| failure(written, test, ruling));
        let invalid = run
            .tests
            .iter()
            .filter(|test| test.status == CriterionStatus::Unverified);
        let invalid = invalid.map(|test| {
            format!(
                "{} counts for nothing:\n\n{}\n",
                code_text(&test.title(), MAX_NAME),
                excerpt("text", &test.output, MAX_PASSAGE)
            )
        });
        let files = written.files.iter().map(|(path, text)| {
            format!(
                "{}\n\n{}\n",
                code_text(path, MAX_NAME),
                excerpt("text", text, limit / 3)
            )
        });
        let offered = lines_within(
            files.chain(invalid).collect(),
            limit / 2,
            "in the ticket's state",
        );
        section(
            "Tests by an agent that never saw the code",
            [
                format!("{}{caught}", counts(&run.tests)),
                lines_within(failures.collect(), limit / 2, "failures")
                    .trim()
                    .into(),
                if offered.is_empty() {
                    offered
                } else {
                    folded(
                        "The tester's files for the present spec",
                        &format!(
                            "A file joins the branch only if it has shown a fault. Copy any other that you want.\n\n{}",
                            offered.trim()
                        ),
                    )
                },
            ],
        )
    }
}

fn counts(tests: &[OutsideTest]) -> String {
    let with = |status| tests.iter().filter(move |test| test.status == status);
    let passed = with(CriterionStatus::Pass).count();
    let valid = passed + with(CriterionStatus::Fail).count();
    let telling = with(CriterionStatus::Pass).filter(|test| {
        matches!(
            test.without_change,
            Some(WithoutChange::Fails | WithoutChange::Errors)
        )
    });
    let sentence = match (valid, passed) {
        (0, _) => "**The tester left no test that caf could run**, so only the implementer has tested this change.".to_owned(),
        (_, 0) => format!("**0 of {valid} passed.**"),
        _ => format!("**{passed} of {valid} passed**. Without the change, {} of those would not.", telling.count()),
    };
    match tests.len() - valid {
        0 => sentence,
        invalid => {
            format!("{sentence} Not counted, as they did not load or gave no result: {invalid}.")
        }
    }
}

fn failure(written: &BlindTests, test: &OutsideTest, ruling: Option<&Ruling>) -> String {
    let word = match ruling.map(|ruling| ruling.word) {
        Some(Word::CodeWrong) => "The reviewer rules that the code is wrong.",
        Some(Word::TestWrong) => "The reviewer rules that the test is wrong.",
        Some(_) => "The reviewer leaves it to you whether the code or the test is wrong.",
        None => "No reviewer has ruled on it.",
    };
    let why = ruling.filter(|ruling| !ruling.why.is_empty());
    let why = why.map(|ruling| format!("> **Reviewer:** {}\n\n", inline(&ruling.why, MAX_PASSAGE)));
    let text = written.text_of(test);
    format!(
        "❌ {} fails. **{word}**\n\n{}{}\n\n{}\n",
        code_text(&test.title(), MAX_NAME),
        why.unwrap_or_default(),
        excerpt("text", text, MAX_BLOCK),
        folded("Its output", &excerpt("text", &test.output, MAX_BLOCK)),
    )
}
