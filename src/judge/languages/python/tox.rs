//! What tox would install and run in its plain environment.

use serde_json::Value;

use crate::judge::languages::call::{Call, Task, Variables, take_values};
use crate::judge::languages::folder::Folder;
use crate::sys::shell::{self, quoted};

pub fn task(call: &Call) -> Option<(String, Task)> {
    let start = call.argv.iter().rposition(|word| word == "tox")?;
    if !regex!(r"^(tox|uvx?|python[\d.]*|pipx|poetry)$").is_match(&call.argv[0])
        || call.argv[..start].contains(&"install".into())
    {
        return None;
    }
    let names = take_values(&mut call.argv[start..].to_vec(), &["-e", "-f", "-m"]);
    if names
        .iter()
        .any(|name| !regex!(r"^(py|\d|\$|test|unit)").is_match(name))
    {
        return None;
    }
    let (file, settings) = Settings::read(&call.folder)?;
    let mut install = vec!["pip install".to_owned()];
    install.extend(
        settings
            .list("deps")
            .iter()
            .map(|line| match line.strip_prefix('-') {
                Some(option) => format!(
                    "-{} {}",
                    option.get(..1).unwrap_or_default(),
                    option.get(1..).unwrap_or_default().trim()
                ),
                None => quoted(line),
            }),
    );
    install.extend(
        settings
            .names("dependency_groups")
            .iter()
            .map(|name| format!("--group {name}")),
    );
    let mut script = vec![install.join(" ")];
    let is_package = ["setup.py", "pyproject.toml"]
        .iter()
        .any(|name| call.folder.has(name));
    if is_package
        && !settings
            .list("skip_install")
            .iter()
            .any(|value| value.eq_ignore_ascii_case("true"))
    {
        let extras = settings.names("extras").join(",");
        script.push(format!("pip install -e '.[{extras}]'").replace("[]", ""));
    }
    script.extend(settings.list("commands"));
    let assignments = [settings.list("setenv"), settings.list("set_env")].concat();
    let pairs = assignments.iter().filter_map(|line| line.split_once('='));
    let mut env =
        Variables::from_iter(pairs.map(|(name, value)| (name.trim().into(), value.trim().into())));
    env.retain(|_, value| !value.contains('{'));
    let task = Task {
        script: script.join("\n"),
        dir: call.folder.path(""),
        env,
        is_unsure: false,
    };
    Some((call.folder.path(file), task))
}

enum Settings {
    Ini(String),
    Toml(Value),
}

impl Settings {
    fn read(folder: &Folder) -> Option<(&'static str, Self)> {
        let ini = folder.read("tox.ini").replace('\r', "");
        if let Some(section) = regex!(r"(?ms)^\[testenv\]\s*$(.*?)(?:^\[|\z)").captures(&ini) {
            return Some(("tox.ini", Self::Ini(section[1].replace("\\\n", " "))));
        }
        [
            ("tox.toml", "/env_run_base"),
            ("pyproject.toml", "/tool/tox/env_run_base"),
        ]
        .into_iter()
        .find_map(|(file, place)| {
            Some((file, Self::Toml(folder.toml(file).pointer(place)?.clone())))
        })
    }

    /// Without the lines that are only for some environments.
    fn list(&self, key: &str) -> Vec<String> {
        let lines = match self {
            Self::Ini(section) => {
                let mut entries =
                    regex!(r"(?m)^(\w+) *=(.*(?:\n+[ \t#].*)*)").captures_iter(section);
                let entry = entries
                    .find(|entry| entry[1] == *key)
                    .map(|entry| entry[2].to_owned());
                entry
                    .unwrap_or_default()
                    .lines()
                    .map(String::from)
                    .collect()
            }
            Self::Toml(table) => match &table[key] {
                Value::Array(entries) => entries.iter().map(of_toml).collect(),
                other => vec![
                    other
                        .as_bool()
                        .map(|value| value.to_string())
                        .unwrap_or_default(),
                ],
            },
        };
        let plain = lines
            .iter()
            .map(|line| line.split(" #").next().unwrap_or_default().trim());
        plain
            .filter(|line| !line.is_empty() && !regex!(r"^(#|[\w,!{}.-]+:\s)").is_match(line))
            .map(filled)
            .collect()
    }

    fn names(&self, key: &str) -> Vec<String> {
        let all = self.list(key).join(" ");
        regex!(r"[\w.-]+")
            .find_iter(&all)
            .map(|name| name.as_str().into())
            .collect()
    }
}

/// A command is a list of words, of which a table stands for the arguments.
fn of_toml(entry: &Value) -> String {
    let Some(words) = entry.as_array() else {
        return entry.as_str().unwrap_or_default().into();
    };
    let words = words.iter().flat_map(|word| {
        word["default"]
            .as_array()
            .map_or(std::slice::from_ref(word), Vec::as_slice)
    });
    shell::join(&Vec::from_iter(
        words.filter_map(Value::as_str).map(String::from),
    ))
}

fn filled(line: &str) -> String {
    let value = |found: &regex::Captures| match &*found[1].replace('_', "") {
        "posargs" => found
            .get(2)
            .map_or("", |default| default.as_str())
            .to_owned(),
        "envpython" => "python".into(),
        "toxinidir" | "toxroot" => ".".into(),
        _ => "$UNKNOWN".into(),
    };
    regex!(r"\{(\w+)(?::([^{}]*))?\}")
        .replace_all(line, value)
        .into_owned()
}
