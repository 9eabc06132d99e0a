//! What goes into a project's `.venv`.

use serde_json::Value;

use crate::judge::languages::folder::Folder;

pub const NEW_ENVIRONMENT: &str = "python3 -m venv .venv";
pub const PIP_INSTALL: &str = ".venv/bin/python -m pip install --quiet";

/// The packages of a dependency group, since only a recent pip knows `--group`.
pub fn group(manifest: &Value, name: &str) -> Vec<String> {
    let mut names = vec![name];
    let mut packages = Vec::new();
    let mut done = 0;
    while let Some(name) = names.get(done).copied() {
        done += 1;
        for entry in manifest["dependency-groups"][name]
            .as_array()
            .into_iter()
            .flatten()
        {
            packages.extend(entry.as_str().map(String::from));
            let included = entry["include-group"]
                .as_str()
                .filter(|name| !names.contains(name));
            names.extend(included);
        }
    }
    packages
}

/// Then installing it builds its code, which an editable install does not keep current.
pub fn is_compiled(project: &Folder) -> bool {
    let manifest = project.toml("pyproject.toml");
    let recipe = manifest["build-system"].to_string()
        + &manifest["tool"]["setuptools"].to_string()
        + &project.read("setup.py");
    regex!(r"(?i)maturin|scikit.build|meson|cython|cffi|pybind|mypyc|setuptools.rust|ext.modules")
        .is_match(&recipe)
}

pub fn python_range(project: &Folder) -> Option<(String, String)> {
    let manifest = project.toml("pyproject.toml");
    let ranges = [
        &manifest["project"]["requires-python"],
        &manifest["tool"]["poetry"]["dependencies"]["python"],
    ];
    let range = ranges.into_iter().find_map(Value::as_str)?;
    Some((range.into(), project.path("pyproject.toml")))
}
