//! A command of a project's own automation, and the lines of `caf.yaml` that a language makes of it.

use std::collections::{BTreeMap, BTreeSet};

use super::folder::Folder;
use super::runner::Runner;
use crate::sys::files::paths::file_name;
use crate::sys::shell::quoted;

pub type Variables = BTreeMap<String, String>;

/// A shell script, such as a step of a job or a recipe.
#[derive(Clone, Default)]
pub struct Task {
    pub script: String,
    /// From the root.
    pub dir: String,
    pub env: Variables,
    /// It has a secret, or caf cannot tell whether or where it runs. It only shows which tests there are.
    pub is_unsure: bool,
}

#[derive(Clone)]
pub struct Call<'a> {
    pub folder: Folder<'a>,
    /// Never empty.
    pub argv: Vec<String>,
    /// The words that its shell expands to files.
    pub patterns: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Use {
    Install,
    /// It installs, and builds the project's own code on the way.
    BuildingInstall,
    /// It makes a file or a folder that git ignores.
    Files,
    Setup,
    Lint,
    Test,
}

#[derive(Clone)]
pub struct Line {
    pub purpose: Use,
    /// For the repository's root.
    pub text: String,
    /// The one that it is about.
    pub folder: String,
    pub env: Variables,
}

impl Use {
    pub fn installs(self) -> bool {
        matches!(self, Self::Install | Self::BuildingInstall)
    }

    pub fn prepares(self) -> bool {
        !matches!(self, Self::Lint | Self::Test)
    }
}

impl<'a> Call<'a> {
    pub fn line(&self, purpose: Use, argv: &[String]) -> Line {
        self.line_in(&self.folder, purpose, argv)
    }

    pub fn line_in(&self, folder: &Folder, purpose: Use, argv: &[String]) -> Line {
        let spelled = |word: &String| {
            if self.patterns.contains(word) {
                word.clone()
            } else {
                quoted(word)
            }
        };
        Line {
            purpose,
            text: folder.command(&Vec::from_iter(argv.iter().map(spelled)).join(" ")),
            folder: folder.path(""),
            env: Variables::new(),
        }
    }

    /// The folder that one of these `options` has the program work in, and `argv` without that.
    pub fn entering(&self, options: &[&str]) -> (Folder<'a>, Vec<String>) {
        let mut argv = self.argv.clone();
        let folder = take_values(&mut argv, options).pop().unwrap_or_default();
        (self.folder.at(&folder), argv)
    }
}

/// Takes these `options` out of `argv`, and returns their values.
pub fn take_values(argv: &mut Vec<String>, options: &[&str]) -> Vec<String> {
    let mut values = Vec::new();
    let mut words = std::mem::take(argv).into_iter();
    while let Some(word) = words.next() {
        match word.split_once('=') {
            Some((option, value)) if options.contains(&option) => values.push(value.into()),
            _ if options.contains(&&*word) => values.extend(words.next()),
            _ => argv.push(word),
        }
    }
    values
}

/// Whether `argv` starts with the words of one of `commands`.
pub fn starts_with_any(argv: &[String], commands: &[&str]) -> bool {
    let whole = format!("{} ", argv.join(" "));
    commands
        .iter()
        .any(|command| whole.starts_with(&format!("{command} ")))
}

/// Whether a word of `argv` starts one of these runners, with whatever launchers before it.
pub fn starts_runner(argv: &[String], runners: &[&dyn Runner]) -> bool {
    let is_start = |at: usize| {
        runners
            .iter()
            .any(|runner| runner.is_called(file_name(&argv[at]), &argv[at + 1..]))
    };
    (0..argv.len()).any(is_start)
}

pub fn named_like_tests(name: &str) -> bool {
    regex!(r"(?i)(^|[^a-z])(tests?|specs?|e2e)([^a-z]|$)").is_match(name)
}

/// By its program, or by a goal such as `deploy` in `mvn verify deploy`.
pub fn publishes(argv: &[String]) -> bool {
    let names_it = regex!(
        r"(?x) ^(ssh|scp|rsync|gh|gh-pages|aws|gcloud|gsutil|az|kubectl|helm|terraform|vercel|netlify|firebase|heroku|twine|semantic-release)$
        | (^|:)(publish([A-Z]\w*)?|deploy|release|upload|push)($|:|\.sh$)"
    );
    let mut words = argv.iter().filter(|word| !word.starts_with('-'));
    words.any(|word| {
        names_it.is_match(word.trim_start_matches("./"))
            || (word.ends_with(".sh") && names_it.is_match(file_name(word)))
    })
}
