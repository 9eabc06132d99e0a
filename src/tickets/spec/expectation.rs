//! What follows `expect:`.

use super::text::{after, literal, mask_literals};
use crate::judge::{Expectation, OutputCheck};

const AND: &str = r"(?i:(?:\s*[,;]|\s+(?:and|dan|&&?)\s)+\s*)";

enum Clause {
    Exit(i32),
    Output(OutputCheck),
}

pub fn parse(text: &str) -> Result<Expectation, String> {
    let text = text.trim_end_matches('.').trim();
    let masked = mask_literals(text);
    let (mut expectation, mut prose, mut at) = (Expectation::default(), Vec::new(), 0);
    while at < text.len() {
        if let Some((clause, rest)) = clause(&expectation, &text[at..])? {
            match clause {
                Clause::Exit(code) => expectation.exit = Some(code),
                Clause::Output(check) => expectation.output.push(check),
            }
            at = text.len() - rest.len();
        }
        let and = regex!(AND)
            .find_at(&masked, at)
            .map_or(text.len()..text.len(), |found| found.range());
        prose.extend(Some(text[at..and.start].trim()).filter(|words| !words.is_empty()));
        at = and.end;
    }
    expectation.prose = Some(prose.join(", ")).filter(|words| !words.is_empty());
    Ok(expectation)
}

/// The check that the text starts with, and what follows it.
fn clause<'a>(so_far: &Expectation, text: &'a str) -> Result<Option<(Clause, &'a str)>, String> {
    let exit =
        regex!(r"(?i)^[`*]*exits?(?:\s+with)?(?:[\s-]+(?:code|status))?[\s:=`]+([0-9]{1,3})[`*]*");
    let clause = if let Some(found) = exit.captures(text) {
        let code = found[1]
            .parse()
            .ok()
            .filter(|code| so_far.exit.is_none_or(|stated| stated == *code));
        code.map(|code| (Clause::Exit(code), &text[found[0].len()..]))
    } else if let Some(rest) = after(
        regex!(r"(?i)^(?:no\s+output|empty\s+output|output\s+is\s+empty)"),
        text,
    ) {
        ends_clause(rest).then_some((Clause::Output(OutputCheck::Empty), rest))
    } else if let Some(rest) = after(regex!(r"(?i)^output\s+contains:?\s*"), text) {
        quoted(rest).map(|(wanted, rest)| (Clause::Output(OutputCheck::Contains(wanted)), rest))
    } else if let Some(rest) = after(regex!(r"(?i)^output\s+matches:?\s*`?/"), text) {
        Some(regex(rest).map(|(regex, rest)| (Clause::Output(OutputCheck::Matches(regex)), rest))?)
    } else {
        quoted(text)
            .filter(|(_, rest)| ends_clause(rest))
            .and_then(|(wanted, rest)| match so_far.output.last() {
                Some(OutputCheck::Contains(_)) => {
                    Some((Clause::Output(OutputCheck::Contains(wanted)), rest))
                }
                _ => text
                    .starts_with('`')
                    .then_some((Clause::Output(OutputCheck::Equals(wanted)), rest)),
            })
    };
    // With an alternative, the first half alone could fail what the criterion allows.
    let goes_on = regex!(r"^[\pL\pN/-]|(?i)^,?\s+(?:or|atau|unless|if)\s");
    Ok(clause.filter(|(_, rest)| !goes_on.is_match(rest)))
}

fn ends_clause(rest: &str) -> bool {
    regex!("^(?:$|", AND, ")").is_match(rest)
}

fn quoted(text: &str) -> Option<(String, &str)> {
    let (content, rest) = literal(text).filter(|(content, _)| !content.is_empty())?;
    Some((
        if text.starts_with('"') {
            content.replace("\\\"", "\"")
        } else {
            content.to_owned()
        },
        rest,
    ))
}

/// Reads from just after the opening slash.
fn regex(text: &str) -> Result<(String, &str), String> {
    let found = regex!(r"^((?:\\.|[^\\])+?)/([ims]*)`?($|[\s,;])").captures(text);
    let found = found.ok_or(
        "has `output matches /…` with no closing `/`; only the flags i, m and s may follow it",
    )?;
    let regex = if found[2].is_empty() {
        found[1].to_owned()
    } else {
        format!("(?{}){}", &found[2], &found[1])
    };
    match regex::Regex::new(&regex) {
        Ok(_) => Ok((regex, &text[found[0].len() - found[3].len()..])),
        Err(error) => {
            let error = error.to_string();
            let cause = error
                .lines()
                .last()
                .unwrap_or_default()
                .trim_start_matches("error: ");
            Err(format!(
                "has the invalid regular expression /{}/: {cause}",
                &found[1]
            ))
        }
    }
}
