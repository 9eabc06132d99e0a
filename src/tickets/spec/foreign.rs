//! Specs that were written for Spec Kit, OpenSpec or Kiro, and come in as a ticket.

use super::clarifications::{self, Marker};
use super::document::Document;
use super::requirements::Requirements;
use super::text::{single_spaced, without_front_matter};

/// More than a person would answer at once.
const MOST_QUESTIONS: usize = 100;
const MOST_REQUIREMENTS: usize = 500;

/// The first line, unless it only says what kind of file this is.
pub fn title(text: &str) -> Option<String> {
    const KIND: &str = r"(?i)^(?:(?:feature|change|bugfix) )?(?:specification|spec|proposal|requirements?|change)(?: document)?";
    let text = regex!(r"(?s)<!--.*?-->").replace_all(without_front_matter(text), "");
    let first = text.trim_start().split(['\n', '\r']).next()?;
    let is_section = first.starts_with("##");
    let words = first.trim_start_matches('#').trim();
    let title = regex!(KIND, r"\s*(?:[:：—–]|- |$)\s*").replace(words, "");
    let is_generic = is_section
        || regex!(r"(?i)^(why|introduction|overview|要件定義書?|需求文档|)$").is_match(&title);
    (!is_generic).then(|| title.into_owned())
}

/// `001-photo-albums` gives "Photo albums".
pub fn title_of_folder(name: &str) -> String {
    let words = regex!(r"^[0-9-]+-")
        .replace(name, "")
        .replace(['-', '_'], " ");
    let mut letters = words.chars();
    letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters)
        .collect()
}

/// What the ticket calls its requirements: `FR-001`, `Requirement 2` or `Requirement: Session timeout`.
pub fn requirement_ids(ticket: &str) -> Vec<String> {
    let document = Document::parse(ticket);
    let numbered = regex!(
        r"^(?:\[.\] )?[*_]*((?:FR|NFR|SC|REQ)-[0-9]+[a-z]?)[*_]*\s*(?:\([^()]*\)[*_]*)?[:：]"
    );
    let heading = regex!(r"(?i)^((?:requirement|要件|需求) ?[0-9]+)\b|^(requirement: .*\S)");
    let mut ids = Vec::new();
    for line in document.text_lines() {
        let text = document.text(line);
        let found = numbered.captures(text).or_else(|| {
            document.lines[line]
                .heading
                .and_then(|_| heading.captures(text))
        });
        let id = found
            .and_then(|found| found.iter().skip(1).flatten().next())
            .map(|id| single_spaced(id.as_str()));
        ids.extend(id.filter(|id| ids.len() < MOST_REQUIREMENTS && !ids.contains(id)));
    }
    ids
}

/// The ticket's requirements that caf's spec does not name.
pub fn dropped_ids(ticket: &str, requirements: &str) -> Vec<String> {
    let spec = format!(" {} ", words(requirements));
    let mut ids = requirement_ids(ticket);
    ids.retain(|id| {
        // One word could be there by chance.
        let name = id
            .split_once(": ")
            .map(|(_, name)| name)
            .filter(|name| name.contains(' '));
        !spec.contains(&format!(" {} ", words(name.unwrap_or(id))))
    });
    ids
}

/// What the ticket marks as needing clarification, and `spec` has no open question for.
pub fn unasked(ticket: &str, spec: &Requirements) -> Vec<String> {
    let mut markers = clarifications::markers(&Document::parse(ticket));
    markers.retain(|marker| marker.answer.is_none());
    markers.truncate(MOST_QUESTIONS);
    let asked = Vec::from_iter(
        spec.open_questions()
            .iter()
            .map(|question| words(&question.text)),
    );
    let mut missing: Vec<String> = Vec::new();
    for Marker { lead, text, .. } in &markers {
        // "How long?" can be asked of two requirements, and means nothing without them.
        let names_requirement = clarifications::has_id(lead) && !text.starts_with(lead);
        let whole = if names_requirement {
            format!("{lead} … {text}")
        } else {
            text.clone()
        };
        let is_shared = markers.iter().filter(|other| other.text == *text).count() > 1;
        let sought = words(if is_shared { &whole } else { text });
        if !asked
            .iter()
            .cloned()
            .chain(missing.iter().map(|text| words(text)))
            .any(|text| text.contains(&sought))
        {
            missing.push(whole);
        }
    }
    missing
}

/// In lower case and with no punctuation, since a planner may add or drop some.
fn words(text: &str) -> String {
    single_spaced(
        &text
            .to_lowercase()
            .replace(|c: char| !c.is_alphanumeric(), " "),
    )
}
