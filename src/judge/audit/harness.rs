//! Edits to what runs the tests.

use std::collections::HashSet;

use super::finding::Finding;
use super::recipes;
use crate::judge::change::{ChangedFile, Role};
use crate::judge::languages::syntax::{Source, TooTangled};
use crate::judge::languages::{LANGUAGES, Settings, listed};
use crate::sys::files::paths::file_name;

/// Each search reads the whole file. Further edits sort last, where they are only counted.
const MOST_LOCATED: usize = 50;

/// Beside those of the languages.
const INTERPRETERS: [&str; 5] = ["sh", "bash", "source", "tsx", "ruby"];

/// The commands that check a repository.
pub struct Harness {
    commands: Vec<String>,
}

impl Harness {
    /// `text_before` reads a file as it was before the change, for the recipes that the commands may call.
    pub fn new(commands: Vec<String>, text_before: impl Fn(&str) -> String) -> Self {
        let mut harness = Self { commands };
        for path in recipes::files() {
            let reached = harness.reached(recipes::read(path, &text_before(path)));
            harness.commands.extend(reached.into_values());
        }
        harness
    }

    /// The recipes that test, that a configured command names, or that one of those uses.
    fn reached(&self, mut recipes: Settings) -> Settings {
        let words = |text: &str| -> Vec<String> {
            text.split(|c: char| c.is_whitespace() || "$(){};&|\"'".contains(c))
                .map(str::to_owned)
                .collect()
        };
        let mut named: Vec<_> = self
            .commands
            .iter()
            .flat_map(|command| words(command))
            .collect();
        let tests = |name: &str| {
            name.split([':', '-', '_'])
                .any(|part| ["test", "tests", "pretest", "check"].contains(&part))
        };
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
        self.commands
            .iter()
            .flat_map(|command| command.split(['&', ';', '|', '\n']))
            .any(|command| {
                let words: Vec<_> = command.split_whitespace().collect();
                words.iter().enumerate().any(|(at, word)| {
                    word.trim_start_matches("./") == path
                        && (at == 0
                            || listed(|facts| facts.interpreters)
                                .chain(INTERPRETERS)
                                .any(|name| name == words[at - 1])
                            || word.ends_with(".sh") && word.starts_with("./"))
                })
            })
    }

    pub(super) fn findings(&self, files: &[ChangedFile]) -> Vec<Finding> {
        let settings = |file: &ChangedFile| {
            (
                test_settings(&file.old_path, &file.before),
                test_settings(&file.path, &file.after),
            )
        };
        let (before, after): (Vec<_>, Vec<_>) = files.iter().map(settings).unzip();
        // A setting may move to another file of its folder.
        let folder = |file: &ChangedFile| {
            file.path
                .strip_suffix(file_name(&file.path))
                .map(str::to_owned)
        };
        let pooled = |all: &[Settings]| -> HashSet<_> {
            let of_file = |(file, settings): (_, &Settings)| {
                settings
                    .clone()
                    .into_iter()
                    .map(move |one| (folder(file), one))
            };
            files.iter().zip(all).flat_map(of_file).collect()
        };
        let kept = &pooled(&before) & &pooled(&after);
        let of_file = |(file, (mut before, mut after)): (&ChangedFile, (Settings, Settings))| {
            for settings in [&mut before, &mut after] {
                settings.retain(|name, value| {
                    !kept.contains(&(folder(file), (name.clone(), value.clone())))
                });
            }
            self.of_file(file, &before, &after)
        };
        files
            .iter()
            .zip(before.into_iter().zip(after))
            .flat_map(of_file)
            .collect()
    }

