//! The dependencies that a change adds to its manifests.

use std::collections::BTreeSet;

use serde_json::Value;

use super::ChangedFile;
use super::paths::file_name;
use super::settings::document;
use crate::warning::{Warning, WarningKind};

pub fn warning(files: &[ChangedFile]) -> Option<Warning> {
    // What moves from one manifest to another is not new.
    let known: BTreeSet<_> = files.iter().flat_map(|file| names(&file.old_path, &file.before)).collect();
    let by_manifest = files.iter().filter_map(|file| {
        let added: Vec<_> = names(&file.path, &file.after).difference(&known).map(|name| format!("`{name}`")).collect();
        (!added.is_empty()).then(|| format!("{} in {}", added.join(", "), file.path))
    });
    let listed = by_manifest.collect::<Vec<_>>().join("; ");
    (!listed.is_empty())
        .then(|| Warning::new(WarningKind::DependenciesAdded, format!("The change adds dependencies: {listed}.")))
}

fn names(path: &str, text: &str) -> BTreeSet<String> {
    let name = file_name(path);
    match name {
        "package.json" => npm(&document(path, text)),
        "Cargo.toml" => cargo(&document(path, text)),
        "pyproject.toml" => pyproject(&document(path, text)),
        "go.mod" => go(text),
        _ if name.ends_with(".txt")
            && (name.starts_with("requirements") || path.ends_with(&format!("requirements/{name}"))) =>
        {
            text.trim_start_matches('\u{feff}').lines().filter_map(requirement).collect()
        }
        _ => BTreeSet::new(),
    }
}

fn fields(table: &Value) -> impl Iterator<Item = (&String, &Value)> {
    table.as_object().into_iter().flatten()
}

fn npm(package: &Value) -> BTreeSet<String> {
    let tables = ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];
    tables.iter().flat_map(|table| fields(&package[table])).map(|(name, _)| name.clone()).collect()
}

fn cargo(manifest: &Value) -> BTreeSet<String> {
    let sections =
        [manifest, &manifest["workspace"]].into_iter().chain(fields(&manifest["target"]).map(|(_, target)| target));
    let tables = sections
        .flat_map(|section| ["dependencies", "dev-dependencies", "build-dependencies"].map(|table| &section[table]));
    let outside =
        tables.flat_map(fields).filter(|(_, source)| source["path"].is_null() && source["workspace"].is_null());
    outside.map(|(name, source)| source["package"].as_str().unwrap_or(name).to_owned()).collect()
}

fn pyproject(manifest: &Value) -> BTreeSet<String> {
    let (project, poetry) = (&manifest["project"], &manifest["tool"]["poetry"]);
    let groups = fields(&project["optional-dependencies"]).chain(fields(&manifest["dependency-groups"]));
    let lists = groups.map(|(_, list)| list).chain([&project["dependencies"], &manifest["build-system"]["requires"]]);
    let listed = lists.filter_map(Value::as_array).flatten().filter_map(Value::as_str);
    let tables = fields(&poetry["group"]).map(|(_, group)| &group["dependencies"]);
    let keyed = tables.chain([&poetry["dependencies"], &poetry["dev-dependencies"]]).flat_map(fields);
    listed
        .chain(keyed.map(|(name, _)| name.as_str()).filter(|name| *name != "python"))
        .filter_map(requirement)
        .collect()
}

/// The normalised name in a Python requirement, or the address of one that has no name.
fn requirement(line: &str) -> Option<String> {
    let line = line.trim().trim_start_matches("-e ");
    let first = line.split_whitespace().next().filter(|word| word.starts_with(char::is_alphanumeric))?;
    if first.contains("://") {
        // The part before `@` may be a credential.
        let address = first.split_once("://")?.1.split_once('/')?.1;
        return address.split(['@', '#', '?']).next().map(str::to_owned);
    }
    let name = first.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)).next()?;
    Some(name.to_lowercase().replace(['_', '.'], "-"))
}

fn go(text: &str) -> BTreeSet<String> {
    let (mut names, mut in_block) = (BTreeSet::new(), false);
    for line in text.lines().filter(|line| !line.contains("// indirect")) {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["require", "(", ..] => in_block = true,
            [")", ..] => in_block = false,
            ["require", name, ..] => drop(names.insert(name.to_owned())),
            [name, ..] if in_block && !name.starts_with("//") => drop(names.insert(name.to_owned())),
            _ => {}
        }
    }
    names
}
