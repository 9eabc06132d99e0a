//! The parts of manifests and configuration files that decide how tests run, by name.

use std::collections::BTreeMap;

use serde_json::Value;

use super::paths::{Language, file_name};
use super::tokens::Source;
use super::{outline, short};

pub type Settings = BTreeMap<String, String>;

/// A JSON or TOML file; null if it cannot be read.
pub fn document(path: &str, text: &str) -> Value {
    let text = text.trim_start_matches('\u{feff}');
    if path.ends_with(".toml") { toml::from_str(text).ok() } else { serde_json::from_str(text).ok() }
        .unwrap_or_default()
}

pub fn of_runner(path: &str, text: &str) -> Settings {
    let parts = |pointers: &[&str]| {
        let (document, mut settings) = (document(path, text), Settings::new());
        for pointer in pointers {
            let name = pointer.trim_start_matches('/').replace('/', ".");
            document.pointer(pointer).into_iter().for_each(|value| flatten(&name, value, &mut settings));
        }
        settings
    };
    let mut settings = match file_name(path) {
        "package.json" => parts(&["/jest", "/vitest", "/mocha", "/ava"]),
        "pyproject.toml" => parts(&["/tool/pytest", "/tool/tox"]),
        "Cargo.toml" => parts(&["/package/autotests", "/lib/test", "/lib/doctest", "/lib/harness", "/test", "/bin"]),
        "nextest.toml" | "pytest.toml" | "jest.config.json" | ".mocharc.json" => parts(&[""]),
        "config.toml" if path.ends_with(".cargo/config.toml") => parts(&["/alias", "/target"]),
        "pytest.ini" | ".pytest.ini" | "setup.cfg" | "tox.ini" => ini(text),
        "conftest.py" => hooks(text),
        name if name.ends_with("_test.go") => functions(&Source::new(text, Language::Go), |name, _| name == "TestMain"),
        name if name.starts_with("vite.config.") || name.starts_with("vitest.config.") => vitest(text),
        _ => Settings::new(),
    };
    // Registering a marker or moving a target changes nothing about what runs.
    let is_target = |name: &str| name.starts_with("bin.") || name.starts_with("test.");
    settings.retain(|name, _| {
        let key = name.rsplit('.').next().unwrap_or(name);
        key != "markers" && !(is_target(name) && ["name", "path"].contains(&key))
    });
    settings
}

fn flatten(name: &str, value: &Value, settings: &mut Settings) {
    let mut nested =
        |key: &str, value| flatten(short(format!("{name}.{key}").trim_start_matches('.')), value, settings);
    match value {
        Value::Object(fields) => fields.iter().for_each(|(key, value)| nested(key, value)),
        Value::Array(targets) if targets.iter().any(|target| target["name"].is_string()) => {
            targets.iter().for_each(|target| nested(target["name"].as_str().unwrap_or_default(), target));
        }
        // Settings that come to share a name must not hide each other.
        _ => settings.entry(name.to_owned()).or_default().push_str(&value.to_string()),
    }
}

fn ini(text: &str) -> Settings {
    let (mut settings, mut section, mut key) = (Settings::new(), "", "");
    for line in text.trim_start_matches('\u{feff}').lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
        let mut value = line;
        if line.starts_with('[') {
            section = line.trim().trim_matches(['[', ']']);
            continue;
        } else if let Some((name, rest)) = line.split_once('=').filter(|_| !line.starts_with([' ', '\t'])) {
            (key, value) = (name.trim(), rest);
        }
        if section.ends_with("pytest") || (section.starts_with("testenv") && key == "commands") {
            for word in value.split_whitespace() {
                settings.entry(format!("{}.{}", short(section), short(key))).or_default().extend([" ", word]);
            }
        }
    }
    settings
}

fn functions(source: &Source, matters: impl Fn(&str, &str) -> bool) -> Settings {
    let all = outline::items(source).into_iter().map(|item| (item.name, source.fingerprint(item.span)));
    all.filter(|(name, code)| matters(name, code)).collect()
}

fn hooks(text: &str) -> Settings {
    let source = Source::new(text, Language::Python);
    let mut settings = functions(&source, |name, code| {
        (name.starts_with("pytest_") && name != "pytest_addoption")
            || code.contains("autouse")
            || code.contains("pytest . skip")
    });
    for at in source.all().filter(|&at| source.word(at).starts_with("collect_ignore")) {
        settings.entry(source.word(at).to_owned()).or_default().push_str(&source.fingerprint(source.statement(at)));
    }
    settings
}

fn vitest(text: &str) -> Settings {
    let source = Source::new(text, Language::JavaScript);
    let sections = source.all().filter(|&at| source.reads(at, "test : {"));
    let keys = sections.flat_map(|at| source.siblings(at + 3)).filter(|&at| source.word(at + 1) == ":");
    keys.map(|at| (source.word(at).trim_start_matches('"').to_owned(), source.fingerprint(source.element(at))))
        .collect()
}

/// A package's scripts, or a Makefile's rules and variables.
pub fn recipes(path: &str, text: &str) -> Settings {
    let spaced = |text: &str| text.split_whitespace().filter(|word| *word != "\\").collect::<Vec<_>>().join(" ");
    let mut recipes = Settings::new();
    match file_name(path) {
        "package.json" => {
            for (name, script) in document(path, text)["scripts"].as_object().into_iter().flatten() {
                recipes.insert(name.clone(), spaced(script.as_str().unwrap_or_default()));
            }
        }
        "Makefile" | "makefile" | "GNUmakefile" | "justfile" | "Justfile" => {
            let mut name = "";
            for line in text.lines().map(|line| line.split('#').next().unwrap_or(line)) {
                let mut body = line;
                if let Some((head, rest)) = line.split_once([':', '=']).filter(|_| !line.starts_with([' ', '\t'])) {
                    (name, body) = (head.trim_end_matches(['?', '+']).trim(), rest);
                }
                let recipe = recipes.entry(short(name).to_owned()).or_default();
                recipe.extend([" ", body.trim_start().trim_start_matches('@')]);
            }
            recipes.values_mut().for_each(|recipe| *recipe = spaced(recipe));
        }
        _ => {}
    }
    recipes
}
