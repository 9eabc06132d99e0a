//! Open questions and their answers.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::clarifications::{self, Marker};
use super::document::{Document, Place};
use super::entries::{criterion_starts, leading_id, leading_question};
use super::problem::Problem;
use super::text::{
    is_decoration, is_placeholder, is_separator, mask_code, single_spaced, without_lead,
};

const ANSWER: &str = r"[*_]*(?i:answer|jawaban)[*_]*\s?[:：](?:\*\*|__|[*_]\s)?";
/// The one group is the negation.
const BRACKETED_TAG: &str = r"(?i:[\[(][\s*_]*(no[nt][\s_\p{Pd}]?)?blocking[^\[\]()]*[\])])";

#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    /// Normalised: `Q-1`.
    pub id: String,
    pub line: usize,
    pub blocking: bool,
    pub text: String,
    pub answer: Option<String>,
}

pub struct Located {
    pub question: Question,
    /// Where its answer stands in the source, or should.
    pub slot: Range<usize>,
    /// Whether `Answer:` stands before the slot.
    pub labelled: bool,
}

pub fn is_section(name: &str) -> bool {
    let rest = ["open ", "blocking ", "non blocking "]
        .iter()
        .find_map(|kind| name.strip_prefix(kind))
        .unwrap_or(name);
    matches!(rest.split(' ').next(), Some("question" | "questions"))
        || name.starts_with("pertanyaan")
}

/// The tag, and whether it blocks. One before the words decides; among the words, a blocking one wins.
fn tag(text: &str) -> Option<(Range<usize>, bool)> {
    const BARE: &str = r"|((?i:no[nt]?)[\s_\p{Pd}]?)?BLOCKING|^[\s*_:.\p{Pd}]*(?i:blocking)[*_]*:";
    let tags = regex!(BRACKETED_TAG, BARE).captures_iter(text);
    let mut tags = tags.filter_map(|found| {
        Some((
            found.get(0)?.range(),
            found.get(1).or(found.get(2)).is_none(),
        ))
    });
    let first = tags.next()?;
    let decides = first.1 || !text[..first.0.start].contains(char::is_alphanumeric);
    Some(
        tags.find(|(_, blocking)| *blocking && !decides)
            .unwrap_or(first),
    )
}

pub fn has_tag(text: &str) -> bool {
    tag(text).is_some()
}

/// Whether the line has the form of a question's first.
pub fn starts(document: &Document, index: usize) -> bool {
    let (line, text) = (&document.lines[index], document.text(index));
    let labelled =
        |rest: &str| rest.trim_start_matches(is_decoration).starts_with(':') || has_tag(rest);
    line.place == Place::Text
        && leading_question(text).is_some_and(|(_, rest)| line.opens || labelled(rest))
}

pub fn read(document: &Document, problems: &mut Vec<Problem>) -> Vec<Located> {
    let section = document.sections(is_section);
    let decisions = document.sections(|name| name.starts_with("decisions"));
    let blocking_section =
        document.sections(|name| matches!(name, "blocking" | "blocking questions"));
    let starts = |index: usize| starts(document, index);
    let criteria = criterion_starts(document);
    let stops = |index: usize| {
        starts(index)
            || criteria.contains_key(&index)
            || (document.lines[index].opens && leading_id(document.text(index)).is_some())
    };
    let attaches = |text: &str| regex!("^", ANSWER).is_match(without_lead(text));

    let mut found = Vec::new();
    for first in document.text_lines().filter(|&index| starts(index)) {
        let lines = document.entry(first, stops, attaches);
        let Some((mut located, tagged)) = question(document, &lines) else {
            continue;
        };
        located.question.blocking |= !tagged && blocking_section.contains(first);
        if tagged || located.question.blocking || section.contains(first) {
            let recurs = !(tagged || located.question.blocking) || decisions.contains(first);
            found.push((recurs, located, lines));
        }
    }
    found.sort_by_key(|(recurs, ..)| *recurs);

    let (mut questions, mut defined, mut used) = (Vec::new(), BTreeMap::new(), BTreeSet::new());
    for (recurs, located, lines) in found {
        let Question { id, line, .. } = &located.question;
        match defined.get(id) {
            Some(_) if recurs => {}
            Some(earlier) => problems.push(Problem::at(
                line - 1,
                format!("{id} is already asked on line {earlier}"),
            )),
            None => {
                defined.insert(id.clone(), *line);
                questions.push(located);
            }
        }
        // Past the entry's own tag, a line that starts like a blocking question is another one.
        let tagged = lines
            .iter()
            .copied()
            .find(|&index| tag(document.text(index)).is_some());
        used.extend(
            lines
                .into_iter()
                .filter(|&index| Some(index) <= tagged || !starts_blocking(document.text(index))),
        );
    }
    for (index, line) in document.lines.iter().enumerate() {
        let (text, in_section) = (document.text(index), section.contains(index));
        let set_aside = line.place == Place::Aside || (line.place == Place::Quote && !in_section);
        if !set_aside
            && !used.contains(&index)
            && (starts_blocking(text) || (in_section && asks_blocking(text)))
        {
            problems.push(Problem::unread(
                document,
                index,
                "a BLOCKING question",
                "- Q-1 [BLOCKING] … — Answer:",
            ));
        }
    }
    let marked = marked(document, &questions);
    questions.extend(marked);
    questions.sort_by_key(|located| located.question.line);
    questions
}

