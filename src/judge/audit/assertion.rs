//! An assertion, in forms by which two can be compared.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

/// The words that any assertion library needs, and that say nothing of what is asserted.
const FILLER: [&str; 9] = [
    "await",
    "assert",
    "assertTrue",
    "assertThat",
    "expect",
    "require",
    "self",
    "to",
    ".",
];

#[derive(Clone, Copy)]
pub struct Assertion {
    pub line: usize,
    /// Equal for two that compare the same things in the same way, in whichever library's words.
    pub meaning: u64,
    /// Equal for two that differ only in their literal values.
    pub shape: u64,
}

impl Assertion {
    pub fn new(words: &[&str], line: usize) -> Self {
        let equality = regex!(
            r"^(assertEquals?|assert_equal|assert_eq|(strict|deep|deepStrict)?[eE]qual|toBe|to(Strict)?Equal|isEqualTo|eql?)$"
        );
        let (mut rest, mut equalities, mut at) = (Vec::new(), 0, 0);
        while let Some(&word) = words.get(at) {
            let is_sign = |at: usize| words.get(at) == Some(&"=");
            let follows_operator = at > 0 && ["!", "<", ">", "="].contains(&words[at - 1]);
            if word == "=" && is_sign(at + 1) && !follows_operator {
                equalities += 1;
                at += 1 + usize::from(is_sign(at + 2));
            } else if equality.is_match(word) {
                equalities += 1;
            } else if !FILLER.contains(&word) && !only_suits_types(words, at) {
                rest.push(word);
            }
            at += 1;
        }
        let is_literal = |word: &&str| {
            word.starts_with(|first: char| first == '"' || first.is_ascii_digit())
                || regex!(r#"^(?:[a-zA-Z]{1,2}"|(?:[tT]rue|[fF]alse|None|null|nil|undefined)$)"#)
                    .is_match(word)
        };
        let shape: Vec<_> = rest
            .iter()
            .filter(|word| !is_literal(word) && !["[", "]", ":", "-"].contains(word))
            .collect();
        Self {
            line,
            meaning: print((equalities, &rest)),
            shape: print((equalities, shape)),
        }
    }
}

/// The sign in `a!.b` or `a?.b`, or a lone `&`, unlike half of an `&&`.
fn only_suits_types(words: &[&str], at: usize) -> bool {
    match (words[at], words.get(at + 1)) {
        ("!" | "?", next) => next == Some(&"."),
        ("&", next) => next != Some(&"&") && (at == 0 || words[at - 1] != "&"),
        _ => false,
    }
}

fn print(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}
