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
        let Some((id, mut ruling)) = ruling_in(&document, line) else {
            continue;
        };
        for next in continuation(&document, line) {
            ruling.why = format!("{} {}", ruling.why, document.text(next))
                .trim()
                .into();
        }
        if all
            .get(&id)
            .is_none_or(|earlier| earlier.word < ruling.word)
        {
            all.insert(id, ruling);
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

fn ruling_in(document: &Document, at: usize) -> Option<(String, Ruling)> {
    let line = &document.lines[at];
    if line.place != Place::Text && !line.in_table {
        return None;
    }
    // The word must end its phrase: `asserts nothing` is not ASSERTS.
    let pattern = regex!(
        r"(?i)^[\W_]*(AC|N|BT)-?0*(\d+(?:\.\d+)*[a-z]?)\b(?:\s*\([^()]*\))?[\W_]+([a-z]+(?:[ _-][a-z]+)*?)[*_`]*\s*($|[—–:.,;(|].*|- .*)"
    );
    let [prefix, number, word, rest] = pattern.captures(document.text(at))?.extract().1;
    let prefix = prefix.to_uppercase();
    let word = word.to_uppercase().replace([' ', '-'], "_");
    let (_, word) = WORDS
        .into_iter()
        .find(|(of, known)| *of == prefix && known.to_string() == word)?;
    let is_template = rest.starts_with('|') && !line.in_table;
    let why = rest
        .trim_start_matches(['—', '–', ':', '.', ',', ';', '|', '-', ' ', '*'])
        .trim_end_matches(['|', ' '])
        .into();
    (!is_template).then(|| {
        (
            format!("{prefix}-{}", number.to_lowercase()),
            Ruling { word, why },
        )
    })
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
