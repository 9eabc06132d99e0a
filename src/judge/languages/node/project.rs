//! How a test file's own project runs it: with which runner, from which folder, and with which options.

use std::path::Path;

use serde_json::Value;

use crate::judge::languages::runner::Invocation;
use crate::judge::languages::selection::without_options;
use crate::judge::languages::test_file::TestFile;
use crate::sys::shell::{self, owned};

pub const EXTENSIONS: &[&str] = &["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"];

pub fn package<'a>(file: &'a TestFile) -> &'a Path {
    file.nearest(&["package.json"]).unwrap_or(Path::new(""))
}

/// yarn then makes no `node_modules`, and only a program that it starts can find the dependencies.
pub fn is_plug_n_play(file: &TestFile) -> bool {
    file.nearest(&[".pnp.cjs"]).is_some()
}

fn manifest(file: &TestFile, folder: &Path) -> Value {
    serde_json::from_str(&file.read(folder.join("package.json"))).unwrap_or_default()
}

pub fn builds_before_tests(file: &TestFile) -> bool {
    let scripts = &manifest(file, package(file))["scripts"];
    let [before, test] = ["pretest", "test"]
        .map(|name| shell::simple_commands(scripts[name].as_str().unwrap_or_default()));
    let steps = before.iter().chain(test.iter().rev().skip(1));
    let builds =
        regex!(r"\b(build|compile|bundle|generate|tsc|tsup|esbuild|webpack|rollup|babel)\b");
    steps
        .map(|step| step.join(" "))
        .any(|step| builds.is_match(&step) && !step.contains("--noEmit"))
}

/// The name of the file in `folder` that starts with one of `starts`.
pub fn config_in(file: &TestFile, folder: &Path, starts: &[&str]) -> Option<String> {
    let ends = || EXTENSIONS.iter().chain(&["json", "jsonc", "yml", "yaml"]);
    let mut names = starts
        .iter()
        .flat_map(|start| ends().map(move |end| format!("{start}{end}")));
    names.find(|name| file.root.join(folder).join(name).exists())
}

/// The runner's name: what the file imports, or else what the nearest folder that tells runs or depends on.
pub fn framework(file: &TestFile) -> Option<String> {
    let imported = regex!(
        r#"(?:from|require\()\s*['"](?:(node:test|bun:test|vitest|mocha|ava|tap|tape|uvu)|@(jest)/globals|@?(playwright)/test)['"]"#
    );
    let in_script = regex!(
        r"\b_?(vitest|jest|mocha|ava|jasmine|tap|tape|uvu|react-scripts|ng|bun test)(?:\.js)?(?:\s|$)"
    );
    let first = |pattern: &regex::Regex, text: &str| {
        Some(pattern.captures(text)?.extract::<1>().1[0].to_owned())
    };
    let of_folder = |folder: &Path| {
        let manifest = manifest(file, folder);
        let depends_on = |name: &str| {
            ["devDependencies", "dependencies"]
                .iter()
                .any(|list| manifest[list][name].is_string())
        };
        let is_declared = |name: &&str| {
            depends_on(name) || config_in(file, folder, &[&format!("{name}.config.")]).is_some()
        };
        let declared = || {
            ["vitest", "jest", "mocha", "jasmine", "ava"]
                .into_iter()
                .find(is_declared)
                .map(str::to_owned)
        };
        is_playwrights(file, folder)
            .then(|| "playwright".to_owned())
            .or_else(|| {
                first(
                    in_script,
                    manifest["scripts"]["test"].as_str().unwrap_or_default(),
                )
            })
            .or_else(declared)
            .or_else(|| {
                ["bun.lock", "bun.lockb"]
                    .iter()
                    .any(|name| file.root.join(folder).join(name).exists())
                    .then(|| "bun test".into())
            })
    };
    let name = first(imported, &file.source).or_else(|| file.folders().find_map(of_folder))?;
    Some(
        name.replace("node:test", "node --test")
            .replace("bun:test", "bun test"),
    )
}

/// Its tests often get `test` from a file of fixtures, so their folder tells.
fn is_playwrights(file: &TestFile, folder: &Path) -> bool {
    let settings =
        config_in(file, folder, &["playwright.config."]).map(|name| file.read(folder.join(name)));
    let tests = settings
        .as_ref()
        .and_then(|text| regex!(r#"testDir:\s*["'](?:\./)?([^"']+)"#).captures(text));
    tests.is_some_and(|tests| file.path.starts_with(folder.join(&tests[1])))
}

/// If `runner` is the file's: the nearest folder that has a script or one of the `configs` for it, and that script.
pub fn home<'a>(file: &'a TestFile, runner: &str, configs: &[&str]) -> Option<(&'a Path, Script)> {
    framework(file).filter(|framework| framework == runner)?;
    let of_folder = |folder: &'a Path| {
        let is_configured = || {
            config_in(file, folder, configs).is_some() || manifest(file, folder)[runner].is_object()
        };
        Some((
            folder,
            Script::calling(runner, file, folder)
                .or_else(|| is_configured().then(Script::default))?,
        ))
    };
    Some(
        file.folders()
            .find_map(of_folder)
            .unwrap_or((package(file), Script::default())),
    )
}