/// The markers, numbered after the `listed` questions. One that such a question repeats is left to that.
fn marked(document: &Document, listed: &[Located]) -> Vec<Located> {
    let mut markers = clarifications::markers(document);
    markers.retain(|marker| {
        let covers =
            |asked: &Question| asked.line == marker.line + 1 || asked.text.contains(&marker.text);
        document.lines[marker.line].place != Place::Quote
            && !listed
                .iter()
                .any(|Located { question, .. }| question.blocking && covers(question))
    });
    let located = |(
        number,
        Marker {
            line,
            text,
            answer,
            slot,
            ..
        },
    )| {
        let (id, labelled) = (format!("Q-{number}"), answer.is_some());
        let answer = answer.and_then(|answer| real_answer(&decoded(&answer)));
        Located {
            question: Question {
                id,
                line: line + 1,
                blocking: true,
                text,
                answer,
            },
            slot,
            labelled,
        }
    };
    (next_number(listed.iter().map(|located| &located.question))..)
        .zip(markers)
        .map(located)
        .collect()
}

pub fn next_number<'a>(questions: impl Iterator<Item = &'a Question>) -> u64 {
    let number = |question: &Question| {
        question
            .id
            .trim_matches(|c: char| !c.is_ascii_digit())
            .parse::<u32>()
            .ok()
    };
    questions
        .filter_map(number)
        .max()
        .map_or(1, |last| u64::from(last) + 1)
}

/// A blocking tag after a question's id, or in place of one and before words.
fn starts_blocking(text: &str) -> bool {
    if let Some((_, rest)) = leading_question(text) {
        return tag(rest).is_some_and(|(_, blocking)| blocking);
    }
    const TAG: &str = r"(?:\[(?i:blocking)[^\]]*\]|\(BLOCKING\)|BLOCKING[*_]*:)";
    regex!(
        r"^(?:\S{1,12}[0-9][:.*]*\s+)?",
        TAG,
        r".*[?？]|^\[BLOCKING\]\s+\pL"
    )
    .is_match(without_lead(text))
}

/// A blocking tag on a line that is no legend or remark about tags.
fn asks_blocking(text: &str) -> bool {
    let masked = mask_code(text);
    let tags: Vec<_> = regex!(BRACKETED_TAG).captures_iter(&masked).collect();
    let remark = regex!(r"(?i)^\(?(?:no|none|tidak)[\s.)]").is_match(without_lead(text));
    !remark && !tags.is_empty() && tags.iter().all(|tag| tag.get(1).is_none())
}

