//! What `make` would run for some targets.

use super::job::UNKNOWN;
use crate::judge::languages::{Call, Task, Variables};

/// Variables may name each other in a circle.
const DEEPEST_VARIABLE: usize = 4;
const LONGEST_LINE: usize = 4000;

/// The task calls `make` again for what a target needs first.
pub fn task(call: &Call) -> Option<(String, Task)> {
    let (folder, args) = call.entering(&["-C", "--directory"]);
    let name = ["GNUmakefile", "makefile", "Makefile"]
        .into_iter()
        .find(|name| folder.has(name))?;
    let included = |found: &regex::Captures| {
        folder.read_all(|path| found[1].split_whitespace().any(|name| name == path))
    };
    let text = regex!(r"(?m)^-?include (.*)")
        .replace_all(&folder.read(name), included)
        .into_owned();
    let text = regex!(r"\\\r?\n\s*").replace_all(&text, " ").into_owned();
    let mut values = Variables::from([
        ("MAKE".into(), "make".into()),
        ("CURDIR".into(), ".".into()),
    ]);
    let mut exported = Vec::new();
    let exports_all = regex!(r"(?m)^(export|\.EXPORT_ALL_VARIABLES:)\s*$").is_match(&text);
    for found in regex!(r"(?m)^ *(export +)?(\w+) *([:?+]*)= *([^#\r\n]*)").captures_iter(&text) {
        let new = found[4].trim();
        let value = match (values.get(&found[2]), &found[3]) {
            (None, _) => new.into(),
            (Some(old), "?") => old.clone(),
            (Some(old), "+") => format!("{old} {new}"),
            // Most likely a condition chooses between the two.
            (Some(_), _) => UNKNOWN.into(),
        };
        values.insert(found[2].into(), value);
        exported.extend((exports_all || found.get(1).is_some()).then(|| found[2].to_owned()));
    }
    let given = args[1..].iter().filter_map(|arg| arg.split_once('='));
    values.extend(given.map(|(name, value)| (name.into(), value.into())));

    let mut script = String::new();
    for target in args[1..]
        .iter()
        .filter(|arg| !arg.starts_with('-') && !arg.contains('='))
    {
        for rule in regex!(r"(?m)^([^\s:#=][^:=\n]*):+([^=#\n]*)(?:#.*)?$((?:\s*?\n(?:\t|#).*)*)")
            .captures_iter(&text)
        {
            if filled(&rule[1], &values)
                .split_whitespace()
                .any(|name| name == target)
            {
                script += &lines_of(&filled(&rule[2], &values), &rule[3], &values);
            }
        }
    }
    let env = exported
        .into_iter()
        .map(|name| (name.clone(), filled(&values[&name], &values)));
    let task = Task {
        script,
        dir: folder.path(""),
        env: env.collect(),
        is_unsure: false,
    };
    Some((folder.path(name), task))
}

/// Each line has a shell of its own. One that starts with `-` may fail.
fn lines_of(needed: &str, recipe: &str, values: &Variables) -> String {
    let first = needed
        .split_whitespace()
        .filter(|name| *name != "|")
        .map(|name| format!("make {name}\n"));
    let lines = recipe
        .lines()
        .map(|line| line.trim().trim_start_matches(['@', '+']));
    let own = lines
        .filter(|line| !line.is_empty() && !line.starts_with(['-', '#']))
        .map(|line| format!("( {} )\n", filled(line, values)));
    first.chain(own).collect()
}

fn filled(text: &str, values: &Variables) -> String {
    let mut text = text.replace("$$", "\0");
    for _ in 0..DEEPEST_VARIABLE {
        if text.len() > LONGEST_LINE {
            return UNKNOWN.into();
        }
        let value = |found: &regex::Captures| values.get(&found[1]).cloned().unwrap_or_default();
        text = regex!(r"\$[({](\w+)[)}]")
            .replace_all(&text, value)
            .into_owned();
    }
    text.replace('\0', "$")
}
