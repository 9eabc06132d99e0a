//! `extends`: settings that build on those of a shared file.

use std::path::{Component, Path};

use anyhow::Result;
use serde_yaml::{Mapping, Value};

use super::parse::cleaned;
use super::top_level::Config;
use crate::sys::error::hinted;

const MOST_FILES: usize = 5;

/// Gives the text of a path from the repository's root, if there is such a file.
pub type Reader<'a> = &'a dyn Fn(&str) -> Result<Option<String>>;

impl Config {
    /// As [`Config::parse`], with the files that the text extends.
    pub fn load(name: &str, text: &str, read: Reader) -> Result<Self> {
        Ok(Self::load_with_document(name, text, read)?.0)
    }

    /// Also gives what all the files say together, without the defaults.
    pub fn load_with_document(name: &str, text: &str, read: Reader) -> Result<(Self, Value)> {
        let mut last = Self::parse_alone(name, text)?;
        let mut all: Value = serde_yaml::from_str(&cleaned(text))?;
        if last.extends.is_none() {
            return Ok((last.checked(name)?, all));
        }
        let (mut env, mut files) = (last.env.clone(), Vec::<String>::new());
        while let Some(wanted) = &last.extends {
            let from = files.last().map_or(name, String::as_str);
            let refusal = |why: &str, hint: &str| {
                hinted(format!("{from} extends {wanted}, which {why}"), hint)
            };
            let folder = files.last().and_then(|file| Path::new(file).parent());
            let path = inside(&folder.unwrap_or(Path::new("")).join(wanted)).ok_or_else(|| {
                refusal(
                    "is outside the repository",
                    "name a file of the repository or of a submodule",
                )
            })?;
            if files.contains(&path) || files.len() == MOST_FILES {
                return Err(refusal(
                    &format!("makes a circle, or a chain of more than {MOST_FILES} files"),
                    "remove an `extends`",
                ));
            }
            let text = read(&path)?.ok_or_else(|| {
                refusal(
                    "is not there",
                    "commit it on the base branch; a submodule needs `git submodule update --init`",
                )
            })?;
            last = Self::parse_alone(&path, &text)?;
            all = over(all, serde_yaml::from_str(&cleaned(&text))?);
            env = last.env.clone().into_iter().chain(env).collect();
            files.push(path);
        }
        // The variables are taken from each file's own text, since `3.10` would come back as `3.1`.
        let merged = Self::parse(name, &serde_yaml::to_string(&all)?)?;
        Ok((
            Self {
                env,
                shared_files: files,
                ..merged
            },
            all,
        ))
    }
}

/// Sections are joined key by key. A list or a value replaces the shared one.
fn over(own: Value, shared: Value) -> Value {
    match (own, shared) {
        (Value::Mapping(own), Value::Mapping(mut shared)) => {
            if own
                .get("runner")
                .is_some_and(|runner| !runner.is_null() && shared.get("runner") != Some(runner))
            {
                forget_program(&mut shared);
            }
            for (key, value) in own {
                let below = shared.remove(&key).unwrap_or_default();
                shared.insert(key, over(value, below));
            }
            Value::Mapping(shared)
        }
        (Value::Null, shared) => shared,
        (own, _) => own,
    }
}

/// A command and a model are for the runner that they were written for. So are those of the roles that use it.
fn forget_program(section: &mut Mapping) {
    section.remove("command");
    section.remove("model");
    for role in section.values_mut().filter_map(Value::as_mapping_mut) {
        if !role.contains_key("runner") {
            forget_program(role);
        }
    }
}

fn inside(path: &Path) -> Option<String> {
    let mut names = Vec::new();
    for part in path.components() {
        match part {
            Component::Normal(name) if name != ".git" => names.push(name.to_str()?),
            Component::ParentDir => _ = names.pop()?,
            Component::CurDir => {}
            _ => return None,
        }
    }
    Some(names.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(text: &str) -> Result<Config> {
        Config::load("caf.yaml", text, &|path| {
            Ok(match path {
                "team/web.yaml" => {
                    Some("\u{feff}extends: ../all.yaml\r\nchecks: [web]\r\nenv: {A: a, B: b}\r\n")
                }
                "all.yaml" => Some(
                    "checks: [all]\nsetup: [build]\nspec: {maxRework: 7}\nagents: {runner: command, command: [a], reviewer: {model: m}}",
                ),
                "loop.yaml" => Some("extends: ./loop.yaml"),
                "bad.yaml" => Some("\nchekcs: []"),
                "new.yaml" => Some("later: 1\nminimumVersion: 99.10"),
                _ => None,
            }
            .map(String::from))
        })
    }

    #[test]
    fn sections_are_joined_and_lists_are_replaced() {
        let config = load("extends: team/web.yaml\nsetup:\nspec: {approval: always}\nenv: {B: c}\nagents: {runner: command}").unwrap();
        assert_eq!(config.shared_files, ["team/web.yaml", "all.yaml"]);
        assert_eq!(
            [&config.checks[..], &config.setup[..]],
            [["web"], ["build"]]
        );
        assert_eq!(
            (config.spec.max_rework, config.spec.approval.to_string()),
            (7, "always".into())
        );
        assert_eq!(Vec::from_iter(config.env.values()), ["a", "c"]);
    }

    #[test]
    fn another_runner_inherits_no_command_and_no_model() {
        let reviewer = |runner| {
            let config = load(&format!("extends: all.yaml\nagents: {{runner: {runner}}}")).unwrap();
            let agent = config.agent(crate::sys::config::Role::Reviewer);
            (agent.command.is_some(), agent.model.is_some())
        };
        assert_eq!(
            ["command", "codex"].map(reviewer),
            [(true, true), (false, false)]
        );
    }

    #[test]
    fn a_fault_names_its_file() {
        for (text, message) in [
            ("extends: ../all.yaml", "outside the repository"),
            ("extends: /all.yaml", "outside the repository"),
            (
                "extends: gone.yaml",
                "caf.yaml extends gone.yaml, which is not there",
            ),
            ("extends: loop.yaml", "makes a circle"),
            ("extends: bad.yaml", "bad.yaml, line 2: unknown key"),
            ("extends: new.yaml", "new.yaml needs caf 99.10 or later"),
            ("minimumVersion: soon", "is no version"),
        ] {
            let error = load(text).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
        assert!(load(concat!("minimumVersion: v", env!("CARGO_PKG_VERSION"))).is_ok());
    }
}
