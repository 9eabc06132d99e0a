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
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    pub path: String,
    pub weight: Weight,
    pub line: usize,
    pub what: String,
}

impl Finding {
    pub fn new(path: &str, line: usize, what: impl Into<String>) -> Self {
        Self {
            path: path.to_owned(),
            weight: Weight::Loss,
            line,
            what: what.into(),
        }
    }

    pub fn weighing(self, weight: Weight) -> Self {
        Self { weight, ..self }
    }
}
