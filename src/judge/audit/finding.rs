//! One sign that tests or checks were weakened.

/// The heaviest sorts first, so that a long list never hides it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    Unread,
    Loss,
    Rewrite,
    NewValue,
}

/// The line is the old file's for what is gone, else the new file's.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    pub path: String,
    pub weight: Weight,
    pub line: usize,
    pub what: String,
    pub about: About,
}

/// The path and first line of a test.
pub type TestPlace = (String, usize);

/// What can show a finding to be harmless.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum About {
    Other,
    RemovedTest {
        old: TestPlace,
        /// It names something that the change takes out of the code.
        is_of_removed_code: bool,
    },
    Assertion {
        old: TestPlace,
        new: TestPlace,
    },
    Skip {
        old: TestPlace,
        new: TestPlace,
    },
    /// A comment or attribute, with these words, that silences one rule of a linter in one place.
    Exception(String),
}

impl Finding {
    pub fn new(path: &str, line: usize, what: impl Into<String>) -> Self {
        Self {
            path: path.to_owned(),
            weight: Weight::Loss,
            line,
            what: what.into(),
            about: About::Other,
        }
    }

    pub fn weighing(self, weight: Weight) -> Self {
        Self { weight, ..self }
    }

    pub fn about(self, about: About) -> Self {
        Self { about, ..self }
    }
}
