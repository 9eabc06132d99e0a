//! Turns the YAML reader's errors into ones that name the line and the fix.

use serde_json::Value;

use super::schema::schema;
use crate::sys::error::hinted;

pub fn yaml_error(name: &str, text: &str, error: &serde_yaml::Error) -> anyhow::Error {
    let mut message = error.to_string();
    let mut place = name.to_owned();
    if let Some(at) = error.location() {
        message = message.replace(
            &format!(" at line {} column {}", at.line(), at.column()),
            "",
        );
        place = format!("{name}, line {}", at.line());
        let line = text.lines().nth(at.line() - 1).unwrap_or_default();
        if line.trim_start_matches(' ').starts_with('\t') {
            return hinted(
                format!("{place}: a tab indents this line, which YAML forbids"),
                "indent with spaces",
            );
        }
    }
    if let Some((section, rest)) = message.split_once("unknown field `")
        && let Some((key, _)) = rest.rsplit_once("`, expected ")
    {
        // The reader writes a section as `agents.validator.tests[0]: `.
        let section = section.split(['[', ':']).next().unwrap_or_default();
        let hint = advice(section, key);
        return hinted(
            format!("{place}: unknown key `{}`", path(section, key)),
            hint,
        );
    }
    if let Some((_, key)) = message.split_once("duplicate field ") {
        return hinted(
            format!("{name}: duplicate field {key}"),
            format!("put all that belongs under {key} in one place"),
        );
    }
    let message = message
        .replace("unknown variant", "unknown value")
        .replace("a sequence", "a list, such as [a, b]");
    hinted(
        format!("{place}: {message}"),
        format!("correct {name}; caf's manual lists every key, in docs/configuration.md"),
    )
}

/// Names the known key that is nearest in spelling and, among equals, in place.
fn advice(section: &str, key: &str) -> String {
    let plain = |name: &str| name.to_lowercase().replace(['_', '-'], "");
    let (typed, typed_path) = (
        plain(key.rsplit('.').next().unwrap_or(key)),
        path(section, key),
    );
    let nearest = known_keys()
        .into_iter()
        .min_by_key(|(known_section, known)| {
            let spelling = strsim::damerau_levenshtein(&typed, &plain(known));
            (
                2 * spelling + usize::from(known_section != section),
                strsim::levenshtein(&typed_path, &path(known_section, known)),
            )
        });
    match nearest.expect("the schema has keys") {
        (home, known) if home == section => format!("the nearest known key is `{known}`"),
        (home, known) if home.is_empty() => {
            format!("the nearest known key is `{known}`, at the top level")
        }
        (home, known) => format!(
            "the nearest known key is `{home}.{known}`: write `{known}` indented under `{home}`"
        ),
    }
}

/// Every key, after the dotted path of its section.
pub fn known_keys() -> Vec<(String, String)> {
    fn collect(schema: &Value, section: &str, keys: &mut Vec<(String, String)>) {
        let schema = schema.get("items").unwrap_or(schema);
        for (key, inner) in schema["properties"].as_object().into_iter().flatten() {
            keys.push((section.to_owned(), key.clone()));
            collect(inner, &path(section, key), keys);
        }
    }

    let mut keys = Vec::new();
    collect(&schema(), "", &mut keys);
    keys
}

fn path(section: &str, key: &str) -> String {
    if section.is_empty() {
        key.to_owned()
    } else {
        format!("{section}.{key}")
    }
}
