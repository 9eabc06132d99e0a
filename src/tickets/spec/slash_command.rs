//! The commands that people write as comments.

use crate::tickets::pipeline::Gate;

const PREFIX: &str = "/caf-";
const KNOWN: &str = "/caf-answer, /caf-approve-spec, /caf-reject-spec, /caf-retry-pipeline, /caf-fix-review, /caf-fix-ci, /caf-sync and /caf-accept";

#[derive(Debug, PartialEq)]
pub enum SlashCommand {
    /// Each with its question's id, if one was given.
    Answer(Vec<(Option<String>, String)>),
    ApproveSpec,
    RejectSpec(String),
    RetryPipeline(Option<Gate>),
    FixReview(String),
    FixCi,
    Sync,
    /// The criteria as typed, and a note.
    Accept(Vec<String>, String),
}

impl SlashCommand {
    /// `None` unless the comment starts with a command; an error if that cannot be understood.
    pub fn parse(comment: &str) -> Option<Result<Self, String>> {
        let comment = comment.trim_start_matches('\u{feff}').trim();
        comment
            .get(..PREFIX.len())
            .filter(|start| start.eq_ignore_ascii_case(PREFIX))?;
        let name_end = comment
            .find(|c: char| c.is_whitespace() || c == ':')
            .unwrap_or(comment.len());
        let rest = comment[name_end..]
            .trim_start_matches(':')
            .trim()
            .replace("\r\n", "\n");
        Some(
            match comment[PREFIX.len()..name_end]
                .to_lowercase()
                .trim_end_matches(['.', '!', ','])
            {
                "answer" => answers(&rest).map(Self::Answer),
                "approve-spec" => Ok(Self::ApproveSpec),
                "reject-spec" if rest.is_empty() => {
                    Err("A rejection needs notes for the planner after it.".into())
                }
                "reject-spec" => Ok(Self::RejectSpec(rest)),
                "retry-pipeline" => gate(comment[name_end..].lines().next().unwrap_or_default())
                    .map(Self::RetryPipeline),
                "fix-review" => Ok(Self::FixReview(rest)),
                "fix-ci" => Ok(Self::FixCi),
                "sync" => Ok(Self::Sync),
                "accept" => acceptance(&rest),
                _ => Err(format!("That is no command. The commands are {KNOWN}.")),
            },
        )
    }

    /// A review's summary may also end with its command. The text before `/caf-fix-review` is then the notes.
    pub fn in_review(summary: &str) -> Option<Result<Self, String>> {
        let (before, last) = summary.trim_end().rsplit_once('\n').unwrap_or_default();
        let with_notes = |command| match command {
            Self::FixReview(notes) => Self::FixReview(
                format!("{}\n\n{notes}", before.trim().replace("\r\n", "\n"))
                    .trim()
                    .into(),
            ),
            other => other,
        };
        Self::parse(summary).or_else(|| {
            Some(
                Self::parse(last)
                    .filter(|_| last.starts_with('/'))?
                    .map(with_notes),
            )
        })
    }

    /// Whether it is for the spec gate.
    pub fn is_verdict(&self) -> bool {
        matches!(
            self,
            Self::Answer(_) | Self::ApproveSpec | Self::RejectSpec(_)
        )
    }
}

fn acceptance(text: &str) -> Result<SlashCommand, String> {
    let (mut criteria, mut rest) = (Vec::new(), text);
    while let Some(found) =
        regex!(r"(?i)^(?:[ ,]|and )*[*`]*(AC-?\d+(?:\.\d+)*[a-z]?)\b[*`]*").captures(rest)
    {
        criteria.push(found[1].to_owned());
        rest = &rest[found[0].len()..];
    }
    match criteria.is_empty() {
        true => Err("Say which criterion, as in /caf-accept AC-1 NOTE.".into()),
        false => Ok(SlashCommand::Accept(
            criteria,
            rest.trim_start_matches([':', ',', '.', ' '])
                .trim()
                .to_owned(),
        )),
    }
}

fn gate(line: &str) -> Result<Option<Gate>, String> {
    Ok(Some(
        match line
            .trim_matches(|c: char| !c.is_alphanumeric())
            .to_lowercase()
            .as_str()
        {
            "" => return Ok(None),
            "spec" => Gate::Spec,
            "implementation" | "implement" => Gate::Implementation,
            "validate" | "qa" => Gate::Validate,
            "reviewer" | "review" => Gate::Reviewer,
            _ => {
                return Err(
                    "That is no gate. Name spec, implementation, validate or reviewer, or none."
                        .into(),
                );
            }
        },
    ))
}

