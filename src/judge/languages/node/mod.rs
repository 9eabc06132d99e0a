//! JavaScript and TypeScript, on Node.js.

mod adapt;
mod ava;
mod bun;
mod detect;
pub mod dialect;
mod failure;
mod jest_like;
mod manager;
mod mocha;
mod node_test;
mod packages;
mod playwright;
mod project;
mod script;
mod tape;
mod tooling;
mod workspace;

pub use self::tooling::Node;

use std::path::Path;

pub use packages::Packages;
pub use script::tasks_output;

use super::call::{Call, Line};
use super::folder::Folder;
use super::language::{Dependency, Facts, Language, Runtime, Script};
use super::settings::{Settings, document, fields, in_code, pairs, under, version_in};
use super::test_file::TestFile;
use super::toolchain::Toolchain;
use crate::sys::files::paths::file_name;
use crate::sys::shell;

impl Language for Node {
    fn facts(&self) -> Facts {
        Facts {
            test_names: &["test", "*.test", "*.spec", "*-test", "*_test"],
            covers_nested: true,
            runners: &[
                &jest_like::Vitest,
                &jest_like::Jest,
                &mocha::Mocha,
                &playwright::Playwright,
                &tape::Tape,
                &ava::Ava,
                &bun::BunTest,
                &node_test::NodeTest,
            ],
            other_runners: &["jasmine", "tap", "uvu"],
            launchers: &[
                "cross-env",
                "npx",
                "pnpm",
                "yarn",
                "c8",
                "nyc",
                "npm",
                "pnpx",
                "bunx",
            ],
            interpreters: &["node"],
            shimmed: &["node", "bun"],
            allowed: &[
                "npm test *",
                "npm run *",
                "pnpm test *",
                "pnpm run *",
                "pnpm --filter * test *",
                "pnpm --filter * run *",
                "pnpm --filter=* test *",
                "pnpm --filter=* run *",
            ],
            allowed_last: &["node --test *"],
            allowed_with: &[("pnpm", "pnpm-lock.yaml")],
            config_programs: &[
                "jest.config.",
                "vitest.workspace.",
                "playwright.config.",
                "karma.conf.",
                ".mocharc.",
            ],
            tool_sections: &[(
                "package.json",
                &[
                    "/jest",
                    "/mocha",
                    "/ava",
                    "/c8",
                    "/nyc",
                    "/eslintConfig",
                    "/prettier",
                    "/xo",
                    "/lint-staged",
                ],
            )],
            tool_settings: &[
                "jest.config.*",
                "ava.config.*",
                "vitest.config.*",
                "vitest.workspace.*",
                "playwright.config.*",
                ".mocharc.*",
                "eslint.config.*",
                ".eslintrc*",
                "prettier.config.*",
                ".prettierrc*",
                "biome.json*",
                ".oxlintrc*",
            ],
            failure_folders: &["test-results", "cypress/screenshots"],
            programs: &[
                ("npm", "Node.js"),
                ("pnpm", "pnpm, as with `npm install --global pnpm`"),
                ("yarn", "yarn, as with `npm install --global yarn`"),
                ("bun", "Bun, as with `npm install --global bun`"),
            ],
            runtime: Some(Runtime {
                title: "Node.js",
                program: "node",
                names: &["node", "nodejs"],
                version_files: &[".nvmrc", ".node-version"],
                range: node_range,
                precision: 1,
                places: &["$NVM_DIR/versions/node/*", "~/.nvm/versions/node/*"],
                installers: &["npm", "pnpm", "yarn"],
                installed_with: "nvm install",
            }),
            ..Facts::default()
        }
    }

    fn detect(&self, root: &Folder, project: &Folder, toolchain: &mut Toolchain) {
        detect::add(root, project, toolchain);
    }

    fn adapt(&self, call: &Call, _earlier: &[Line]) -> Vec<Line> {
        Vec::from_iter(adapt::line(call, self.facts().runners))
    }

    fn divide(&self, project: &Folder, toolchain: &mut Toolchain) {
        workspace::divide(project, toolchain);
    }

    fn needs_compiler(&self, project: &Folder) -> bool {
        project.has("binding.gyp")
    }

    fn dependencies(&self, path: &str, text: &str) -> Vec<Dependency> {
        let package = package_json(path, text);
        let tables = [
            "dependencies",
            "devDependencies",
            "peerDependencies",
            "optionalDependencies",
        ];
        tables
            .iter()
            .flat_map(|table| fields(&package[table]))
            .map(|(name, source)| (name.clone(), version_in(source)))
            .collect()
    }

