//! Patterns that are cheap to compile, since every run of caf compiles them anew.
//!
//! They ignore case in ASCII only, and know no Unicode class but `\s`, `\S` and `\p{Pd}`. For the others there is
//! `regex!`, which costs more than reading a whole spec, so an ordinary spec must not reach it.

const SPACES: &str = "\t-\r \u{85}\u{a0}\u{1680}\u{2000}-\u{200a}\u{2028}\u{2029}\u{202f}\u{205f}\u{3000}";
const DASHES: &str = "\\-\u{58a}\u{5be}\u{1400}\u{1806}\u{2010}-\u{2015}\u{2e17}\u{2e1a}\u{2e3a}\u{2e3b}\u{2e40}\u{2e5d}\
    \u{301c}\u{3030}\u{30a0}\u{fe31}\u{fe32}\u{fe58}\u{fe63}\u{ff0d}\u{10d6e}\u{10ead}";

/// The parts joined, and compiled once.
macro_rules! pattern {
    ($($part:expr),+ $(,)?) => {{
        static COMPILED: std::sync::LazyLock<regex_lite::Regex> =
            std::sync::LazyLock::new(|| $crate::spec::pattern::compile(&[$($part),+].concat()));
        &*COMPILED
    }};
}
pub(super) use pattern;

pub fn compile(source: &str) -> regex_lite::Regex {
    let (mut spelled, mut in_class, mut rest) = (String::new(), false, source);
    while let Some(at) = rest.find(['\\', '[', ']']) {
        let length = match rest.as_bytes()[at..] {
            [b'\\', b'p', ..] => r"\p{Pd}".len(),
            [b'\\', ..] => 2,
            _ => 1,
        };
        let token = &rest[at..at + length];
        in_class = token == "[" || (in_class && token != "]");
        let (open, close) = if in_class { ("", "") } else { ("[", "]") };
        spelled.push_str(&rest[..at]);
        spelled.extend(match token {
            r"\s" => [open, SPACES, close],
            r"\S" => ["[^", SPACES, "]"],
            r"\p{Pd}" => [open, DASHES, close],
            _ => ["", token, ""],
        });
        rest = &rest[at + length..];
    }
    regex_lite::Regex::new(&(spelled + rest)).expect("a valid pattern")
}

/// Where `word` stands in any ASCII case. Much quicker than a search with a pattern.
pub fn places_of(word: &'static str, text: &str) -> impl Iterator<Item = usize> {
    let (word, first) = (word.as_bytes(), word.as_bytes()[0] | 0x20);
    let windows = text.as_bytes().windows(word.len()).enumerate();
    windows.filter(move |(_, window)| window[0] | 0x20 == first && window.eq_ignore_ascii_case(word)).map(|(at, _)| at)
}

pub fn mentions(word: &'static str, text: &str) -> bool {
    places_of(word, text).next().is_some()
}

/// `\pL`.
pub fn is_letter(c: char) -> bool {
    c.is_alphabetic() && (c < '\u{250}' || regex!(r"\pL").is_match(c.encode_utf8(&mut [0; 4])))
}

#[test]
fn the_classes_are_unicodes() {
    let all: String = ('\0'..'\u{11000}').collect();
    for class in [r"\s", r"\p{Pd}", r"[_\s\p{Pd}\]]"] {
        let expected: Vec<_> = regex::Regex::new(class).unwrap().find_iter(&all).map(|found| found.start()).collect();
        let cheap = compile(class);
        assert_eq!(cheap.find_iter(&all).map(|found| found.start()).collect::<Vec<_>>(), expected, "{class}");
    }
}
