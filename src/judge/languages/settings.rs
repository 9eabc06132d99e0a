//! Reading manifests and configuration files from their text.

use std::collections::BTreeMap;

use serde_json::Value;

use super::syntax::Source;

const LONGEST_NAME: usize = 200;

/// Values by name, in a form that layout does not change.
pub type Settings = BTreeMap<String, String>;

/// A JSON or TOML file; null if it cannot be read.
pub fn document(path: &str, text: &str) -> Value {
    let text = text.trim_start_matches('\u{feff}');
    if path.ends_with(".toml") {
        toml::from_str(text).ok()
    } else {
        serde_json::from_str(text).ok()
    }
    .unwrap_or_default()
}

pub fn fields(table: &Value) -> impl Iterator<Item = (&String, &Value)> {
    table.as_object().into_iter().flatten()
}

/// What a JSON or TOML file holds under these JSON pointers.
pub fn under(pointers: &[&str], path: &str, text: &str) -> Settings {
    let (document, mut settings) = (document(path, text), Settings::new());
    for pointer in pointers {
        let name = pointer.trim_start_matches('/').replace('/', ".");
        document
            .pointer(pointer)
            .into_iter()
            .for_each(|value| flatten(&name, value, &mut settings));
    }
    settings
}

/// Whether two versions of a JSON or TOML file differ, but only under these JSON pointers.
pub fn differs_only_under(pointers: &[&str], path: &str, texts: [&str; 2]) -> bool {
    let [before, after] = texts.map(|text| under(&[""], path, text));
    let starts = Vec::from_iter(
        pointers
            .iter()
            .map(|pointer| pointer[1..].replace('/', ".") + "."),
    );
    let is_under = |name: &String| {
        starts
            .iter()
            .any(|start| format!("{name}.").starts_with(start))
    };
    let mut names = before.keys().chain(after.keys());
    !before.is_empty()
        && before != after
        && names.all(|name| is_under(name) || before.get(name) == after.get(name))
}

fn flatten(name: &str, value: &Value, settings: &mut Settings) {
    let mut nested = |key: &str, value| {
        flatten(
            short(format!("{name}.{key}").trim_start_matches('.')),
            value,
            settings,
        )
    };
    match value {
        Value::Object(fields) => fields.iter().for_each(|(key, value)| nested(key, value)),
        Value::Array(targets) if targets.iter().any(|target| target["name"].is_string()) => {
            targets
                .iter()
                .for_each(|target| nested(target["name"].as_str().unwrap_or_default(), target));
        }
        // Settings that come to share a name must not hide each other.
        _ => settings
            .entry(name.to_owned())
            .or_default()
            .push_str(&value.to_string()),
    }
}

/// The options that a program sets, and those of its functions that matter, going by their name and code.
pub fn in_code(path: &str, text: &str, matters: fn(&str, &str) -> bool) -> Settings {
    let Ok(Source {
        code,
        outline,
        settings,
        ..
    }) = Source::read(path, text)
    else {
        return Settings::new();
    };
    let functions = outline.items.into_iter().map(|item| (item.name, item.span));
    let mut found = Settings::new();
    for (name, span) in functions
        .filter(|(name, span)| matters(name, code.of(span)))
        .chain(settings)
    {
        found.entry(name).or_default().push_str(code.of(&span));
    }
    found
}

/// A name is copied for everything under it, so a long one would take quadratic time and memory.
pub fn short(name: &str) -> &str {
    &name[..name.floor_char_boundary(LONGEST_NAME)]
}

/// The version in `"1.2"` or `{version = "1.2"}`, else the commit or tag.
pub fn version_in(source: &Value) -> String {
    let named = [source, &source["version"], &source["rev"], &source["tag"]];
    named
        .into_iter()
        .find_map(Value::as_str)
        .unwrap_or_default()
        .to_owned()
}

/// The `[[package]]` tables of a lock file in TOML.
pub fn locked_packages(text: &str) -> Vec<(String, String)> {
    let lock = document(".toml", text);
    let packages = lock["package"].as_array().into_iter().flatten();
    let is_own = |package: &&Value| {
        ["editable", "virtual"]
            .iter()
            .any(|kind| !package["source"][kind].is_null())
    };
    packages
        .filter(|package| !is_own(package))
        .filter_map(|package| Some((package["name"].as_str()?.to_owned(), version_in(package))))
        .collect()
}

/// The name and the version in each match of `pattern`.
pub fn pairs(pattern: &regex::Regex, text: &str) -> Vec<(String, String)> {
    let found = pattern.captures_iter(text.trim_start_matches('\u{feff}'));
    found
        .map(|found| {
            (
                found[1].to_owned(),
                found
                    .get(2)
                    .map_or("", |version| version.as_str())
                    .to_owned(),
            )
        })
        .collect()
}
