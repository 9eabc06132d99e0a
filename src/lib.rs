//! The `caf` command. Its interface is the command line; this library has no other API.

/// A fixed pattern, whole or in parts, compiled once.
macro_rules! regex {
    ($($part:expr),+ $(,)?) => {{
        static REGEX: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new(&[$(&$part[..]),+].concat()).expect("the pattern is valid"));
        &*REGEX
    }};
}

/// Declares an enum whose variants have one public spelling, for files, JSON and messages.
macro_rules! spelled {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        pub enum $name { $($(#[$doc])* #[serde(rename = $text)] $variant),+ }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.pad(match self { $(Self::$variant => $text),+ })
            }
        }
    };
}

mod cli;
mod judge;
mod sys;
mod tickets;

/// For `sys`, which names no language.
fn toolings() -> impl Iterator<Item = &'static dyn sys::tools::Tooling> {
    judge::languages::LANGUAGES
        .iter()
        .map(|language| *language as _)
}

#[doc(hidden)]
pub use cli::main;
