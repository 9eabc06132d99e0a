//! Where the usual linters and type checkers keep their settings, and which of those are strict.

use std::collections::BTreeSet;

use serde_json::Value;

use super::syntax::Source;
use super::{document, short};
use crate::sys::files::paths::file_name;

/// A dotted name, and its value or one item of its list.
pub type Setting = (String, String);

pub fn takes_a_list(name: &str) -> bool {
    regex!(r"(?i)(select|enable|include|files|extends|packages|ignores?|exclude|disable|ignorepatterns)$|ignores\.")
        .is_match(name)
}

/// Whether the setting makes its tool stricter or looser, if it is of either kind.
pub fn strictness((name, value): &Setting) -> Option<bool> {
    let key = name.rsplit('.').next().unwrap_or_default();
    let loosens =
        regex!(r"(?i)^(extend[-_])?(ignore|exclude|disable|skip|allow([-_]|Un)|suppress|nocheck)")
            .is_match(key)
            || regex!(r"(?i)per[-_]file[-_]ignores|exclusions").is_match(name);
    let tightens = regex!(
        r"(?x) ^(strict|disallow|warn[-_]|check|no[A-Z_]|use[A-Z]|report[A-Z]|exactOptional|recommended$|[eE]nabled$|typeCheckingMode$)"
    );
    let is_rule = regex!(r"(^|\.)(rules|lints)\.").is_match(name) && !key.contains("priority");
    let is_level = is_rule
        || (tightens.is_match(key) && !["noEmit", "useDefineForClassFields"].contains(&key));
    match value.as_str() {
        // What is no source has nothing to check.
        _ if regex!(r"^[/*.!]*(caf|dist|build|node_modules|coverage|target|\.?venv)\b")
            .is_match(value) =>
        {
            None
        }
        _ if key == "skipLibCheck" => None,
        "false" if loosens => None,
        _ if loosens => Some(false),
        "false" | "off" | "allow" | "0" | "none" | "basic" if is_level => Some(false),
        "warn" | "warning" if is_level && !name.contains("lints.") => Some(false),
        "true" | "error" | "deny" | "forbid" | "warn" | "2" | "strict" if is_level => Some(true),
        _ => regex!(r"^(extend[-_])?(select|enable|files)$")
            .is_match(key)
            .then_some(true),
    }
}

pub fn settings(path: &str, text: &str) -> BTreeSet<Setting> {
    let (name, mut found) = (file_name(path), BTreeSet::new());
    let sections: &[&str] = match name {
        "pyproject.toml" => &["/tool/ruff", "/tool/mypy", "/tool/pyright", "/tool/pylint", "/tool/flake8", "/tool/ty"],
        "Cargo.toml" => &["/lints", "/workspace/lints"],
        "package.json" => &["/eslintConfig", "/eslintIgnore", "/xo"],
        "setup.cfg" | "tox.ini" | ".flake8" | "mypy.ini" | ".mypy.ini" | ".pylintrc" => return ini(text),
        ".eslintignore" | ".prettierignore" => {
            let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(['#', '!']));
            return lines.map(|line| ("ignore".to_owned(), line.to_owned())).collect();
        }
        _ if regex!(r"^(eslint\.config|\.eslintrc)\.[cm]?[jt]s$").is_match(name) => return in_program(path, text),
        _ if regex!(r"^(\.?ruff\.toml|(tsconfig.*|pyrightconfig|biome|\.oxlintrc)\.jsonc?|\.eslintrc.*|\.(golangci|rubocop)\.(ya?ml|toml))$").is_match(name) => &[""],
        _ => return found,
    };
    let without_comments =
        regex!(r#"(?s)("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/"#).replace_all(text, "$1");
    let whole = match name.rsplit('.').next() {
        Some("toml") => document(path, text),
        Some("yml" | "yaml") => serde_yaml::from_str(text).unwrap_or_default(),
        _ => document(
            path,
            &regex!(r",(\s*[}\]])").replace_all(&without_comments, "$1"),
        ),
    };
    for section in sections {
        whole
            .pointer(section)
            .into_iter()
            .for_each(|value| flatten(&section.replace('/', "."), value, &mut found));
    }
    found
}

fn flatten(name: &str, value: &Value, found: &mut BTreeSet<Setting>) {
    let name = short(name.trim_start_matches('.'));
    match value {
        Value::Object(fields) => fields
            .iter()
            .for_each(|(key, inner)| flatten(&format!("{name}.{key}"), inner, found)),
        // A rule's level comes before its options.
        Value::Array(items) if name.contains("rules.") => items
            .iter()
            .take(1)
            .for_each(|level| flatten(name, level, found)),
        Value::Array(items) => items.iter().for_each(|item| flatten(name, item, found)),
        _ => drop(
            found.insert((
                name.into(),
                value
                    .as_str()
                    .map_or_else(|| value.to_string(), str::to_owned),
            )),
        ),
    }
}

fn ini(text: &str) -> BTreeSet<Setting> {
    let (mut found, mut section, mut key) = (BTreeSet::new(), "", "");
    for mut line in text
        .trim_start_matches('\u{feff}')
        .lines()
        .filter_map(|line| line.split(['#', ';']).next())
    {
        if let Some(name) = line.trim().strip_prefix('[') {
            (section, line) = (name.trim_end_matches(']'), "");
        } else if let Some((name, rest)) = line
            .split_once('=')
            .filter(|_| !line.starts_with([' ', '\t']))
        {
            (key, line) = (name.trim(), rest);
        }
        if regex!(r"(?i)^(flake8|mypy|pylint|messages control)").is_match(section) {
            let values = line
                .split([',', ' ', '\t'])
                .filter(|value| !value.is_empty());
            let value = |value: &str| {
                if ["True", "False"].contains(&value) {
                    value.to_lowercase()
                } else {
                    value.into()
                }
            };
            found.extend(
                values.map(|one| (format!("{}.{}", short(section), short(key)), value(one))),
            );
        }
    }
    found
}

/// ESLint's rules with their levels, and the lists of what it ignores.
fn in_program(path: &str, text: &str) -> BTreeSet<Setting> {
    let Ok(Source { code, .. }) = Source::read(path, text) else {
        return BTreeSet::new();
    };
    let code = code.of(&(0..usize::MAX));
    let rules = regex!(r#"(\S+) : (?:\[ )?"(off|warn|error)\b|(\S+[-/]\S+) : (?:\[ )?([012]) "#)
        .captures_iter(code);
    let rules = rules
        .map(|found| found.extract().1)
        .map(|[rule, level]| (format!("rules.{rule}"), level.to_owned()));
    let lists = regex!(r"(?:ignores|ignorePatterns|globalIgnores) (?:: )?\[ ([^\]]*)\]")
        .captures_iter(code);
    let ignored = lists.flat_map(|found| found.extract::<1>().1[0].split_whitespace());
    rules
        .chain(ignored.map(|path| {
            (
                "ignores".to_owned(),
                path.trim_start_matches('"').to_owned(),
            )
        }))
        .collect()
}
