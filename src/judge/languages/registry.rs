//! The list of languages, and what they say together.

use std::collections::BTreeSet;
use std::path::Path;

use super::language::{Facts, Language};
use super::results::Results;
use super::runner::Runner;
use super::test_file::TestFile;
use super::{c, go, java, node, php, python, ruby, rust};
use crate::sys::files::paths::file_name;
use crate::sys::files::read_text;
use crate::sys::shell::quoted;

/// In the order of `caf init`'s commands and of the default allowlist.
pub const LANGUAGES: &[&dyn Language] = &[
    &node::Node,
    &rust::Rust,
    &go::Go,
    &python::Python,
    &ruby::Ruby,
    &java::Java,
    &php::Php,
    &c::C,
];

/// One of the lists of [`Facts`], of all languages.
pub fn listed<T: Copy + 'static>(list: fn(Facts) -> &'static [T]) -> impl Iterator<Item = T> {
    LANGUAGES
        .iter()
        .flat_map(move |language| list(language.facts()))
        .copied()
}

/// Those of asdf and mise, which serve every language.
pub const VERSION_LISTS: [&str; 3] = [".tool-versions", "mise.toml", ".mise.toml"];

/// Whether the file says which version of Python or Node.js a project runs on.
pub fn pins_toolchain(path: &str) -> bool {
    let own = listed(|facts| facts.runtime.map_or(&[], |runtime| runtime.version_files));
    own.chain(VERSION_LISTS)
        .any(|name| name == crate::sys::files::paths::file_name(path))
}

/// The language whose source file this is.
pub fn of_file(path: impl AsRef<Path>) -> Option<&'static dyn Language> {
    let extension = path.as_ref().extension()?.to_str()?;
    LANGUAGES
        .iter()
        .copied()
        .find(|language| language.tools().extensions.contains(&extension))
}

/// Those that may run this test file, the most particular first.
pub fn runners_for(path: &str) -> impl Iterator<Item = &'static dyn Runner> + use<> {
    let runners = of_file(path)
        .map(|language| language.facts().runners)
        .unwrap_or_default();
    runners
        .iter()
        .copied()
        .filter(|runner| !runner.habits().takes_no_files)
}

pub fn runner_named(name: &str) -> Option<&'static dyn Runner> {
    listed(|facts| facts.runners).find(|runner| runner.name() == name)
}

/// Adds each of `files` under `root` to the sources of its tests, where their runner does not name it.
pub fn claim(root: &Path, files: &BTreeSet<String>, results: &mut Results) {
    let Some(runner) = results
        .start
        .as_ref()
        .and_then(|start| runner_named(&start.runner))
    else {
        return claim_by_titles(root, files, results);
    };
    let named = BTreeSet::from_iter(results.tests.iter().filter_map(|test| test.id.file.clone()));
    for path in files.difference(&named) {
        let has_runner = |language: &&dyn Language| {
            language
                .facts()
                .runners
                .iter()
                .any(|own| own.name() == runner.name())
        };
        let Some(language) = of_file(path).filter(has_runner) else {
            continue;
        };
        runner.claim(&TestFile::open(root, path, &|_| true), &mut results.tests);
        for built in named
            .iter()
            .filter(|built| language.is_built_from(built, path))
        {
            let its_tests = results
                .tests
                .iter_mut()
                .filter(|test| test.id.file.as_ref() == Some(built));
            its_tests.for_each(|test| test.sources.push(path.clone()));
        }
    }
}

/// For a runner that caf does not know: a test is in the file that spells its title out, if only one does.
fn claim_by_titles(root: &Path, files: &BTreeSet<String>, results: &mut Results) {
    let texts = Vec::from_iter(files.iter().map(|path| (path, read_text(&root.join(path)))));
    for test in results
        .tests
        .iter_mut()
        .filter(|test| test.files().next().is_none())
    {
        let Some(title) = test.id.titles.last() else {
            continue;
        };
        let spellings = [
            format!("\"{title}\""),
            format!("'{title}'"),
            format!(" {title}("),
        ];
        let mut holders = texts
            .iter()
            .filter(|(_, text)| spellings.iter().any(|one| text.contains(one)));
        if let (Some((path, _)), None) = (holders.next(), holders.next()) {
            test.sources.push((*path).clone());
        }
    }
}

