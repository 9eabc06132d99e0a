//! Source text as tokens, in which layout, comments and the choice of quotes no longer show.

use std::cell::Cell;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::paths::Language;

pub type Span = Range<usize>;

pub const DEEPEST_NESTING: usize = 256;
/// Ordinary code takes under a tenth of this. Without a bound, odd text takes quadratic time.
const STEPS_PER_BYTE: usize = 200;

struct Token {
    /// A string is `"` and its content.
    text: String,
    line: usize,
    /// Set for the first token of a line.
    indent: Option<usize>,
    /// The last token of the bracket that this one opens, else this one.
    closer: usize,
    /// The bracket around it.
    opener: Option<usize>,
}

pub struct Source {
    pub language: Language,
    tokens: Vec<Token>,
    /// At zero, every token reads as empty, which ends each search.
    steps_left: Cell<usize>,
}

fn lexer(language: Language) -> &'static Regex {
    const QUOTED: &str = r#""(?:\\(?s:.)|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"#;
    const SLASHES: &str = r"//.*|/\*(?s:.*?)\*/";
    fn build(comment: &str, string: &str) -> Regex {
        Regex::new(&format!(r"(?<comment>{comment})|(?<string>{string})|(?-u:\w)+|\S")).expect("the pattern is valid")
    }
    static HASH: LazyLock<Regex> =
        LazyLock::new(|| build(r"#.*|\\\r?\n\s*", &format!(r#""""(?s:.*?)"""|'''(?s:.*?)'''|{QUOTED}"#)));
    static SLASH: LazyLock<Regex> = LazyLock::new(|| build(SLASHES, &format!(r"`(?:\\[^`]|[^`])*`|{QUOTED}")));
    static RUST: LazyLock<Regex> = LazyLock::new(|| {
        build(SLASHES, r###"r##"(?s:.*?)"##|r#"(?s:.*?)"#|r"[^"]*"|"(?:\\(?s:.)|[^"\\])*"|'(?:\\.[^']*|[^'\\])'"###)
    });
    match language {
        Language::Python | Language::Shell | Language::Ruby => &HASH,
        Language::Rust => &RUST,
        Language::JavaScript | Language::Go | Language::Other => &SLASH,
    }
}

/// The length of the JavaScript regular expression at the start of `rest`, whose quotes and brackets do not pair.
fn regex_literal(rest: &str, previous: Option<&Token>) -> Option<usize> {
    static LITERAL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^/(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n\[])+/").expect("the pattern is valid"));
    previous.filter(|token| ["(", ",", "=", ":", "["].contains(&token.text.as_str()))?;
    LITERAL.find(rest).map(|found| found.end())
}

/// How far the lexer may have looked for the end of a comment or string that `word` did not open after all.
fn searched_in_vain(word: &str, rest: &str, language: Language) -> usize {
    let has_slashes = !matches!(language, Language::Python | Language::Shell | Language::Ruby);
    match (word, language) {
        ("/", _) if has_slashes && rest.starts_with('*') => rest.len(),
        ("r", Language::Rust) if rest.starts_with("#\"") || rest.starts_with("##\"") => rest.len(),
        ("\"", Language::Rust) => rest.len(),
        ("\"" | "'", _) | ("/", Language::JavaScript) => rest.find('\n').unwrap_or(rest.len()),
        _ => 0,
    }
}

/// Those of `spans`, which are in order, that start in `outer`.
pub fn starting_in<'a>(spans: &'a [Span], outer: &Span) -> &'a [Span] {
    let spans = &spans[spans.partition_point(|span| span.start < outer.start)..];
    &spans[..spans.partition_point(|span| span.start < outer.end)]
}

impl Source {
    pub fn new(text: &str, language: Language) -> Self {
        let text = &text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let (mut tokens, mut open) = (Vec::<Token>::new(), Vec::new());
        let (mut position, mut line, mut indent) = (0, 1, Some(0));
        let mut steps_left = (text.len() + 1000) * STEPS_PER_BYTE;
        while let Some(found) = lexer(language).captures_at(text, position) {
            if steps_left == 0 || open.len() > DEEPEST_NESTING {
                return Self { language, tokens: Vec::new(), steps_left: Cell::new(0) };
            }
            let Range { start, mut end } = found.get_match().range();
            let gap = &text[position..start];
            line += gap.matches('\n').count();
            indent = gap.rsplit_once('\n').map(|(_, margin)| margin.len()).or(indent);
            if language == Language::JavaScript && &text[start..end] == "/" {
                end = regex_literal(&text[start..], tokens.last()).map_or(end, |length| start + length);
            }
            let (word, index) = (&text[start..end], tokens.len());
            steps_left = steps_left.saturating_sub(searched_in_vain(word, &text[end..], language));
            if found.name("comment").is_none() {
                let text = if found.name("string").is_some() { unquoted(word) } else { word.to_owned() };
                tokens.push(Token { text, line, indent: indent.take(), closer: index, opener: open.last().copied() });
                match word {
                    "(" | "[" | "{" => open.push(index),
                    ")" | "]" | "}" => open.pop().into_iter().for_each(|opener| tokens[opener].closer = index),
                    _ => {}
                }
            }
            line += word.matches('\n').count();
            position = end;
        }
        Self { language, tokens, steps_left: Cell::new(steps_left) }
    }

    /// Counts work, and says whether more may be done.
    pub fn spend(&self, steps: usize) -> bool {
        self.steps_left.set(self.steps_left.get().saturating_sub(steps));
        !self.is_past_limit()
    }

    /// Whether the text nests too deeply or took too many steps, so that what was read from it is incomplete.
    pub fn is_past_limit(&self) -> bool {
        self.steps_left.get() == 0
    }

    pub fn opener(&self, at: usize) -> Option<usize> {
        self.tokens.get(at)?.opener
    }

    pub fn all(&self) -> Span {
        0..self.tokens.len()
    }

    /// Empty beyond either end.
    pub fn word(&self, at: usize) -> &str {
        self.tokens.get(at).filter(|_| self.spend(1)).map_or("", |token| &token.text)
    }

    pub fn word_before(&self, at: usize, distance: usize) -> &str {
        self.word(at.wrapping_sub(distance))
    }

    /// Whether the tokens from `at` are the space-separated `words`.
    pub fn reads(&self, at: usize, words: &str) -> bool {
        words.split(' ').zip(at..).all(|(word, at)| self.word(at) == word)
    }

    pub fn line(&self, at: usize) -> usize {
        self.tokens.get(at).map_or(1, |token| token.line)
    }

    pub fn indent(&self, at: usize) -> Option<usize> {
        self.spend(1);
        self.tokens.get(at)?.indent
    }

    /// What follows the token, or the whole bracket that it opens.
    pub fn after(&self, at: usize) -> usize {
        self.tokens.get(at).map_or(at, |token| token.closer + 1)
    }

    /// `at` and the later tokens of the same bracket, without those of nested ones.
    pub fn siblings(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(at), |&at| Some(self.after(at)))
            .take_while(|&at| !["", ")", "]", "}"].contains(&self.word(at)))
    }

    /// From `at` up to the first later sibling that `ends` it.
    fn until(&self, at: usize, ends: impl Fn(usize) -> bool) -> Span {
        let last = self.siblings(at).take_while(|&next| next == at || !ends(next)).last();
        at..last.map_or(at, |last| self.after(last))
    }

    pub fn statement(&self, at: usize) -> Span {
        let wraps = !matches!(self.language, Language::Python | Language::Shell);
        let joins = |word: &str| wraps && [".", "=", "&", "|", "+", "?", ":"].contains(&word);
        self.until(at, |next| {
            [";", ","].contains(&self.word(next))
                || (self.indent(next).is_some() && !joins(self.word(next)) && !joins(self.word_before(next, 1)))
        })
    }

    /// One element of a list.
    pub fn element(&self, at: usize) -> Span {
        self.until(at, |next| self.word(next) == ",")
    }

    /// From `at` to the end of its body: the lines indented under it in Python, else the next braces.
    pub fn block(&self, at: usize) -> Span {
        if self.language == Language::Python {
            let margin = (0..=at).rev().find_map(|at| self.indent(at));
            return self.until(at, |next| self.indent(next).is_some() && self.indent(next) <= margin);
        }
        let end = self.siblings(at).find(|&next| ["{", ";"].contains(&self.word(next)));
        at..self.after(end.unwrap_or(at))
    }

    /// The tokens that a formatter neither adds nor removes, with their places.
    pub fn significant(&self, span: Span) -> impl Iterator<Item = (usize, &str)> {
        span.take_while(|_| !self.is_past_limit())
            .filter(|&at| !["(", ")", "{", "}", ",", ";"].contains(&self.word(at)))
            .map(|at| {
                let is_key = self.language == Language::JavaScript && self.word(at + 1) == ":";
                (at, if is_key { self.word(at).trim_start_matches('"') } else { self.word(at) })
            })
    }

    /// Equal for two pieces of code that differ only in format.
    pub fn fingerprint(&self, span: Span) -> String {
        // One long string may be part of many pieces.
        let words = self.significant(span).map(|(_, word)| word).take_while(|word| self.spend(word.len()));
        words.collect::<Vec<_>>().join(" ")
    }
}

fn unquoted(literal: &str) -> String {
    let literal = literal.trim_start_matches('r').trim_matches('#');
    let width = if literal.len() >= 6 && (literal.starts_with("\"\"\"") || literal.starts_with("'''")) { 3 } else { 1 };
    format!("\"{}", literal[width..literal.len() - width].replace("\\\"", "\"").replace("\\'", "'"))
}