    fn locked(&self, path: &str, text: &str) -> Vec<Dependency> {
        match file_name(path) {
            "package-lock.json" | "npm-shrinkwrap.json" => {
                let lock = super::settings::document(path, text);
                let package = |(place, package): (&String, _)| {
                    Some((
                        place.rsplit_once("node_modules/")?.1.to_owned(),
                        version_in(package),
                    ))
                };
                fields(&lock["packages"]).filter_map(package).collect()
            }
            "pnpm-lock.yaml" => pairs(regex!(r"(?m)^  '?/?(@?[\w./-]+)@(\d[\w.+-]*)"), text),
            "yarn.lock" => pairs(
                regex!(r#"(?m)^"?(@?[\w./-]+)@.*:\r?\n  version:? "?([\w.+-]+)"#),
                text,
            ),
            _ => Vec::new(),
        }
    }

    fn declared_scripts(&self, path: &str, text: &str) -> Settings {
        let package = package_json(path, text);
        let scripts = fields(&package["scripts"])
            .map(|(name, line)| (name.clone(), line.as_str().unwrap_or("").to_owned()));
        // The stub that `npm init` writes is there to be replaced.
        scripts
            .filter(|(_, line)| !line.contains("no test specified"))
            .collect()
    }

    fn test_settings(&self, path: &str, text: &str) -> Settings {
        match file_name(path) {
            "package.json" => under(&["/jest", "/vitest", "/mocha", "/ava"], path, text),
            "jest.config.json" | ".mocharc.json" => under(&[""], path, text),
            name if regex!(r"^vite(st)?\.config\.").is_match(name) => {
                in_code(path, text, |_, _| false)
            }
            _ => Settings::new(),
        }
    }

    fn narrows_tests(&self, setting: &str) -> bool {
        regex!(
            r"(?i)test(match|regex|namepattern|resultsprocessor)|passwithnotests|modulenamemapper"
        )
        .is_match(setting)
    }

    fn builds_before_tests(&self, file: &TestFile) -> bool {
        project::builds_before_tests(file)
    }

    fn collects(&self, path: &str) -> bool {
        regex!(r"(^|/)(test|__tests__)/|((^|[/._-])test|\.spec)\.\w+$").is_match(path)
    }

    fn launched<'a>(&self, program: &str, args: &'a [String]) -> Option<&'a [String]> {
        let script = (program == "node")
            .then(|| args.iter().position(|arg| self.program_at(arg).is_some()))??;
        Some(&args[script..])
    }

    fn program_at<'a>(&self, path: &'a str) -> Option<&'a str> {
        let script = regex!(
            r"(?x) (?:^|/) (?: \.?bin/(jest|vitest|_?mocha|playwright|tape|ava|tsx)(?:\.m?js)? | (vitest)/vitest\.mjs
            | (playwright)/cli\.js | @(playwright)/test/cli\.js | (ava)/(?:entrypoints/)?cli\.m?js | (tsx)/dist/cli\.mjs ) $"
        );
        path.contains('/')
            .then(|| Some(script.captures(path)?.extract::<1>().1[0]))?
    }

    fn options_to_keep_shims(&self, argv: &[String], reporters: &Path) -> Vec<String> {
        let is_yarn = matches!(argv, [node, script, ..] if node == "node" && file_name(script).starts_with("yarn"));
        Vec::from_iter(is_yarn.then(|| {
            format!(
                "--require={}",
                reporters.join(node_test::YARN_HOOK).display()
            )
        }))
    }

    /// The runner has the file that the compiler made of it, in another folder.
    fn is_built_from(&self, built: &str, source: &str) -> bool {
        let (Some(source), Some(built)) = (source.rsplit_once('.'), built.rsplit_once('.')) else {
            return false;
        };
        let inner = source
            .0
            .split_once('/')
            .map_or(source.0, |(_, inner)| inner);
        source.1.contains("ts") && built.1.contains("js") && built.0.ends_with(&format!("/{inner}"))
    }

    fn script(&self, argv: &[String], dir: &Path) -> Option<Script> {
        script::called_by(argv, dir)
    }

    fn spelled_out(&self, argv: &[String], dir: &Path) -> Option<Vec<String>> {
        script::spelled_out(argv, dir)
    }

    fn has_other_runner(&self, file: &TestFile) -> bool {
        project::framework(file).is_some_and(|name| {
            !self
                .facts()
                .runners
                .iter()
                .any(|runner| runner.name() == name)
        })
    }

    /// turbo, Nx, Lerna and Wireit.
    fn replayed(&self, output: &str) -> bool {
        let says = regex!(
            r"(?mx) cache\ hit.*,\ (replaying|suppressing)\ (logs|output) | ^\ *Cached:\ +[1-9]\d*\ cached,
            | ^(Nx|Lerna.*)\ read\ the\ output\ from\ the\ cache | Ran\ \d+\ scripts?\ and\ skipped\ [1-9]"
        );
        says.is_match(output)
    }

    /// pnpm turns the shell's exit 127 into 1.
    fn missing_tool<'a>(&self, output: &'a str) -> Option<&'a str> {
        shell::missing_program(output).filter(|_| output.contains("ELIFECYCLE"))
    }
}

fn node_range(project: &Folder) -> Option<(String, String)> {
    let manifest = project.json("package.json");
    Some((
        manifest["engines"]["node"].as_str()?.into(),
        project.path("package.json"),
    ))
}

/// Null for any other file.
fn package_json(path: &str, text: &str) -> serde_json::Value {
    if file_name(path) == "package.json" {
        document(path, text)
    } else {
        serde_json::Value::Null
    }
}
