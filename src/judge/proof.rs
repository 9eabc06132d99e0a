//! What the judge is asked to prove.

#[derive(Clone, Debug, PartialEq)]
pub struct Criterion {
    /// Normalised: `AC-1`, `AC-7b`.
    pub id: String,
    pub line: usize,
    /// Without the id and the proof.
    pub text: String,
    /// Empty if there is no `Verify:`.
    pub proofs: Vec<Proof>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Proof {
    /// `None` if the spec names no file.
    Test(Option<TestRef>),
    Command {
        line: String,
        expect: Expectation,
    },
    Manual(String),
    /// Prose, or a command with a placeholder.
    Prose(String),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TestRef {
    pub path: String,
    pub name: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Expectation {
    /// As stated. `None` means 0.
    pub exit: Option<i32>,
    pub output: Vec<OutputCheck>,
    /// What is left over, which caf cannot check.
    pub prose: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum OutputCheck {
    Contains(String),
    /// A valid regular expression.
    Matches(String),
    Equals(String),
    Empty,
}
