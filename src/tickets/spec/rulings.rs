//! An agent's lines on single things, such as `- BT-1: CODE_WRONG — it also removes the other tags`.

use super::document::{Document, Place};
use crate::tickets::pipeline::{Ruling, Rulings, Word};

const WORDS: [(&str, Word); 8] = [
    ("AC", Word::Asserts),
    ("AC", Word::DoesNotAssert),
    ("N", Word::Met),
    ("N", Word::NotMet),
    ("N", Word::ChangesSpec),
    ("BT", Word::TestWrong),
    ("BT", Word::NeedsHuman),
    ("BT", Word::CodeWrong),
];

pub fn rulings(text: &str) -> Rulings {
    let document = Document::parse(text);
    let mut all = Rulings::new();
    for line in 0..document.lines.len() {
        let Some((ids, mut ruling)) = ruling_in(&document, line) else {
            continue;
        };
        for next in continuation(&document, line) {
            ruling.why = format!("{} {}", ruling.why, document.text(next))
                .trim()
                .into();
        }
        for id in ids {
            if all
                .get(&id)
                .is_none_or(|earlier| earlier.word < ruling.word)
            {
                all.insert(id, ruling.clone());
            }
        }
    }
    all
}

/// The lines of every ruling.
pub fn lines(document: &Document) -> impl Iterator<Item = usize> {
    let firsts = (0..document.lines.len()).filter(|line| ruling_in(document, *line).is_some());
    firsts.flat_map(|first| [first].into_iter().chain(continuation(document, first)))
}

fn continuation(document: &Document, first: usize) -> impl Iterator<Item = usize> {
    (first + 1..document.lines.len()).take_while(|&at| {
        let line = &document.lines[at];
        line.place == Place::Text
            && !line.opens
            && !document.text(at).is_empty()
            && ruling_in(document, at).is_none()
    })
}

/// With the ids that open its line.
fn ruling_in(document: &Document, at: usize) -> Option<(Vec<String>, Ruling)> {
    let line = &document.lines[at];
    if line.place != Place::Text && !line.in_table {
        return None;
    }
    let text = document
        .text(at)
        .replace("\\_", "_")
        .replace('\u{2011}', "-");
    let next_id = regex!(r"(?i)^[\W_]*(?:(?:x\]|and)[\W_]+)?(AC|N|BT)-?0*(\d+(?:\.\d+)*[a-z]?)\b");
    let (mut ids, mut rest) = (Vec::new(), text.as_str());
    while let Some((whole, [prefix, number])) = next_id.captures(rest).map(|found| found.extract())
    {
        ids.push((prefix.to_uppercase(), number.to_lowercase()));
        rest = &rest[whole.len()..];
    }
    let kind = ids.first()?.0.clone();
    let known = |word: &str| {
        let word = word.to_uppercase().replace([' ', '-'], "_");
        let found = WORDS
            .into_iter()
            .find(|(of, known)| *of == kind && known.to_string() == word);
        found.map(|(_, word)| word)
    };
    let (word, rest) = first_phrase(rest, known).or_else(|| only_in_capitals(rest, known))?;
    let is_template = rest.trim_start().starts_with('|') && !line.in_table;
    let why = rest
        .trim_start_matches(['—', '–', '→', ':', '.', ',', ';', '|', '-', ' ', '*', '_'])
        .trim_end_matches(['|', ' '])
        .into();
    let ids = ids
        .iter()
        .filter(|(prefix, _)| *prefix == kind)
        .map(|(prefix, number)| format!("{prefix}-{number}"));
    (!is_template).then(|| (ids.collect(), Ruling { word, why }))
}

/// In any letter case, the word must be the whole phrase: `asserts nothing` is not ASSERTS.
fn first_phrase(text: &str, known: impl Fn(&str) -> Option<Word>) -> Option<(Word, &str)> {
    let phrase = regex!(
        r"(?i)^(?:\s*\([^()]*\))?[\W_]+([a-z]+(?:[ _-][a-z]+)*?)[*_`]*\s*($|[—–:.,;(|].*|- .*)"
    );
    let [word, rest] = phrase.captures(text)?.extract().1;
    Some((known(word)?, rest))
}

/// In capitals it may stand anywhere, unless another does too, or it is denied.
fn only_in_capitals(text: &str, known: impl Fn(&str) -> Option<Word>) -> Option<(Word, &str)> {
    let capitals =
        regex!(r"((?:not|n't|no) +[*_`]*)?\b([A-Z]+(?:[ _][A-Z]{2,})*)\b`?").captures_iter(text);
    let mut words = capitals.filter_map(|found| {
        Some((
            known(&found[2])?,
            found.get(1).is_some(),
            found.get(0)?.end(),
        ))
    });
    let (word, is_denied, end) = words.next()?;
    (!is_denied && words.all(|(other, ..)| other == word)).then(|| (word, &text[end..]))
}

#[test]
fn a_ruling_is_read_however_it_is_set_and_never_out_of_prose() {
    for (text, expected) in [
        (
            "- BT-1: CODE_WRONG — it removes\n  too much",
            "BT-1 CODE_WRONG it removes too much",
        ),
        (
            "\u{feff}**bt1**: *Test wrong*. No such rule.\r\n",
            "BT-1 TEST_WRONG No such rule.",
        ),
        ("1. BT-2 (`test_a`) - `NEEDS_HUMAN`", "BT-2 NEEDS_HUMAN "),
        (
            "| Id | Word | Why |\n|---|---|---|\n| AC-7b | DOES NOT ASSERT | no search |",
            "AC-7b DOES_NOT_ASSERT no search",
        ),
        (
            "- [x] **BT-2** (`a.py::t(1)`): **TEST\\_WRONG** → x",
            "BT-2 TEST_WRONG x",
        ),
        (
            "- N\u{2011}1: NOT_MET because half",
            "N-1 NOT_MET because half",
        ),
        (
            "- BT-3 a.py::t — Ruling: TEST_WRONG -- x",
            "BT-3 TEST_WRONG x",
        ),
        (
            "- BT-5, BT-6 and BT-7: CODE_WRONG",
            "BT-5 CODE_WRONG BT-6 CODE_WRONG BT-7 CODE_WRONG ",
        ),
        (
            "| Id | Test | Ruling |\n|---|---|---|\n| BT-1 | t | TEST_WRONG |",
            "BT-1 TEST_WRONG ",
        ),
        (
            "- N-1 is not MET\n- BT-1 may be CODE_WRONG or TEST_WRONG",
            "",
        ),
        ("N-1: NOT_MET - half\nN-1: MET", "N-1 NOT_MET half"),
        (
            "- AC-1: asserts nothing of use\n- N-1: CODE_WRONG\n- BT-1: TEST_WRONG | CODE_WRONG",
            "",
        ),
        ("```\n- BT-1: TEST_WRONG\n```\n> - N-1: MET", ""),
    ] {
        let read = rulings(text)
            .into_iter()
            .map(|(id, Ruling { word, why })| format!("{id} {word} {why}"));
        assert_eq!(read.collect::<String>(), expected, "{text}");
    }
}