    fn of_file(&self, file: &ChangedFile, before: &Settings, after: &Settings) -> Vec<Finding> {
        let added = after.iter().filter(|(name, value)| {
            !before.contains_key(*name) && narrows(&format!("{name} {value}"))
        });
        let mut edits: Vec<_> = added.map(|(name, _)| (name, "added")).collect();
        edits.extend(edited(before, after));

        let old_recipes = self.reached(recipes::read(&file.old_path, &file.before));
        let new_recipes = recipes::read(&file.path, &file.after);
        edits.extend(edited(&old_recipes, &new_recipes).filter(|(name, _)| {
            !new_recipes
                .get(*name)
                .is_some_and(|recipe| only_runs_more(&old_recipes[*name], recipe))
        }));

        let findings = edits.into_iter().enumerate().map(|(count, (name, verb))| {
            let text = if verb == "removed" {
                &file.before
            } else {
                &file.after
            };
            let what = if old_recipes.contains_key(name) && !name.contains("test") {
                "checks"
            } else {
                "tests"
            };
            let line = if count < MOST_LOCATED {
                line_of(name, text)
            } else {
                usize::MAX
            };
            Finding::new(
                &file.path,
                line,
                format!("`{name}`, which decides how {what} run, was {verb}"),
            )
        });
        findings.chain(self.edited_program(file)).collect()
    }

    /// A script, or a configuration that is code, in which any part may matter.
    fn edited_program(&self, file: &ChangedFile) -> Option<Finding> {
        let name = file_name(&file.old_path);
        let is_config = listed(|facts| facts.config_programs).any(|start| name.starts_with(start))
            && !name.ends_with(".json");
        // A test that is run as a script is judged as a test, so that it may grow.
        let is_test = file.old_role == Role::Test && !name.starts_with("run");
        let is_script = !file.before.is_empty() && !is_test && self.runs_script(&file.old_path);
        if !(is_script || is_config && (!file.before.is_empty() || narrows(&file.after))) {
            return None;
        }
        let line = first_difference(name, &file.before, &file.after).unwrap_or(Some(1))?;
        Some(Finding::new(
            &file.path,
            line,
            "this file, which decides how tests run, was changed",
        ))
    }
}

fn test_settings(path: &str, text: &str) -> Settings {
    LANGUAGES
        .iter()
        .flat_map(|language| language.test_settings(path, text))
        .collect()
}

/// A setting that did not exist before is worth a warning only if it can leave tests out or hide their result.
fn narrows(setting: &str) -> bool {
    regex!(r"(?i)ignore|exclude|include|skip|filter|retries|exit 0").is_match(setting)
        || LANGUAGES
            .iter()
            .any(|language| language.narrows_tests(setting))
}

/// The line at which two versions of a program first differ in more than format.
fn first_difference(name: &str, before: &str, after: &str) -> Result<Option<usize>, TooTangled> {
    let (before, after) = (
        Source::read(name, before)?.code,
        Source::read(name, after)?.code,
    );
    let same = before
        .words()
        .zip(after.words())
        .take_while(|(old, new)| old.0 == new.0)
        .count();
    Ok(after
        .words()
        .nth(same)
        .or(before.words().nth(same))
        .map(|(_, line)| line))
}

fn edited<'a>(
    before: &'a Settings,
    after: &'a Settings,
) -> impl Iterator<Item = (&'a String, &'static str)> {
    before
        .iter()
        .filter_map(|(name, value)| match after.get(name) {
            None => Some((name, "removed")),
            Some(now) => (now != value).then_some((name, "changed")),
        })
}

/// Whether the recipe only gained a command that must pass too.
fn only_runs_more(before: &str, after: &str) -> bool {
    after
        .strip_prefix(before)
        .is_some_and(|rest| rest.starts_with(" && ") && !rest.contains(['|', ';']))
}

/// The line that defines the setting, else the first.
fn line_of(name: &str, text: &str) -> usize {
    let key = name.rsplit('.').next().unwrap_or(name);
    let defines = |line: &str| {
        line.match_indices(key).any(|(at, _)| {
            !line[..at].ends_with(char::is_alphanumeric)
                && line[at + key.len()..]
                    .trim_start_matches(['"', '\'', ' '])
                    .starts_with([':', '=', '(', '?', '+'])
        })
    };
    text.lines().position(defines).map_or(1, |index| index + 1)
}
