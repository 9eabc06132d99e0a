//! The shape that docs/architecture.md describes, held against the source.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// By path under `src`, the text of each file without its comments and its tests.
fn sources() -> BTreeMap<PathBuf, String> {
    let (src, mut found) = (Path::new(ROOT).join("src"), BTreeMap::new());
    let mut paths = vec![src.clone()];
    while let Some(path) = paths.pop() {
        let name = path.strip_prefix(&src).unwrap().to_owned();
        if path.is_dir() {
            paths.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|end| end == "rs") && !is_only_for_tests(&path) {
            let text = fs::read_to_string(&path).unwrap();
            let code = text
                .split("#[cfg(test)]\nmod tests {")
                .next()
                .unwrap()
                .lines();
            found.insert(
                name,
                code.filter(|line| !line.trim_start().starts_with("//"))
                    .collect::<Vec<_>>()
                    .join("\n"),
            );
        }
    }
    found
}

/// Whether the file, or a module around it, is declared under `#[cfg(test)]`.
fn is_only_for_tests(file: &Path) -> bool {
    file.with_extension("")
        .ancestors()
        .take_while(|module| !module.ends_with("src"))
        .any(|module| {
            let parent = module.parent().unwrap();
            let texts =
                [parent.join("mod.rs"), parent.with_extension("rs")].map(fs::read_to_string);
            let declaration = format!(
                "#[cfg(test)]\nmod {};",
                module.file_name().unwrap().display()
            );
            texts
                .into_iter()
                .flatten()
                .any(|text| text.replace("pub mod", "mod").contains(&declaration))
        })
}

/// The module that a file is, such as `["git", "trees"]`.
fn module(file: &Path) -> Vec<String> {
    let names = file.with_extension("");
    names
        .iter()
        .map(|name| name.to_string_lossy().into_owned())
        .filter(|name| name != "mod")
        .collect()
}

/// Every path that starts with `crate::` or `super::`, from the crate's root.
fn named_paths(file: &Path, text: &str) -> Vec<Vec<String>> {
    static PATH: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u:\b)(crate|super)::([[:word:]:]*)(?:\{([^}]*)\})?").unwrap()
    });
    let mut paths = Vec::new();
    for found in PATH.captures_iter(text) {
        let mut start = if &found[1] == "crate" {
            Vec::new()
        } else {
            module(file)
        };
        start.pop();
        for end in found.get(3).map_or("", |list| list.as_str()).split(',') {
            let rest = found[2]
                .split("::")
                .chain(end.trim().split("::"))
                .filter(|name| !name.is_empty());
            paths.push(
                start
                    .iter()
                    .cloned()
                    .chain(rest.map(str::to_owned))
                    .collect(),
            );
        }
    }
    paths.retain(|path: &Vec<String>| !path.is_empty());
    paths
}

fn defines(text: &str, name: &str) -> bool {
    let mut places = text
        .match_indices(name)
        .map(|(at, _)| (&text[..at], &text[at + name.len()..]));
    places.any(|(before, after)| {
        let is_whole = !after.starts_with(|letter: char| letter.is_alphanumeric() || letter == '_');
        is_whole
            && [
                "fn ", "struct ", "enum ", "trait ", "type ", "const ", "static ",
            ]
            .iter()
            .any(|word| before.ends_with(word))
    })
}

#[test]
fn imports_point_down_the_table_of_modules() {
    let page = fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let table = page
        .split("\n## ")
        .find(|section| section.starts_with("Modules"))
        .unwrap();
    let first_cells = table
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split('|').next());
    let mut rows = BTreeMap::new();
    for (row, cell) in first_cells.enumerate() {
        rows.extend(
            cell.split(['`', ',', ' '])
                .filter(|name| !name.is_empty())
                .map(|name| (name, row)),
        );
    }
    let row_of = |module: &[String]| {
        (1..=module.len())
            .rev()
            .find_map(|length| rows.get(&*module[..length].join("/")))
    };
    let mut faults = BTreeSet::new();
    for (file, text) in sources() {
        let Some(own) = row_of(&module(&file)) else {
            assert!(
                module(&file).len() == 1,
                "docs/architecture.md does not list {}",
                file.display()
            );
            continue;
        };
        let above = named_paths(&file, &text)
            .into_iter()
            .filter(|path| row_of(path).is_some_and(|row| row < own));
        faults.extend(above.map(|path| format!("{} imports {}", file.display(), path.join("::"))));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let sources = sources();
    let modules: BTreeSet<_> = sources.keys().map(|file| module(file)).collect();
    let texts: BTreeMap<_, _> = sources
        .iter()
        .map(|(file, text)| (module(file), text))
        .collect();
    let mut imports = BTreeMap::<_, BTreeSet<_>>::new();
    for (file, text) in &sources {
        let own = module(file);
        let targets = imports.entry(own.clone()).or_default();
        for path in named_paths(file, text)
            .into_iter()
            .filter(|path| path[0] == own[0])
        {
            let length = (1..=path.len())
                .rfind(|length| modules.contains(&path[..*length]))
                .unwrap();
            // What a module only passes on is another file's.
            if path
                .get(length)
                .is_none_or(|name| defines(texts[&path[..length]], name))
            {
                targets.insert(path[..length].to_vec());
            }
        }
        let children = modules
            .iter()
            .filter(|other| other.len() == own.len() + 1 && other.starts_with(&own));
        let private: String = text
            .lines()
            .filter(|line| !line.starts_with("pub use"))
            .collect();
        targets.extend(
            children
                .filter(|child| private.contains(&format!("{}::", child[own.len()])))
                .cloned(),
        );
        targets.remove(&own);
    }
    while let Some(leaf) = imports
        .iter()
        .find(|(_, targets)| targets.is_empty())
        .map(|(name, _)| name.clone())
    {
        imports.remove(&leaf);
        imports
            .values_mut()
            .for_each(|targets| _ = targets.remove(&leaf));
    }
    while let Some(top) = imports
        .keys()
        .find(|name| imports.values().all(|all| !all.contains(*name)))
        .cloned()
    {
        imports.remove(&top);
    }
    assert!(imports.is_empty(), "{imports:?}");
}
