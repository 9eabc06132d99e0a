//! Which of cargo's targets a file is in, and which of the target's tests are the file's.

use std::path::{Path, PathBuf};

use crate::judge::languages::runner::Invocation;
use crate::judge::languages::settings::document;
use crate::judge::languages::test_file::TestFile;
use crate::sys::shell::owned;

pub fn invocation(file: &TestFile) -> Option<Invocation> {
    let dir = file.nearest(&["Cargo.toml"])?;
    let features = features(file, dir, &Place::of(file)?.option);
    Some(Invocation::new(
        [owned(&["cargo", "test"]), features].concat(),
        dir,
    ))
}

/// The option for those that the manifest requires of the target, or without which the file is empty.
fn features(file: &TestFile, dir: &Path, target: &[String]) -> Vec<String> {
    let manifest = document("Cargo.toml", &file.read(dir.join("Cargo.toml")));
    let mut declared = manifest[target[0].trim_start_matches('-')]
        .as_array()
        .into_iter()
        .flatten();
    let declared =
        declared.find(|declared| declared["name"].as_str() == target.get(1).map(String::as_str));
    let required = declared
        .and_then(|declared| declared["required-features"].as_array())
        .into_iter()
        .flatten();
    let conditions = regex!(r"(?m)^#!\[cfg\(.*")
        .find_iter(&file.source)
        .map(|line| line.as_str());
    let gates = conditions
        .flat_map(|line| regex!(r#"(not\()?feature\s*=\s*"([^"]+)""#).captures_iter(line));
    let gates =
        gates.filter_map(|found| Some(found.get(2).filter(|_| found.get(1).is_none())?.as_str()));
    let names: Vec<_> = required
        .filter_map(|name| name.as_str())
        .chain(gates)
        .collect();
    if names.is_empty() {
        Vec::new()
    } else {
        vec![format!("--features={}", names.join(","))]
    }
}

/// Where a file's tests are among those of its package.
pub struct Place {
    /// What selects its target: `--lib`, `--test api`.
    pub option: Vec<String>,
    pub module: Vec<String>,
    /// Modules of this one that have files of their own.
    children: Vec<String>,
    /// The name of the test program.
    pub as_cargo_says: String,
    pub as_nextest_says: String,
}

impl Place {
    pub fn of(file: &TestFile) -> Option<Self> {
        let dir = file.nearest(&["Cargo.toml"])?;
        let path = file.path.strip_prefix(dir).ok()?;
        let targets = targets(file, dir);
        let (target, module) = match targets.iter().find(|target| target.root == path) {
            Some(target) => (target, Vec::new()),
            None => owner(&targets, path, |root| file.read(dir.join(root)))?,
        };
        let is_whole_target = module.is_empty() && target.option[0] == "--test";
        let mut children = if is_whole_target {
            Vec::new()
        } else {
            file_modules(&file.source)
        };
        children.retain(|child| !matches!(child.as_str(), "test" | "tests"));
        let manifest = document("Cargo.toml", &file.read(dir.join("Cargo.toml")));
        let package = manifest["package"]["name"].as_str().unwrap_or_default();
        let (name, as_nextest_says) = match &target.option[..] {
            [kind, name] if kind == "--test" => (name.as_str(), format!("{package}::{name}")),
            [kind, name] => (
                name.as_str(),
                format!("{package}::{}/{name}", kind.trim_start_matches('-')),
            ),
            _ => (
                manifest["lib"]["name"].as_str().unwrap_or(package),
                package.to_owned(),
            ),
        };
        let as_cargo_says = format!("{} ({})", target.root.display(), name.replace('-', "_"));
        Some(Self {
            option: target.option.clone(),
            module,
            children,
            as_cargo_says,
            as_nextest_says,
        })
    }

    pub fn holds(&self, titles: &[String]) -> bool {
        match titles.strip_prefix(&self.module[..]) {
            Some([module, _, ..]) => !self.children.contains(module),
            rest => rest.is_some(),
        }
    }
}

struct Target {
    option: Vec<String>,
    /// From the package's folder.
    root: PathBuf,
}

/// Those that the manifest declares, then those that cargo finds by their place.
fn targets(file: &TestFile, dir: &Path) -> Vec<Target> {
    let manifest: toml::Table = file
        .read(dir.join("Cargo.toml"))
        .parse()
        .unwrap_or_default();
    let text = |table: Option<&toml::Value>, key: &str| Some(table?.get(key)?.as_str()?.to_owned());
    let target = |kind: &str, name: &str, root: PathBuf| Target {
        option: owned(&[&format!("--{kind}"), name]),
        root,
    };
    let library = text(manifest.get("lib"), "path").unwrap_or_else(|| "src/lib.rs".into());
    let mut targets = vec![Target {
        option: owned(&["--lib"]),
        root: library.into(),
    }];
    for (kind, folder) in [
        ("test", "tests"),
        ("bin", "src/bin"),
        ("example", "examples"),
    ] {
        for declared in manifest
            .get(kind)
            .and_then(toml::Value::as_array)
            .into_iter()
            .flatten()
        {
            let place = text(Some(declared), "name").zip(text(Some(declared), "path"));
            targets.extend(
                place.map(|(name, path)| target(kind, &name, path.trim_start_matches("./").into())),
            );
        }
        let entries = file
            .root
            .join(dir)
            .join(folder)
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        let mut names: Vec<_> = entries
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect();
        names.sort();
        targets.extend(names.iter().map(|name| match name.strip_suffix(".rs") {
            Some(stem) => target(kind, stem, Path::new(folder).join(name)),
            None => target(kind, name, Path::new(folder).join(name).join("main.rs")),
        }));
    }
    targets.extend(
        text(manifest.get("package"), "name")
            .map(|name| target("bin", &name, "src/main.rs".into())),
    );
    targets.retain(|target| file.root.join(dir).join(&target.root).is_file());
    targets
}

/// The target that `path` is a module of, and the module's path: the nearest that declares it, else the nearest.
fn owner<'a>(
    targets: &'a [Target],
    path: &Path,
    read: impl Fn(&Path) -> String,
) -> Option<(&'a Target, Vec<String>)> {
    let module_in = |target: &'a Target| {
        let inner = path
            .strip_prefix(target.root.parent()?)
            .ok()?
            .with_extension("");
        let mut module: Vec<_> = inner
            .iter()
            .map(|part| part.to_string_lossy().into_owned())
            .collect();
        module.pop_if(|last| last == "mod");
        let declared = file_modules(&read(&target.root)).contains(module.first()?);
        Some((!declared, target, module))
    };
    let best = targets
        .iter()
        .filter_map(module_in)
        .min_by_key(|(undeclared, _, module)| (*undeclared, module.len()));
    best.map(|(_, target, module)| (target, module))
}

/// The names in `mod name;`.
fn file_modules(source: &str) -> Vec<String> {
    regex!(r"\bmod\s+(?:r#)?(\w+)\s*;")
        .captures_iter(source)
        .map(|module| module[1].to_owned())
        .collect()
}