pub fn default_allowlist() -> Vec<String> {
    listed(|facts| facts.allowed)
        .chain(listed(|facts| facts.allowed_last))
        .map(String::from)
        .collect()
}

/// The languages that a repository with these files uses, or all if it has no code that caf knows.
pub fn used_by(files: &[String]) -> Vec<&'static dyn Language> {
    let has_manifest = |language: &&dyn Language| {
        let manifests = language.tools().manifests;
        let is_project =
            |path: &str| may_be_a_project(path.rsplit_once('/').map_or("", |(folder, _)| folder));
        files
            .iter()
            .any(|path| manifests.contains(&file_name(path)) && is_project(path))
    };
    let has_source = |language: &&dyn Language| {
        let extensions = language.tools().extensions;
        files.iter().any(|path| {
            path.rsplit_once('.')
                .is_some_and(|(_, end)| extensions.contains(&end))
        })
    };
    let all = || LANGUAGES.iter().copied();
    let found: [Vec<_>; 3] = [
        all().filter(has_manifest).collect(),
        all().filter(has_source).collect(),
        all().collect(),
    ];
    found
        .into_iter()
        .find(|used| !used.is_empty())
        .unwrap_or_default()
}

/// The part of the default allowlist that a repository with these files has use for.
pub fn allowlist_for(files: &[String]) -> Vec<String> {
    let of_ecosystem = |language: &dyn Language| {
        let Facts {
            allowed,
            allowed_last,
            allowed_with,
            ..
        } = language.facts();
        let lacks = |name: &str| !files.iter().any(|path| file_name(path) == name);
        let unused: Vec<_> = allowed_with
            .iter()
            .filter(|(_, name)| lacks(name))
            .map(|(word, _)| *word)
            .collect();
        let patterns = allowed.iter().chain(allowed_last);
        patterns
            .filter(move |pattern| !pattern.split(' ').any(|word| unused.contains(&word)))
            .map(ToString::to_string)
    };
    used_by(files).into_iter().flat_map(of_ecosystem).collect()
}

/// The commands that fetch what the tests would fetch as they go. `files` are the repository's, in order.
pub fn fetch_commands(files: &[&str], read: &dyn Fn(&str) -> String) -> Vec<String> {
    let mut commands = Vec::new();
    for language in LANGUAGES {
        let manifests = language.tools().manifests;
        let covers_nested = language.facts().covers_nested;
        let mut manifests = Vec::from_iter(
            files
                .iter()
                .copied()
                .filter(|path| manifests.contains(&file_name(path))),
        );
        manifests.sort_by_key(|path| path.matches('/').count());
        let mut projects = Vec::<&str>::new();
        for manifest in &manifests {
            let (folder, name) = manifest.split_at(manifest.len() - file_name(manifest).len());
            let is_covered = projects
                .iter()
                .any(|outer| *outer == folder || covers_nested && folder.starts_with(outer));
            let has_file = |name: &str| files.binary_search(&&*format!("{folder}{name}")).is_ok();
            let Some(command) = language.fetch_command(name, &has_file) else {
                continue;
            };
            let mut inside = manifests.iter().filter(|other| other.starts_with(folder));
            if !is_covered
                && may_be_a_project(folder.trim_end_matches('/'))
                && inside.any(|path| !language.dependencies(path, &read(path)).is_empty())
            {
                projects.push(folder);
                let entering = if folder.is_empty() {
                    String::new()
                } else {
                    format!("cd {} && ", quoted(folder))
                };
                commands.push(entering + command);
            }
        }
    }
    commands
}

/// The root, `backend` or `services/api`, but nothing that only comes along with a project.
pub fn may_be_a_project(path: &str) -> bool {
    let aside = regex!(
        r"(?i)(^|/)([._-][^/]*|docs?|examples?|samples?|tests?|testdata|fixtures|templates?|vendor|third.party|node_modules)(/|$)"
    );
    path.matches('/').count() < 2 && !aside.is_match(path)
}