/// An id at the start of a line begins the next answer. After the first, it needs its colon.
fn answers(text: &str) -> Result<Vec<(Option<String>, String)>, String> {
    let start = regex!(
        r"(?i)^\s*(/caf-answer:?\s*)?(?:(?:[-*+]\s+)?\**(Q-?\d+[a-z]?)\**(\s*[:：]\**|\s|$))?"
    );
    let mut answers: Vec<(Option<String>, String)> = Vec::new();
    // A reply by e-mail quotes what it answers.
    for line in text.lines().filter(|line| !line.starts_with('>')) {
        let Some(found) = start.captures(line) else {
            continue;
        };
        let has_colon = found
            .get(3)
            .is_some_and(|end| !end.as_str().trim().is_empty());
        if found.get(1).is_none() && SlashCommand::parse(line).is_some() {
            return Err(
                "A line after the first is another command, or a mistyped one. Send it by itself."
                    .into(),
            );
        }
        match answers.last_mut() {
            Some((_, answer)) if found.get(1).is_none() && !has_colon => {
                *answer += &format!("\n{line}")
            }
            _ => answers.push((
                found.get(2).map(|id| id.as_str().to_owned()),
                line[found[0].len()..].to_owned(),
            )),
        }
    }
    answers
        .iter_mut()
        .for_each(|(_, answer)| *answer = answer.trim().to_owned());
    match answers.is_empty() || answers.iter().any(|(_, answer)| answer.is_empty()) {
        true => Err("An answer is missing. Write it as /caf-answer Q-1: TEXT.".into()),
        false => Ok(answers),
    }
}

#[cfg(test)]
mod tests {
    use super::SlashCommand::*;
    use super::*;

    #[test]
    fn a_command_is_read_as_people_type_it() {
        let answer = |all: &[(&str, &str)]| {
            let owned = |(id, text): &(&str, &str)| {
                ((!id.is_empty()).then(|| id.to_string()), text.to_string())
            };
            Answer(all.iter().map(owned).collect())
        };
        for (comment, expected) in [
            ("\r\n /CAF-Approve-Spec.\r\nThanks", ApproveSpec),
            (
                "/caf-reject-spec: Too\r\nvague",
                RejectSpec("Too\nvague".into()),
            ),
            (
                "/caf-retry-pipeline\nThe runner is back.",
                RetryPipeline(None),
            ),
            (
                "/caf-retry-pipeline\u{a0}`QA`",
                RetryPipeline(Some(Gate::Validate)),
            ),
            ("/caf-fix-review", FixReview(String::new())),
            ("/CAF-Sync please", Sync),
            (
                "/caf-accept ac1, `AC-2b` and AC-3: I read\r\nAC-4",
                Accept(
                    ["ac1", "AC-2b", "AC-3"].map(String::from).into(),
                    "I read\nAC-4".into(),
                ),
            ),
            ("/caf-answer 16\n\n> Q-2: quoted", answer(&[("", "16")])),
            (
                "/caf-answer q1 sixteen\nQ-2 is moot",
                answer(&[("q1", "sixteen\nQ-2 is moot")]),
            ),
            (
                "/caf-answer\n- **Q-1:** a\r\n- Q-2: b",
                answer(&[("Q-1", "a"), ("Q-2", "b")]),
            ),
            (
                "/caf-answer Q-1: a\n/caf-answer Q-2 b",
                answer(&[("Q-1", "a"), ("Q-2", "b")]),
            ),
        ] {
            assert_eq!(
                SlashCommand::parse(comment),
                Some(Ok(expected)),
                "{comment}"
            );
        }
        for comment in [
            "/caf-merge",
            "/caf-accept all",
            "/caf-answer Q-1: a\n/caf-anwser Q-2: b",
            "/caf-answer Q-1:",
            "/caf-answer",
            "/caf-reject-spec",
            "/caf-retry-pipeline x",
        ] {
            assert!(SlashCommand::parse(comment).unwrap().is_err(), "{comment}");
        }
        for comment in [
            "",
            "Try /caf-approve-spec",
            "> /caf-approve-spec",
            "`/caf-approve-spec`",
            "/café",
        ] {
            assert_eq!(SlashCommand::parse(comment), None, "{comment}");
        }
    }
}
