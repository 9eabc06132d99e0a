//! A person's words, written into a spec so that they stay words.

use super::document::{Document, Place};
use super::entries::{feedback_sections, starts_entry, typed_id};
use super::questions::{self, real_answer};
use super::requirements::Requirements;
use super::status::{self, SpecStatus, with_status};
use super::text::{BOM, lines};

/// Sets `REJECTED`, with the notes under `## Review Feedback`. They are quoted, and a quote defines nothing.
pub fn with_rejection(requirements: &str, notes: &str) -> String {
    let document = Document::parse(requirements);
    let eol = document.line_ending();
    let quote: String = lines(notes.trim())
        .map(|line| format!(">{}{line}{eol}", gap(line)))
        .collect();
    let earlier = feedback_sections(&document).0.pop();
    let (before, heading, after) = match earlier {
        Some(section) => {
            // What someone has since added below the old notes is not ours to delete.
            let added = |&line: &usize| {
                document.lines[line].place == Place::Text && starts_entry(&document, line)
            };
            let end = section.clone().find(added).unwrap_or(section.end);
            let underlined = section.start < end && !document.raw(section.start - 1).contains('#');
            (section.start + usize::from(underlined), String::new(), end)
        }
        None => (
            document.end,
            format!("## Review Feedback{eol}{eol}"),
            document.end,
        ),
    };
    let before = requirements[..document.offset(before)].trim_end_matches(['\r', '\n']);
    let after = &requirements[document.offset(after)..];
    let blank = if after.is_empty() { "" } else { eol };
    with_status(
        &format!("{before}{eol}{eol}{heading}{quote}{blank}{after}"),
        SpecStatus::Rejected,
    )
}

/// `None` if there is no such question. `id` is as a person types it: `q1`, `Q-1`, `1`.
/// A placeholder such as `TBD` is written too, and leaves the question open.
pub fn with_answer(requirements: &str, id: &str, answer: &str) -> Option<String> {
    let id = typed_id(id)?;
    let found = questions::read(&Document::parse(requirements), &mut Vec::new());
    let located = found
        .into_iter()
        .find(|located| located.question.id == id)?;
    let answer = lines(answer.trim()).collect::<Vec<_>>().join("\n");
    let write = |text: &str| {
        let label = if located.labelled { "" } else { " — Answer:" };
        let (before, after) = (
            &requirements[..located.slot.start],
            &requirements[located.slot.end..],
        );
        format!(
            "{}{label}{}{}{after}",
            before.trim_end_matches(' '),
            gap(text),
            text.replace('\n', "<br>")
        )
    };

    // The words go in as typed, unless that would change how anything else reads.
    let (typed, inert) = (write(&answer), write(&without_markup(&answer)));
    let reading = Requirements::parse(&typed);
    let reads_back = reading
        .questions
        .iter()
        .any(|question| question.id == id && question.answer == real_answer(&answer));
    Some(if reads_back && reading == Requirements::parse(&inert) {
        typed
    } else {
        inert
    })
}

/// Adds each text as a BLOCKING question.
pub fn with_questions(requirements: &str, texts: &[String]) -> String {
    let document = Document::parse(requirements);
    let (eol, first) = (
        document.line_ending(),
        questions::next_number(Requirements::parse(requirements).questions.iter()),
    );
    let (before, after) = requirements.split_at(document.offset(document.end));
    let item = |(number, text): (u64, &String)| {
        let line = |text: &str| format!("- Q-{number} [BLOCKING] {text} — Answer:{eol}");
        let read = Requirements::parse(&line(text));
        if read.problems.is_empty() && read.open_questions().len() == 1 {
            line(text)
        } else {
            line(&without_markup(text))
        }
    };
    let items: String = (first..).zip(texts).map(item).collect();
    format!(
        "{}{eol}{eol}## Open Questions from the Ticket{eol}{eol}{items}{after}",
        before.trim_end()
    )
}

/// Writes punctuation as character references, which render the same and mean nothing to Markdown or to caf.
fn without_markup(text: &str) -> String {
    let inert = |c: char| c.is_alphanumeric() || " \n.,".contains(c);
    text.chars()
        .map(|c| {
            if inert(c) {
                c.to_string()
            } else {
                format!("&#{};", u32::from(c))
            }
        })
        .collect()
}

fn gap(text: &str) -> &'static str {
    if text.is_empty() { "" } else { " " }
}

/// What evidence belongs to: both files, less the Status field, blank lines, line endings and BOM.
pub fn spec_identity(requirements: &str, tasks: &str) -> String {
    let document = Document::parse(requirements);
    let status_lines = status::lines(&document);
    let kept = (0..document.lines.len()).filter(|line| status_lines.binary_search(line).is_err());
    // Neither half has a blank line, so one keeps them apart.
    format!(
        "{}\n\n{}",
        filled(kept.map(|line| document.raw(line))),
        filled(lines(tasks.trim_start_matches(BOM)))
    )
}

fn filled<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines
        .map(str::trim_end)
        .filter(|line| !line.is_empty())
        .collect::<Vec<_>>()
        .join("\n")
}
