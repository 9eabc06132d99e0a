//! The dependencies and test settings in a Python project's files.

use serde_json::Value;

use crate::judge::languages::language::Dependency;
use crate::judge::languages::settings::{
    Settings, document, fields, in_code, short, under, version_in,
};
use crate::sys::files::paths::file_name;

pub fn dependencies(path: &str, text: &str) -> Vec<Dependency> {
    if file_name(path) == "pyproject.toml" {
        pyproject(&document(path, text))
    } else if regex!(r"((^|/)requirements|requirements/)[^/]*\.txt$").is_match(path) {
        text.trim_start_matches('\u{feff}')
            .lines()
            .filter_map(requirement)
            .collect()
    } else {
        Vec::new()
    }
}

fn pyproject(manifest: &Value) -> Vec<Dependency> {
    let (project, poetry) = (&manifest["project"], &manifest["tool"]["poetry"]);
    let groups =
        fields(&project["optional-dependencies"]).chain(fields(&manifest["dependency-groups"]));
    let lists = groups.map(|(_, list)| list).chain([
        &project["dependencies"],
        &manifest["build-system"]["requires"],
    ]);
    let listed = lists
        .filter_map(Value::as_array)
        .flatten()
        .filter_map(Value::as_str);
    let tables = fields(&poetry["group"]).map(|(_, group)| &group["dependencies"]);
    let keyed = tables
        .chain([&poetry["dependencies"], &poetry["dev-dependencies"]])
        .flat_map(fields);
    let keyed = keyed
        .filter(|(name, _)| *name != "python")
        .filter_map(|(name, source)| Some((requirement(name)?.0, version_in(source))));
    listed.filter_map(requirement).chain(keyed).collect()
}

/// The normalised name in a Python requirement, or the address of one that has no name.
fn requirement(line: &str) -> Option<Dependency> {
    let line = line.trim().trim_start_matches("-e ");
    let first = line
        .split_whitespace()
        .next()
        .filter(|word| word.starts_with(char::is_alphanumeric))?;
    if first.contains("://") {
        // The part before `@` may be a credential.
        let address = first.split_once("://")?.1.split_once('/')?.1;
        return address
            .split(['@', '#', '?'])
            .next()
            .map(|name| (name.to_owned(), String::new()));
    }
    let name = first
        .split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c))
        .next()?;
    let version =
        regex!(r"^\s*(?:\[.*?\])?([^;#\\]*)").captures(&line[name.len()..])?[1].replace(' ', "");
    Some((
        name.to_lowercase().replace(['_', '.'], "-"),
        version.split("--hash").next()?.to_owned(),
    ))
}

pub fn test_settings(path: &str, text: &str) -> Settings {
    let settings = match file_name(path) {
        "pyproject.toml" => under(&["/tool/pytest", "/tool/tox"], path, text),
        "pytest.toml" => under(&[""], path, text),
        "pytest.ini" | ".pytest.ini" | "setup.cfg" | "tox.ini" => ini(text),
        "conftest.py" => return in_code(path, text, is_pytest_hook),
        _ => Settings::new(),
    };
    // Registering a marker changes nothing about what runs.
    let settings = settings
        .into_iter()
        .filter(|(name, _)| !name.ends_with(".markers"));
    // Most of tox's settings are about versions and other tools.
    let is_of_tox = regex!(r"^(tool\.tox|tox|testenv)\b");
    let settings = settings.filter(|(name, value)| {
        !is_of_tox.is_match(name)
            || regex!(r"\b(pytest|unittest|PYTEST_\w+|manage\.py)\b").is_match(value)
                && !name.ends_with("deps")
    });
    // The same setting has another section and another way to write a list in each kind of file.
    let section = regex!(r"^(tool[.:])?pytest(\.ini_options)?\.");
    let words = |value: &str| -> String {
        let words = value
            .split(|c: char| c.is_whitespace() || "\"'[],\\".contains(c))
            .filter(|word| !word.is_empty());
        words
            .flat_map(|word| [" ", if word == "True" { "true" } else { word }])
            .collect()
    };
    settings
        .map(|(name, value)| {
            (
                section.replace(&name, "pytest.").into(),
                words(&value.replace("\\n", " ")),
            )
        })
        .collect()
}

fn ini(text: &str) -> Settings {
    let (mut settings, mut section, mut key) = (Settings::new(), "", "");
    for line in text
        .trim_start_matches('\u{feff}')
        .lines()
        .filter(|line| !line.trim_start().starts_with(['#', ';']))
    {
        let mut value = line;
        if line.starts_with('[') {
            section = line.trim().trim_matches(['[', ']']);
            continue;
        } else if let Some((name, rest)) = line
            .split_once('=')
            .filter(|_| !line.starts_with([' ', '\t']))
        {
            (key, value) = (name.trim(), rest);
        }
        if section.ends_with("pytest") || (section.starts_with("testenv") && key == "commands") {
            for word in value.split_whitespace() {
                settings
                    .entry(format!("{}.{}", short(section), short(key)))
                    .or_default()
                    .extend([" ", word]);
            }
        }
    }
    settings
}

fn is_pytest_hook(name: &str, code: &str) -> bool {
    (name.starts_with("pytest_") && name != "pytest_addoption")
        || code.contains("autouse")
        || code.contains("pytest . skip")
}
