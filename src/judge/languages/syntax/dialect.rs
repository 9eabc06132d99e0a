//! What caf needs to read a language's source files.

use std::sync::OnceLock;

use regex::Regex;
use tree_sitter::Query;

pub struct Dialect {
    /// Where two have an extension, the second gets what the first cannot parse.
    pub grammars: &'static [Grammar],
    pub probe: Probe,
    /// For a language in which a build for each mutant would take long.
    pub switch: Option<Switch>,
    /// True, false and nothing.
    pub literals: [&'static str; 3],
    pub empty_statement: &'static str,
    pub is_compiled: bool,
    /// Its compiler may refuse a variable that is not used.
    pub refuses_unused: bool,
    /// A source file may hold its own tests.
    pub inline_tests: bool,
    /// Its tests are functions, which a runner calls by their names.
    pub tests_are_functions: bool,
    /// A test must import a helper of another file.
    pub imports_helpers: bool,
    /// In a path: only tests can be there, whatever the file holds.
    pub always_tests: Pattern,
    /// In a file's text: it holds tests, or is written for them.
    pub shows_tests: Pattern,
    /// In a file's text: it defines something for other code, beside any tests.
    pub offers_code: Pattern,
    /// In a test's words: it can fail, beside the ways that all languages have.
    pub asserts: Pattern,
    /// In a test's words: it is there to be compiled.
    pub needs_no_assertion: Pattern,
    /// Before a test's name: its runner may call it anything.
    pub any_title: Pattern,
    /// Whether an assertion is true whatever it holds, by a trap of this language.
    pub is_always_true: fn(&str) -> bool,
    /// At a comment's start: it changes what the program does.
    pub directives: Pattern,
    /// In a file: a program reads its comments or docstrings, so they are code.
    pub reads_comments: Pattern,
    /// In production code: it asks whether it runs under a test.
    pub asks_for_tests: Pattern,
    /// It tells a linter or a type checker to look away. What is no comment is captured as `attribute`.
    pub suppressions: Pattern,
}

/// How a language notes that a statement runs. In each text, `{id}` is the probe's number, `{file}` its file's, and
/// `{folder}` the place for the notes.
pub struct Probe {
    /// An expression without a value, or else a statement.
    pub call: &'static str,
    /// What goes before and after an expression, so that `{call}` comes first.
    pub around: [&'static str; 2],
    /// Goes before the file's first line.
    pub beginning: &'static str,
    /// Goes where the query captures `imports`.
    pub imports: &'static str,
    /// Goes at the file's end. `{helper}` is the helper's text as a string.
    pub ending: &'static str,
    /// Its name in the folder, and its text.
    pub helper: (&'static str, &'static str),
    /// Statements outside functions run when their file is loaded.
    pub runs_at_load: bool,
}

impl Probe {
    pub const NONE: Self = Self {
        call: "",
        around: ["", ""],
        beginning: "",
        imports: "",
        ending: "",
        helper: ("", ""),
        runs_at_load: false,
    };
}

/// How a function gets other bodies, of which a file of caf's chooses one when the program starts.
/// In each text, `{file}` is a number for the source file, and `{choice}` the path of that file of caf's.
pub struct Switch {
    /// At the start of the function's body, with the `{cases}` in it. The choice 0 makes it panic.
    pub around: &'static str,
    /// For the `{body}` with this `{id}`. The second is for a function with a `{result}`.
    pub cases: [&'static str; 2],
    /// Goes where the query captures `imports`.
    pub imports: &'static str,
    pub ending: &'static str,
    /// In a body: it would do something else if it were moved there.
    pub unfit: Pattern,
    /// In the output of a build: the file and the line of an error.
    pub error: Pattern,
}

pub struct Grammar {
    pub extensions: &'static [&'static str],
    pub language: fn() -> tree_sitter::Language,
    /// Its macros can stand for any tokens, so what does not parse is no sign of broken code.
    pub has_macros: bool,
    /// By [`Topic`].
    patterns: [&'static str; 3],
    queries: [OnceLock<Query>; 3],
}

#[derive(Clone, Copy)]
pub enum Topic {
    Tests,
    /// Where a fault can be put, and where none should.
    Faults,
    Statements,
}

impl Grammar {
    pub const fn new(
        extensions: &'static [&'static str],
        language: fn() -> tree_sitter::Language,
        tests: &'static str,
        faults: &'static str,
        statements: &'static str,
    ) -> Self {
        Self {
            extensions,
            language,
            has_macros: false,
            patterns: [tests, faults, statements],
            queries: [const { OnceLock::new() }; 3],
        }
    }

    pub const fn with_macros(mut self) -> Self {
        self.has_macros = true;
        self
    }

    /// Compiled on first use, which costs more than parsing most files.
    pub fn query(&self, topic: Topic) -> &Query {
        self.queries[topic as usize].get_or_init(|| {
            Query::new(&(self.language)(), self.patterns[topic as usize])
                .expect("the query fits its grammar")
        })
    }
}

/// A regular expression, compiled on first use. An empty one finds nothing.
pub struct Pattern(&'static str, OnceLock<Regex>);

impl Pattern {
    pub const fn new(source: &'static str) -> Self {
        Self(source, OnceLock::new())
    }

    pub fn regex(&self) -> &Regex {
        let source = if self.0.is_empty() {
            r"[^\s\S]"
        } else {
            self.0
        };
        self.1
            .get_or_init(|| Regex::new(source).expect("the pattern is valid"))
    }

    pub fn is_match(&self, text: &str) -> bool {
        !self.0.is_empty() && self.regex().is_match(text)
    }
}
