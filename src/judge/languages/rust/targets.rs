//! Which of cargo's targets a file is in, and which of the target's tests are the file's.

use std::path::{Path, PathBuf};

use crate::judge::languages::runner::{Invocation, Listing};
use crate::judge::languages::settings::document;
use crate::judge::languages::test_file::TestFile;
use crate::sys::shell::owned;

pub fn invocation(file: &TestFile) -> Option<Invocation> {
    let dir = file.nearest(&["Cargo.toml"])?;
    let path = file.path.strip_prefix(dir).ok()?;
    let targets = targets(file, dir);
    let (target, module) = match targets.iter().find(|target| target.root == path) {
        Some(target) => (target, Vec::new()),
        None => owner(&targets, path, |root| file.read(dir.join(root)))?,
    };
    let whole_target = module.is_empty() && target.option[0] == "--test";
    let mut children = if whole_target { Vec::new() } else { file_modules(&file.source) };
    children.retain(|child| !matches!(child.as_str(), "test" | "tests"));
    let name = file.name.map(str::to_owned);
    let listing = (!whole_target || name.is_some()).then(|| Box::new(FileTests { module, children, name }) as _);
    let argv = [owned(&["cargo", "test"]), target.option.clone(), features(file, dir, target)].concat();
    Some(Invocation { listing, ..Invocation::new(argv, dir) })
}

/// The option for those that the manifest requires of the target, or without which the file is empty.
fn features(file: &TestFile, dir: &Path, target: &Target) -> Vec<String> {
    let manifest = document("Cargo.toml", &file.read(dir.join("Cargo.toml")));
    let mut declared = manifest[target.option[0].trim_start_matches('-')].as_array().into_iter().flatten();
    let declared = declared.find(|declared| declared["name"].as_str() == target.option.get(1).map(String::as_str));
    let required = declared.and_then(|declared| declared["required-features"].as_array()).into_iter().flatten();
    let conditions = regex!(r"(?m)^#!\[cfg\(.*").find_iter(&file.source).map(|line| line.as_str());
    let gates = conditions.flat_map(|line| regex!(r#"(not\()?feature\s*=\s*"([^"]+)""#).captures_iter(line));
    let gates = gates.filter_map(|found| Some(found.get(2).filter(|_| found.get(1).is_none())?.as_str()));
    let names: Vec<_> = required.filter_map(|name| name.as_str()).chain(gates).collect();
    if names.is_empty() { Vec::new() } else { vec![format!("--features={}", names.join(","))] }
}

/// Picks one file's tests from a test program's list, since cargo's own filters match any part of a name.
struct FileTests {
    module: Vec<String>,
    /// Modules of this one that have files of their own.
    children: Vec<String>,
    name: Option<String>,
}

impl Listing for FileTests {
    fn describe(&self) -> String {
        let name = self.name.as_deref().unwrap_or("*");
        format!("({})", self.module.iter().map(String::as_str).chain([name]).collect::<Vec<_>>().join("::"))
    }

    fn command(&self, argv: &[String]) -> Vec<String> {
        [argv, &owned(&["--", "--list"])].concat()
    }

    fn narrow(&self, argv: &[String], list: &str) -> Option<Vec<String>> {
        let tests = list.lines().filter_map(|line| line.strip_suffix(": test")).filter(|test| self.wants(test));
        let tests: Vec<_> = tests.collect();
        (!tests.is_empty()).then(|| [argv, &owned(&["--", "--exact"]), &owned(&tests)].concat())
    }
}

impl FileTests {
    fn wants(&self, test: &str) -> bool {
        let prefix: String = self.module.iter().map(|module| format!("{module}::")).collect();
        let Some(rest) = test.strip_prefix(&prefix) else { return false };
        let in_child =
            rest.split_once("::").is_some_and(|(module, _)| self.children.iter().any(|child| child == module));
        !in_child && self.name.as_ref().is_none_or(|name| format!("::{test}::").contains(&format!("::{name}::")))
    }
}

struct Target {
    /// What selects it: `--lib`, `--test api`.
    option: Vec<String>,
    /// From the package's folder.
    root: PathBuf,
}

/// Those that the manifest declares, then those that cargo finds by their place.
fn targets(file: &TestFile, dir: &Path) -> Vec<Target> {
    let manifest: toml::Table = file.read(dir.join("Cargo.toml")).parse().unwrap_or_default();
    let text = |table: Option<&toml::Value>, key: &str| Some(table?.get(key)?.as_str()?.to_owned());
    let target = |kind: &str, name: &str, root: PathBuf| Target { option: owned(&[&format!("--{kind}"), name]), root };
    let library = text(manifest.get("lib"), "path").unwrap_or_else(|| "src/lib.rs".into());
    let mut targets = vec![Target { option: owned(&["--lib"]), root: library.into() }];
    for (kind, folder) in [("test", "tests"), ("bin", "src/bin"), ("example", "examples")] {
        for declared in manifest.get(kind).and_then(toml::Value::as_array).into_iter().flatten() {
            let place = text(Some(declared), "name").zip(text(Some(declared), "path"));
            targets.extend(place.map(|(name, path)| target(kind, &name, path.trim_start_matches("./").into())));
        }
        let entries = file.root.join(dir).join(folder).read_dir().into_iter().flatten().flatten();
        let mut names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        targets.extend(names.iter().map(|name| match name.strip_suffix(".rs") {
            Some(stem) => target(kind, stem, Path::new(folder).join(name)),
            None => target(kind, name, Path::new(folder).join(name).join("main.rs")),
        }));
    }
    targets.extend(text(manifest.get("package"), "name").map(|name| target("bin", &name, "src/main.rs".into())));
    targets.retain(|target| file.root.join(dir).join(&target.root).is_file());
    targets
}

/// The target that `path` is a module of, and the module's path: the nearest that declares it, else the nearest.
fn owner<'a>(targets: &'a [Target], path: &Path, read: impl Fn(&Path) -> String) -> Option<(&'a Target, Vec<String>)> {
    let module_in = |target: &'a Target| {
        let inner = path.strip_prefix(target.root.parent()?).ok()?.with_extension("");
        let mut module: Vec<_> = inner.iter().map(|part| part.to_string_lossy().into_owned()).collect();
        module.pop_if(|last| last == "mod");
        let declared = file_modules(&read(&target.root)).contains(module.first()?);
        Some((!declared, target, module))
    };
    let best = targets.iter().filter_map(module_in).min_by_key(|(undeclared, _, module)| (*undeclared, module.len()));
    best.map(|(_, target, module)| (target, module))
}

/// The names in `mod name;`.
fn file_modules(source: &str) -> Vec<String> {
    regex!(r"\bmod\s+(?:r#)?(\w+)\s*;").captures_iter(source).map(|module| module[1].to_owned()).collect()
}
