//! One sign that tests were weakened.

/// The line is the old file's for what is gone, else the new file's.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    pub path: String,
    /// False sorts first, so that a long list never hides that a file went unread.
    was_read: bool,
    pub line: usize,
    pub what: String,
}

impl Finding {
    pub fn new(path: &str, line: usize, what: impl Into<String>) -> Self {
        Self { path: path.to_owned(), was_read: true, line, what: what.into() }
    }

    pub fn unread(path: &str, line: usize, what: impl Into<String>) -> Self {
        Self { was_read: false, ..Self::new(path, line, what) }
    }
}
