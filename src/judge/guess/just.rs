//! What `just` would run for a recipe.

use super::job::UNKNOWN;
use crate::judge::languages::{Call, Task, Variables};

/// The task calls `just` again for what the recipe needs first.
pub fn task(call: &Call) -> Option<(String, Task)> {
    let folder = &call.folder;
    let name = ["justfile", "Justfile", ".justfile"]
        .into_iter()
        .find(|name| folder.has(name))?;
    let text = folder.read(name).replace('\r', "");
    let (wanted, given) = call.argv[1..].split_first()?;
    let mut recipes = regex!(r"(?m)^@?([\w-]+)([^:\n]*):([^=#\n]*)(?:#.*)?$((?:\n+[ \t].*)*)")
        .captures_iter(&text);
    let [_, parameters, needed, body] = recipes.find(|recipe| recipe[1] == **wanted)?.extract().1;

    let mut values = Variables::new();
    let mut env = Variables::new();
    for found in
        regex!(r#"(?m)^(export +)?([\w-]+) *:= *["']([^"'\n]*)["'] *$"#).captures_iter(&text)
    {
        values.insert(found[2].into(), found[3].into());
        env.extend(found.get(1).map(|_| (found[2].into(), found[3].into())));
    }
    for (at, found) in regex!(r#"([*+]?)\$?([\w-]+)(?:=["']([^"']*)["'])?"#)
        .captures_iter(parameters)
        .enumerate()
    {
        let rest = given.get(at..).unwrap_or_default();
        let value = match rest {
            [] => found.get(3).map_or("", |default| default.as_str()).into(),
            [first, ..] if found[1].is_empty() => first.clone(),
            all => crate::sys::shell::join(all),
        };
        values.insert(found[2].into(), value);
    }
    let value = |found: &regex::Captures| {
        values
            .get(found[1].trim())
            .map_or(UNKNOWN, String::as_str)
            .to_owned()
    };
    let body = regex!(r"\{\{(.*?)\}\}")
        .replace_all(body, value)
        .replace("\\\n", " ");
    let mut script = String::from_iter(
        needed
            .split_whitespace()
            .map(|name| format!("just {name}\n")),
    );
    if body.trim_start().starts_with("#!") {
        script += &body;
    } else {
        let lines = body.lines().map(|line| line.trim().trim_start_matches('@'));
        let required = lines.filter(|line| !line.is_empty() && !line.starts_with(['-', '#']));
        script.extend(required.map(|line| format!("( {line} )\n")));
    }
    let task = Task {
        script,
        dir: folder.path(""),
        env,
        is_unsure: false,
    };
    Some((folder.path(name), task))
}
