//! Named shell lines: a package's scripts, or a Makefile's rules and variables.

use crate::judge::languages::{LANGUAGES, Settings, short};
use crate::sys::files::paths::file_name;

/// The files at the root that may hold some.
pub fn files() -> impl Iterator<Item = &'static str> {
    crate::sys::tools::listed(|tools| tools.manifests).chain(["Makefile", "justfile"])
}

pub fn read(path: &str, text: &str) -> Settings {
    let mut recipes: Settings = match file_name(path) {
        "Makefile" | "makefile" | "GNUmakefile" | "justfile" | "Justfile" => rules(text),
        _ => LANGUAGES
            .iter()
            .flat_map(|language| language.declared_scripts(path, text))
            .collect(),
    };
    for recipe in recipes.values_mut() {
        *recipe = recipe
            .split_whitespace()
            .filter(|word| *word != "\\")
            .collect::<Vec<_>>()
            .join(" ");
    }
    recipes
}

fn rules(text: &str) -> Settings {
    let (mut rules, mut name) = (Settings::new(), "");
    for line in text
        .lines()
        .map(|line| line.split('#').next().unwrap_or(line))
    {
        let mut body = line;
        if let Some((head, rest)) = line
            .split_once([':', '='])
            .filter(|_| !line.starts_with([' ', '\t']))
        {
            (name, body) = (head.trim_end_matches(['?', '+']).trim(), rest);
        }
        rules
            .entry(short(name).to_owned())
            .or_default()
            .extend([" ", body.trim_start().trim_start_matches('@')]);
    }
    rules
}