/// The question on these lines, and whether it has a tag.
fn question(document: &Document, lines: &[usize]) -> Option<(Located, bool)> {
    let labels: Vec<_> = lines
        .iter()
        .enumerate()
        .filter_map(|(at, &line)| Some((at, answer_label(document.text(line))?)))
        .collect();
    let asked = match labels.first() {
        Some((at, label)) => {
            format!(
                "{} {}",
                document.joined(&lines[..*at]),
                &document.text(lines[*at])[..label.start]
            )
        }
        None => document.joined(lines),
    };
    let (id, rest) = leading_question(&asked)?;
    let tag = tag(rest);
    let (before, after) = tag.as_ref().map_or(("", rest), |(range, _)| {
        (&rest[..range.start], &rest[range.end..])
    });
    let edge = |c| is_separator(c) || c == '*';
    let text = format!("{} {}", before.trim_matches(edge), after.trim_matches(edge));
    let text = single_spaced(text.trim_start_matches(|c| edge(c) || ".)".contains(c)));

    let mut answers = labels.iter().enumerate().map(|(position, (at, label))| {
        let end = labels
            .get(position + 1)
            .map_or(lines.len(), |(next, _)| *next);
        answer(document, &lines[*at..end], label)
    });
    let first = answers.next();
    let chosen = first
        .clone()
        .into_iter()
        .chain(answers)
        .find(|(_, answer)| answer.is_some())
        .or(first);
    let labelled = chosen.is_some();
    let (slot, answer) = chosen.unwrap_or_else(|| {
        // An answer after a bare `AC-2` would make a criterion of that line.
        let goes_on = |&&line: &&usize| {
            !document.lines[line].opens
                && leading_id(document.text(line)).is_none_or(|(_, rest)| !rest.is_empty())
        };
        let paragraph = lines.iter().skip(1).take_while(goes_on);
        let end = document
            .text_span(*paragraph.last().unwrap_or(&lines[0]))
            .end;
        (end..end, None)
    });
    let blocking = tag.as_ref().is_some_and(|(_, blocking)| *blocking);
    let question = Question {
        id,
        line: lines[0] + 1,
        blocking,
        text,
        answer,
    };
    Some((
        Located {
            question,
            slot,
            labelled,
        },
        tag.is_some(),
    ))
}

/// The first `Answer:` that is a label, unlike those in "the right answer: A or B?" and "Suggested answer: 16".
fn answer_label(text: &str) -> Option<Range<usize>> {
    let masked = mask_code(text);
    let mut labels = regex!(ANSWER).find_iter(&masked).map(|found| found.range());
    labels.find(|label| {
        let before = &masked[..label.start];
        !before.trim_end().ends_with(char::is_alphabetic) && !before.ends_with(['"', '“', '\''])
    })
}

/// The answer after the label on the first of these lines, and where it stands.
fn answer(
    document: &Document,
    lines: &[usize],
    label: &Range<usize>,
) -> (Range<usize>, Option<String>) {
    let (head, span) = (&document.lines[lines[0]], document.text_span(lines[0]));
    let beside = document.text(lines[0])[label.end..].trim();
    let (own_line, empty) = (label.start == 0, beside.is_empty());
    let below = lines
        .iter()
        .zip(&lines[1..])
        .take_while(|&(&previous, &index)| {
            let (line, text) = (&document.lines[index], document.text(index));
            let wrapped = !line.opens && (own_line || document.raw(index).starts_with([' ', '\t']));
            let listed = own_line && empty && line.depth > head.depth;
            // Text under a placeholder, or under a label of its own such as `Default:`, does not answer.
            let labelled = regex!(r"^[*_(]*\pL+(?: \pL+)?[*_]*:\s").is_match(text);
            index == previous + 1
                && (wrapped || listed)
                && !labelled
                && (empty || !is_placeholder(beside))
        });
    let below: Vec<usize> = below.map(|(_, &index)| index).collect();
    let end = below
        .last()
        .map_or(span.end, |&last| document.text_span(last).end);
    (
        span.start + label.end..end,
        real_answer(&decoded(&format!("{beside} {}", document.joined(&below)))),
    )
}

pub fn real_answer(text: &str) -> Option<String> {
    (!is_placeholder(text)).then(|| text.trim().to_owned())
}

/// Reads the `<br>` and `&#N;` that keep an answer on its line.
fn decoded(text: &str) -> String {
    let character = |found: &regex::Captures| match found.get(1) {
        Some(code) => code
            .as_str()
            .parse()
            .ok()
            .and_then(char::from_u32)
            .map_or(found[0].to_owned(), String::from),
        None => "\n".to_owned(),
    };
    regex!("<br>|&#([0-9]+);")
        .replace_all(text, character)
        .into_owned()
}
