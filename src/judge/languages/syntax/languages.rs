//! The languages that have a grammar.

use std::sync::OnceLock;

use tree_sitter::Query;

use super::lines;

pub struct Language {
    extensions: &'static str,
    pub grammar: fn() -> tree_sitter::Language,
    patterns: &'static str,
    query: OnceLock<Query>,
    fault_patterns: &'static str,
    fault_query: OnceLock<Query>,
}

macro_rules! language {
    ($extensions:literal, $grammar:expr, $($file:literal),+) => {
        Language {
            extensions: $extensions,
            grammar: || $grammar.into(),
            patterns: concat!($(include_str!(concat!("queries/", $file))),+),
            query: OnceLock::new(),
            fault_patterns: concat!($(include_str!(concat!("queries/faults/", $file))),+),
            fault_query: OnceLock::new(),
        }
    };
}

/// Where two have an extension, the second gets what the first cannot parse: TSX reads most Flow types.
pub static LANGUAGES: [Language; 8] = [
    language!("py", tree_sitter_python::LANGUAGE, "python.scm"),
    language!("js jsx mjs cjs", tree_sitter_javascript::LANGUAGE, "javascript.scm"),
    language!("ts mts cts", tree_sitter_typescript::LANGUAGE_TYPESCRIPT, "javascript.scm", "typescript.scm"),
    language!("tsx js jsx", tree_sitter_typescript::LANGUAGE_TSX, "javascript.scm", "typescript.scm"),
    language!("rs", tree_sitter_rust::LANGUAGE, "rust.scm"),
    language!("go", tree_sitter_go::LANGUAGE, "go.scm"),
    language!("java", tree_sitter_java::LANGUAGE, "java.scm"),
    language!("rb", tree_sitter_ruby::LANGUAGE, "ruby.scm"),
];

impl Language {
    pub fn all_for(path: &str) -> impl Iterator<Item = &'static Self> {
        LANGUAGES.iter().filter(move |language| language.extensions.split(' ').any(|one| one == extension(path)))
    }

    /// Compiled on first use, which costs more than parsing most files.
    pub fn query(&self) -> &Query {
        self.query.get_or_init(|| Query::new(&(self.grammar)(), self.patterns).expect("the query fits its grammar"))
    }

    /// Where a fault can be put, and where none should.
    pub fn fault_query(&self) -> &Query {
        self.fault_query
            .get_or_init(|| Query::new(&(self.grammar)(), self.fault_patterns).expect("the query fits its grammar"))
    }
}

pub fn extension(path: &str) -> &str {
    path.rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// Whether the file is in a language that is read, with a grammar or by the line.
pub fn is_readable(path: &str) -> bool {
    Language::all_for(path).next().is_some() || lines::Style::of(extension(path)).is_some()
}
