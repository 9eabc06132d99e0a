//! The part of a pull request below the criteria: what the agents and people said, and what else caf saw.

use super::TicketView;
use crate::judge::Purpose;
use crate::judge::audit::VersionChange;
use crate::sys::markdown::{code_cell, code_text, excerpt, folded, inline, lines_within};
use crate::sys::text::list;
use crate::tickets::pipeline::Step;
use crate::tickets::spec::Question;

/// In bytes: of one passage, of a section before the rest is folded, and of a name.
pub(super) const MAX_PASSAGE: usize = 1200;
const UNFOLDED: usize = 700;
pub(super) const MAX_NAME: usize = 120;
const UNFOLDED_ROWS: usize = 4;

/// `limit` is about the most bytes of each section.
impl TicketView<'_> {
    pub(super) fn what_changed(&self, limit: usize) -> String {
        let [why, what] = [
            (self.author_of_spec(), &self.requirements.outcome[..]),
            ("Implementer", self.summary),
        ]
        .map(|(who, passages)| quoted(who, passages));
        let mut all = Vec::from_iter(why.first().into_iter().chain(what.first()).cloned());
        let shown = all.len();
        all.extend(what.into_iter().skip(1).chain(why.into_iter().skip(1)));
        let asked = Some(&self.state.ticket.body).filter(|body| !body.is_empty());
        let asked = asked.map(|body| {
            folded(
                "The ticket, as the agents read it",
                &excerpt("text", body, limit),
            )
        });
        let kind = self.requirements.kind.map(|kind| match kind.keeps_behaviour() {
            true => {
                format!("The spec's Kind is **{kind}**, so its proofs should pass both with and without the change.")
            }
            false => format!("The spec's Kind is **{kind}**."),
        });
        section(
            "What changed and why",
            [
                in_quotes(all, shown, limit),
                kind.unwrap_or_default(),
                asked.unwrap_or_default(),
            ],
        )
    }

    pub(super) fn peoples_notes(&self, limit: usize) -> String {
        let mut all = Vec::new();
        for note in &self.state.notes {
            let criteria = Vec::from_iter(
                self.requirements
                    .criteria_naming(&note.id)
                    .map(|criterion| &criterion.id),
            );
            let in_spec = match note.amends_spec {
                true if criteria.is_empty() => {
                    " ⚠️ **It changes what is wanted, and no criterion names it.**".into()
                }
                true => format!(
                    " It is in the spec as {}.",
                    inline(&list(&criteria), MAX_NAME)
                ),
                false => String::new(),
            };
            let fate = match &note.ruling {
                Some(_) if note.is_met() => "✅ The reviewer finds it met.",
                Some(_) => "⚠️ **The reviewer finds it not met.**",
                None if note.is_reviewed => "⚠️ **No reviewer has said whether it was met.**",
                None => "It has not been reviewed yet.",
            };
            let why = note.ruling.iter().filter(|ruling| !ruling.why.is_empty());
            let why = quoted(
                "Reviewer",
                &Vec::from_iter(why.map(|ruling| ruling.why.clone())),
            )
            .concat();
            all.push(format!(
                "**{}, by {}:** {}\n\n{fate}{in_spec}\n\n{why}",
                note.id,
                inline(&note.by, MAX_NAME),
                inline(&note.text, MAX_PASSAGE)
            ));
        }
        // The latest matter most.
        all.reverse();
        section(
            "What people asked for",
            [lines_within(all, limit, "notes").trim().to_owned()],
        )
    }

    pub(super) fn questions_and_assumptions(&self, limit: usize) -> String {
        let who = self.author_of_spec();
        let question = |Question {
                            id, text, answer, ..
                        }: &Question| {
            let given = self
                .state
                .answers
                .get(id)
                .filter(|given| Some(&given.text) == answer.as_ref());
            let by = given.map_or("Answer in the spec".to_owned(), |given| {
                format!("{} answered", inline(&given.by, MAX_NAME))
            });
            let answer = answer
                .as_ref()
                .map_or("**Nobody has answered.**".to_owned(), |answer| {
                    format!("**{by}:** {}", inline(answer, MAX_PASSAGE))
                });
            format!(
                "> **{who}, {id}:** {}\n\n{answer}\n",
                inline(text, MAX_PASSAGE)
            )
        };
        let mut all: Vec<_> = self.requirements.questions.iter().map(question).collect();
        let shown = all.len().min(UNFOLDED_ROWS) + 1;
        all.extend(quoted(
            &format!("{who} assumes"),
            &self.requirements.assumptions,
        ));
        let left_out = match self.state.inbox.left_out {
            0 => String::new(),
            count => format!(
                "Comments on the issue that no agent was given, since neither its author nor a writer wrote them: {count}."
            ),
        };
        section(
            "Questions and assumptions",
            [in_quotes(all, shown, limit), left_out],
        )
    }

    /// Only notes on the present code are shown.
    pub(super) fn reviewers_notes(&self, limit: usize) -> String {
        let notes = if self.is_reviewed() { self.review } else { &[] };
        section(
            "The reviewer's notes",
            [in_quotes(quoted("Reviewer", notes), 1, limit)],
        )
    }

    pub(super) fn checks(&self, limit: usize) -> String {
        let Some(evidence) = self.state.evidence(self.present) else {
            return String::new();
        };
        let checks = evidence
            .validation
            .commands
            .iter()
            .filter(|run| run.purpose == Purpose::Check);
        let lines: Vec<_> = checks
            .map(|run| {
                format!(
                    "- {} {}: {}",
                    if run.failed { "❌" } else { "✅" },
                    code_text(&run.command, MAX_NAME),
                    inline(&run.ending, MAX_NAME)
                )
            })
            .collect();
        let listed = match lines.len() {
            0 => "None, apart from the proofs above.".to_owned(),
            1..=UNFOLDED_ROWS => lines.join("\n"),
            count => folded(
                &format!("{count} checks"),
                &lines_within(lines, limit, "checks"),
            ),
        };
        section("Checks that caf ran", [listed])
    }

    pub(super) fn versions(&self, limit: usize) -> String {
        let Some(evidence) = self.state.evidence(self.present) else {
            return String::new();
        };
        let versions = &evidence.validation.versions;
        let version = |version: &Option<String>| match version.as_deref() {
            None => "–".to_owned(),
            Some("") => "any".to_owned(),
            Some(version) => code_cell(version, MAX_NAME),
        };
        let row = |VersionChange {
                       path,
                       name,
                       before,
                       after,
                   }: &VersionChange| {
            format!(
                "| {} | {} | {} | {} |",
                code_cell(name, MAX_NAME),
                version(before),
                version(after),
                code_cell(path, MAX_NAME)
            )
        };
        let table = |changes: &[VersionChange]| {
            let rows = lines_within(changes.iter().map(row).collect(), limit, "dependencies");
            if changes.is_empty() {
                rows
            } else {
                format!("| Dependency | Before | After | In |\n|---|---|---|---|\n{rows}")
            }
        };
        let (first, rest) = versions
            .changes
            .split_at(versions.changes.len().min(UNFOLDED_ROWS));
        let unlisted = if versions.more > 0 {
            format!(", and {} that only the diff shows", versions.more)
        } else {
            String::new()
        };
        let rest = if rest.is_empty() {
            String::new()
        } else {
            folded(&format!("{} more{unlisted}", rest.len()), &table(rest))
        };
        let unread = Some(&versions.unread).filter(|paths| !paths.is_empty());
        let unread = unread.map(|paths| {
            format!(
                "Changed, but too large to read or not text: {}.",
                inline(&list(paths), MAX_PASSAGE)
            )
        });
        section(
            "Dependency versions that changed",
            [table(first), rest, unread.unwrap_or_default()],
        )
    }

    fn author_of_spec(&self) -> &'static str {
        let has_planned = self
            .state
            .history
            .iter()
            .any(|past| past.step == Step::Plan && past.stamp.usage.is_some());
        if has_planned { "Planner" } else { "Spec" }
    }
}

fn quoted(who: &str, passages: &[String]) -> Vec<String> {
    passages
        .iter()
        .map(|text| format!("> **{who}:** {}\n", inline(text, MAX_PASSAGE)))
        .collect()
}

/// Shows the first `least` and as many more as fit a few lines, and folds the rest.
fn in_quotes(mut blocks: Vec<String>, least: usize, limit: usize) -> String {
    let mut used = 0;
    let fitting = blocks.iter().take_while(|block| {
        used += block.len();
        used <= UNFOLDED
    });
    let rest = blocks.split_off(fitting.count().max(least).min(blocks.len()));
    let summary = format!("{} more", rest.len());
    let [shown, rest] =
        [blocks, rest].map(|blocks| lines_within(blocks, limit / 2, "in the task folder"));
    let rest = if rest.is_empty() {
        rest
    } else {
        folded(&summary, rest.trim())
    };
    format!("{}\n\n{rest}", shown.trim()).trim().to_owned()
}

pub(super) fn section<const N: usize>(heading: &str, blocks: [String; N]) -> String {
    let content = crate::sys::markdown::document(blocks);
    if content.trim().is_empty() {
        String::new()
    } else {
        format!("### {heading}\n\n{}", content.trim_end())
    }
}
