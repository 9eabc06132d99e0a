//! Source text as words, in which layout, comments and the choice of quotes no longer show.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::capture::{Capture, Role, Span, starting_in};

pub struct Code {
    /// The words, each followed by a space. A string is `"` and its content.
    text: String,
    /// Where each word starts in the source, and its place in `text`.
    words: Vec<(usize, Span)>,
    line_ends: Vec<usize>,
}

impl Code {
    /// The captures must be in order.
    pub(super) fn new(source: &str, captures: &[Capture]) -> Self {
        let line_ends = source.match_indices('\n').map(|(at, _)| at).collect();
        let (mut code, mut done) = (
            Self {
                text: String::new(),
                words: Vec::new(),
                line_ends,
            },
            0,
        );
        let mut string_end = None;
        for Capture { role, span, .. } in captures {
            if span.start >= done && matches!(role, Role::Comment | Role::Key | Role::String) {
                code.push_words(source, done..span.start);
                match role {
                    Role::Key => code.push(span.start, &unquoted(&source[span.clone()])),
                    Role::String
                        if string_end == Some(done)
                            && source[done..span.start].trim().is_empty() =>
                    {
                        code.extend_last(&unquoted(&source[span.clone()]))
                    }
                    Role::String => code.push(
                        span.start,
                        &format!("\"{}", unquoted(&source[span.clone()])),
                    ),
                    _ => {}
                }
                done = span.end;
                string_end = (*role == Role::String).then_some(done);
            }
        }
        code.push_words(source, done..source.len());
        code
    }

    /// Leaves out the signs that a formatter adds and removes.
    fn push_words(&mut self, source: &str, span: Span) {
        for word in regex!(r"[[:word:][^[:ascii:]\s\u{feff}]]+|[^\s(){},;\\\u{feff}]")
            .find_iter(&source[span.clone()])
        {
            self.push(span.start + word.start(), word.as_str());
        }
    }

    fn push(&mut self, at: usize, word: &str) {
        self.words
            .push((at, self.text.len()..self.text.len() + word.len()));
        self.text.extend([word, " "]);
    }

    /// Strings that stand side by side are one.
    fn extend_last(&mut self, more: &str) {
        if let Some((_, place)) = self.words.last_mut() {
            self.text.insert_str(place.end, more);
            place.end += more.len();
        }
    }

    /// Equal for two pieces of code that differ only in format.
    pub fn of(&self, span: &Span) -> &str {
        let words = starting_in(&self.words, span, |(at, _)| *at);
        words
            .first()
            .zip(words.last())
            .map_or("", |((_, first), (_, last))| {
                &self.text[first.start..last.end]
            })
    }

    /// Stands for [`Self::of`] where many pieces are compared.
    pub fn fingerprint(&self, span: &Span) -> u64 {
        BuildHasherDefault::<DefaultHasher>::new().hash_one(self.of(span))
    }

    /// The words of [`Self::of`], of which a string is one.
    pub fn words_in(&self, span: &Span) -> Vec<&str> {
        starting_in(&self.words, span, |(at, _)| *at)
            .iter()
            .map(|(_, place)| &self.text[place.clone()])
            .collect()
    }

    /// Each word with its line.
    pub fn words(&self) -> impl Iterator<Item = (&str, usize)> {
        self.words
            .iter()
            .map(|(at, place)| (&self.text[place.clone()], self.line(*at)))
    }

    /// The line of a byte, from 1.
    pub fn line(&self, at: usize) -> usize {
        self.line_ends.partition_point(|&end| end < at) + 1
    }
}

fn unquoted(literal: &str) -> String {
    let quoted = literal.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '#');
    let prefix = literal[..literal.len() - quoted.len()].replace(['r', '#'], "");
    let quotes = ["\"\"\"", "'''", "\"", "'", "`"];
    let content = quotes.iter().find_map(|quote| {
        quoted
            .trim_end_matches('#')
            .strip_prefix(quote)?
            .strip_suffix(quote)
    });
    prefix
        + &content
            .unwrap_or(quoted)
            .replace("\r\n", "\n")
            .replace("\\\"", "\"")
            .replace("\\'", "'")
}
