//! What a test is called, and what became of it.

use serde::{Deserialize, Serialize};

/// The same in every run of the test.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TestId {
    /// The file in which its runner found it, from the repository's root, if the runner says so.
    pub file: Option<String>,
    /// The class, package or test program that it is in, where the runner names that in place of a file.
    pub suite: Option<String>,
    /// The groups around it, outermost first, and then its own title. Empty for a whole file or suite.
    pub titles: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Outcome {
    /// Also a test that is expected to fail.
    Skipped,
    Passed,
    Failed,
    /// A file or package that could not be built or imported.
    Unloadable,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TestResult {
    pub id: TestId,
    pub outcome: Outcome,
    /// Further files that it belongs to: where a mixin defines it, or where a runner that names no file has it from.
    #[serde(default)]
    pub sources: Vec<String>,
    /// Beside the first, as when several of its subtests fail.
    #[serde(default)]
    pub more_failures: usize,
    /// The start of what a failure says, where the runner gives it.
    #[serde(default)]
    pub message: Option<String>,
    /// It failed because a name or module that the test itself uses is missing.
    #[serde(default)]
    pub lacks_name: bool,
    /// How long it took, where the runner says so.
    #[serde(default)]
    pub millis: Option<u64>,
}

impl TestId {
    /// For a person.
    pub fn name(&self) -> String {
        match &self.titles[..] {
            [] => self.file.clone().or(self.suite.clone()).unwrap_or_default(),
            titles => titles.join(" > "),
        }
    }

    /// The same after its file, where that is known.
    pub fn title(&self) -> String {
        match &self.file {
            Some(file) if !self.titles.is_empty() => format!("{file}::{}", self.name()),
            _ => self.name(),
        }
    }

    /// Whether it is the test, or in the group, that these titles name. A group may be left out at the start.
    pub fn is_named(&self, wanted: &[String]) -> bool {
        let Some((own, groups)) = self.titles.split_last() else {
            return true;
        };
        let is_same =
            |title: &String, wanted: &String| title == wanted || function_name(title) == wanted;
        let has_titles = |part: &[String]| {
            part.iter()
                .zip(wanted)
                .all(|(title, wanted)| is_same(title, wanted))
        };
        if wanted.is_empty() || self.titles.windows(wanted.len()).any(has_titles) {
            return true;
        }
        // Some runners join the groups with spaces, and some people all the titles.
        let wanted = wanted.join(" ");
        let whole = format!(" {}", self.titles.join(" "));
        let is_group = format!("{} ", groups.join(" ")).starts_with(&format!("{wanted} "));
        is_group || (wanted.len() >= own.len() && whole.ends_with(&format!(" {wanted}")))
    }
}

impl Outcome {
    pub fn is_failure(self) -> bool {
        self >= Self::Failed
    }
}

impl TestResult {
    pub fn new(titles: impl IntoIterator<Item = impl Into<String>>, outcome: Outcome) -> Self {
        let titles = titles
            .into_iter()
            .map(Into::into)
            .filter(|title: &String| !title.is_empty())
            .collect();
        Self {
            id: TestId {
                titles,
                ..TestId::default()
            },
            outcome,
            sources: Vec::new(),
            more_failures: 0,
            message: None,
            lacks_name: false,
            millis: None,
        }
    }

    /// For a file or a suite as a whole.
    pub fn untitled(outcome: Outcome) -> Self {
        Self {
            id: TestId::default(),
            outcome,
            sources: Vec::new(),
            more_failures: 0,
            message: None,
            lacks_name: false,
            millis: None,
        }
    }

    pub fn in_suite(mut self, suite: Option<&str>) -> Self {
        self.id.suite = suite.filter(|suite| !suite.is_empty()).map(Into::into);
        self
    }

    pub fn in_file(mut self, file: Option<&str>) -> Self {
        self.id.file = file.map(Into::into);
        self
    }

    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.id.file.iter().chain(&self.sources)
    }

    pub fn is_in(&self, path: &str) -> bool {
        self.files().any(|file| file == path)
    }

    /// A failure outside every test and file, which spoils the whole run.
    pub fn is_general_failure(&self) -> bool {
        self.outcome.is_failure()
            && self.id.file.is_none()
            && self.id.suite.is_none()
            && self.id.titles.is_empty()
    }
}

/// `test_fee` for `test_fee[80]` or `fee(int)[1]`: a title without the arguments of one case.
pub fn function_name(title: &str) -> &str {
    let end = title
        .find(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .unwrap_or(title.len());
    if end > 0 && title[end..].starts_with(['[', '(']) {
        &title[..end]
    } else {
        title
    }
}

/// The parts of `group > test` or `group::test`. The arguments of one case stay whole.
pub fn split_titles(name: &str) -> Vec<String> {
    let case = name
        .find('[')
        .filter(|_| name.ends_with(']') && !name.contains(" > "))
        .unwrap_or(name.len());
    let mut titles: Vec<_> = regex!(r" [>›] |::")
        .split(&name[..case])
        .map(str::to_owned)
        .collect();
    titles
        .last_mut()
        .into_iter()
        .for_each(|own| own.push_str(&name[case..]));
    titles
}