/// How `name` is started in `dir`.
pub fn runner_program(file: &TestFile, dir: &Path, name: &str) -> Vec<String> {
    let is_own_dependency = || {
        file.read(dir.join("package.json"))
            .contains(&format!("\"{name}\":"))
    };
    let own = || file.program_above(package(file), &format!("node_modules/.bin/{name}"));
    let below = || {
        Some(
            package(file)
                .strip_prefix(dir)
                .ok()?
                .join(own()?)
                .display()
                .to_string(),
        )
    };
    match file
        .program_above(dir, &format!("node_modules/.bin/{name}"))
        .or_else(below)
    {
        Some(program) => vec![program],
        None if !is_plug_n_play(file) => owned(&[name]),
        None if is_own_dependency() => owned(&["yarn", "run", "--binaries-only", name]),
        None => owned(&["yarn", "run", "--binaries-only", "--top-level", name]),
    }
}

/// The command of a package's script that starts a runner.
#[derive(Default)]
pub struct Script {
    before: Vec<String>,
    arguments: Vec<String>,
}

impl Script {
    /// Of the scripts in `folder` that have `word`, the one most likely meant for `file`.
    pub fn calling(word: &str, file: &TestFile, folder: &Path) -> Option<Self> {
        let (manifest, path) = (manifest(file, folder), file.argument(folder));
        let of_test: Vec<_> =
            shell::simple_commands(manifest["scripts"]["test"].as_str().unwrap_or_default())
                .concat();
        let rank = |name: &String| match name
            .strip_prefix("test")
            .and_then(|rest| rest.strip_prefix([':', '-']))
        {
            Some(kind) if path.split(['/', '.', '-', '_']).any(|part| part == kind) => Some(0),
            _ if name == "test" => Some(1),
            _ if regex!(r"e2e|integration|browser|types?$|bench").is_match(name) => None,
            _ if let Some(place) = of_test.iter().position(|word| word == name) => Some(2 + place),
            Some("unit" | "ci" | "run" | "node") => Some(usize::MAX),
            _ => None,
        };
        let is_runner = |found: &String| {
            found
                .rsplit('/')
                .next()
                .unwrap_or(found)
                .trim_matches('_')
                .trim_end_matches(".js")
                == word
        };
        let scripts = manifest["scripts"]
            .as_object()?
            .iter()
            .filter_map(|(name, line)| {
                let mut argv = shell::simple_commands(line.as_str()?)
                    .into_iter()
                    .find(|argv| argv.iter().any(is_runner))?;
                // node takes its options on either side of `--test`.
                let start = if word.starts_with('-') {
                    argv.iter().position(|word| word == "node" || word == "tsx")
                } else {
                    argv.iter().position(is_runner)
                };
                Some((
                    rank(name)?,
                    Self {
                        arguments: argv.split_off(start?),
                        before: argv,
                    },
                ))
            });
        scripts
            .min_by_key(|(rank, _)| *rank)
            .map(|(_, script)| script)
    }

    /// Its arguments, without these `flags` and `options`, and without any whose value only a shell could give.
    pub fn arguments(&self, flags: &[&str], options: &[&str]) -> Vec<String> {
        let mut kept: Vec<String> = Vec::new();
        for word in without_options(self.arguments.get(1..).unwrap_or_default(), flags, options) {
            if word.contains(['>', '<']) && !word.starts_with('-') {
                break;
            } else if !word.contains(['$', '`']) {
                kept.push(word);
            } else if !word.starts_with('-') {
                kept.pop_if(|option| option.starts_with('-') && !option.contains('='));
            }
        }
        kept
    }

    /// `program` with the script's arguments and variables.
    pub fn invocation(&self, program: Vec<String>, dir: &Path) -> Invocation {
        Invocation {
            env: self.variables(),
            ..Invocation::new([program, self.arguments(&["--watch"], &[])].concat(), dir)
        }
    }

    /// Those that it sets, as in `cross-env TZ=UTC jest`.
    pub fn variables(&self) -> Vec<(String, String)> {
        let plain = self
            .before
            .iter()
            .filter(|word| shell::is_assignment(word) && !word.contains(['$', '`']));
        plain
            .filter_map(|word| word.split_once('='))
            .map(|(name, value)| (name.into(), value.into()))
            .collect()
    }
}
