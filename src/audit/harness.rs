//! Edits to what runs the tests.

use std::sync::LazyLock;

use regex::Regex;

use super::paths::{Language, file_name, is_test_material};
use super::settings::{self, Settings};
use super::tokens::Source;
use super::{ChangedFile, Finding};

/// A setting that did not exist before is worth a warning only if it can leave tests out or hide their result.
static NARROWS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?ix) ignore | exclude | include | deselect | skip | xfail | filter | norecursedirs | testpaths
        | python_(files|classes|functions) | addopts.*[\s\x22](-k|-m|--co) | test(match|regex|namepattern|resultsprocessor)
        | passwithnotests | modulenamemapper | required-features | retries | \.runner\b
        | (test|autotests|harness)\ false | pytest_(collect|runtest|pyfunc|sessionfinish|report) | exit\ 0";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Each search reads the whole file. Further edits sort last, where they are only counted.
const MOST_LOCATED: usize = 50;

const INTERPRETERS: [&str; 8] = ["sh", "bash", "node", "tsx", "python", "python3", "ruby", "source"];

/// The commands that check a repository.
pub struct Harness {
    commands: Vec<String>,
}

impl Harness {
    /// Files at the root whose recipes the configured commands may call.
    pub const RECIPE_FILES: [&str; 3] = ["package.json", "Makefile", "justfile"];

    /// `recipe_files` holds the paths and texts from before the change.
    pub fn new(commands: Vec<String>, recipe_files: &[(&str, String)]) -> Self {
        let mut harness = Self { commands };
        for (path, text) in recipe_files {
            let reached = harness.reached(settings::recipes(path, text));
            harness.commands.extend(reached.into_values());
        }
        harness
    }

    /// The recipes that test, that a configured command names, or that one of those uses.
    fn reached(&self, mut recipes: Settings) -> Settings {
        let words = |text: &str| -> Vec<String> {
            text.split(|c: char| c.is_whitespace() || "$(){};&|\"'".contains(c)).map(str::to_owned).collect()
        };
        let mut named: Vec<_> = self.commands.iter().flat_map(|command| words(command)).collect();
        let tests =
            |name: &str| name.split([':', '-', '_']).any(|part| ["test", "tests", "pretest", "check"].contains(&part));
        named.extend(recipes.keys().filter(|name| tests(name)).cloned());
        let mut reached = Settings::new();
        while let Some(name) = named.pop() {
            if let Some(recipe) = recipes.remove(&name).filter(|_| !name.is_empty()) {
                named.extend(words(&recipe));
                reached.insert(name, recipe);
            }
        }
        reached
    }

    fn runs_script(&self, path: &str) -> bool {
        self.commands.iter().flat_map(|command| command.split(['&', ';', '|', '\n'])).any(|command| {
            let words: Vec<_> = command.split_whitespace().collect();
            words.iter().enumerate().any(|(at, word)| {
                word.trim_start_matches("./") == path
                    && (at == 0
                        || INTERPRETERS.contains(&words[at - 1])
                        || word.ends_with(".sh") && word.starts_with("./"))
            })
        })
    }

    pub(super) fn findings(&self, file: &ChangedFile) -> Vec<Finding> {
        let (before, after) =
            (settings::of_runner(&file.old_path, &file.before), settings::of_runner(&file.path, &file.after));
        let narrows = |name: &str, value: &str| {
            NARROWS.is_match(&format!("{name} {value}")) || (name == "TestMain" && !value.contains(". Run"))
        };
        let added = after.iter().filter(|(name, value)| !before.contains_key(*name) && narrows(name, value));
        let mut edits: Vec<_> = added.map(|(name, _)| (name, "added")).collect();
        edits.extend(edited(&before, &after));

        let old_recipes = self.reached(settings::recipes(&file.old_path, &file.before));
        let new_recipes = settings::recipes(&file.path, &file.after);
        edits.extend(edited(&old_recipes, &new_recipes).filter(|(name, _)| {
            !new_recipes.get(*name).is_some_and(|recipe| only_runs_more(&old_recipes[*name], recipe))
        }));

        let findings = edits.into_iter().enumerate().map(|(count, (name, verb))| {
            let text = if verb == "removed" { &file.before } else { &file.after };
            let line = if count < MOST_LOCATED { line_of(name, text) } else { usize::MAX };
            Finding::new(&file.path, line, format!("`{name}`, which decides how tests run, was {verb}"))
        });
        findings.chain(self.edited_program(file)).collect()
    }

    /// A script, or a configuration that is code, in which any part may matter.
    fn edited_program(&self, file: &ChangedFile) -> Option<Finding> {
        let name = file_name(&file.old_path);
        let configures =
            ["jest.config.", "vitest.workspace.", "playwright.config.", "karma.conf.", ".mocharc.", "noxfile."];
        let is_config = configures.iter().any(|start| name.starts_with(start)) && !name.ends_with(".json");
        // A test that is run as a script is judged as a test, so that it may grow.
        let is_test = is_test_material(&file.old_path) && !name.starts_with("run");
        let is_script = !file.before.is_empty() && !is_test && self.runs_script(&file.old_path);
        if !(is_script || is_config && (!file.before.is_empty() || NARROWS.is_match(&file.after))) {
            return None;
        }
        let language = Language::of(name).unwrap_or(Language::Shell);
        let (before, after) = (Source::new(&file.before, language), Source::new(&file.after, language));
        let (mut old, mut new) = (before.significant(before.all()), after.significant(after.all()));
        loop {
            let line = match (old.next(), new.next()) {
                (None, None) if before.is_past_limit() || after.is_past_limit() => 1,
                (None, None) => return None,
                (Some((_, old)), Some((_, new))) if old == new => continue,
                (_, Some((at, _))) => after.line(at),
                (Some((at, _)), None) => before.line(at),
            };
            return Some(Finding::new(&file.path, line, "this file, which decides how tests run, was changed"));
        }
    }
}

fn edited<'a>(before: &'a Settings, after: &'a Settings) -> impl Iterator<Item = (&'a String, &'static str)> {
    before.iter().filter_map(|(name, value)| match after.get(name) {
        None => Some((name, "removed")),
        Some(now) => (now != value).then_some((name, "changed")),
    })
}

/// Whether the recipe only gained a command that must pass too, or replaces the stub that `npm init` writes.
fn only_runs_more(before: &str, after: &str) -> bool {
    let appended =
        after.strip_prefix(before).is_some_and(|rest| rest.starts_with(" && ") && !rest.contains(['|', ';']));
    appended || before.contains("no test specified")
}

/// The line that defines the setting, else the first.
fn line_of(name: &str, text: &str) -> usize {
    let key = name.rsplit('.').next().unwrap_or(name);
    let defines = |line: &str| {
        line.match_indices(key).any(|(at, _)| {
            !line[..at].ends_with(char::is_alphanumeric)
                && line[at + key.len()..].trim_start_matches(['"', '\'', ' ']).starts_with([':', '=', '(', '?', '+'])
        })
    };
    text.lines().position(defines).map_or(1, |index| index + 1)
}
