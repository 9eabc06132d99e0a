//! JavaScript and TypeScript, on Node.js.

mod detect;
mod jest_like;
mod mocha;
mod node_test;
mod packages;
mod playwright;
mod project;
mod script;

use std::path::Path;

pub use packages::Packages;
pub use script::tasks_output;

use super::ecosystem::{Dependency, Ecosystem, Facts, Script};
use super::folder::Folder;
use super::settings::{Settings, document, fields, file_name, in_code, pairs, under, version_in};
use super::test_file::TestFile;
use super::toolchain::Toolchain;
use crate::shell;

const PNPM_FILES: [&str; 2] = ["pnpm-lock.yaml", "pnpm-workspace.yaml"];

pub struct Node;

impl Ecosystem for Node {
    fn facts(&self) -> Facts {
        Facts {
            extensions: project::EXTENSIONS,
            test_names: &["test", "*.test", "*.spec", "*-test", "*_test"],
            manifests: &["package.json"],
            covers_nested: true,
            runners: &[
                &jest_like::Vitest,
                &jest_like::Jest,
                &mocha::Mocha,
                &playwright::Playwright,
                &node_test::NodeTest,
            ],
            other_runners: &["ava", "jasmine", "tap"],
            launchers: &["cross-env", "npx", "pnpm", "yarn", "c8", "nyc", "npm", "pnpx", "bunx"],
            interpreters: &["node"],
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
            installed: &["node_modules/", ".yarn/", ".pnpm-store/"],
            derived: &[".next/"],
            dependency_files: &[
                "package-lock.json",
                "npm-shrinkwrap.json",
                "pnpm-*.yaml",
                ".pnpmfile.cjs",
                ".npmrc",
                ".yarnrc*",
                "bun.lock*",
                "*.patch",
            ],
            name_their_place: &[(".bin", "*")],
            search_paths: &["NODE_PATH"],
            default_places: &[
                ("npm_config_cache", "~/.npm"),
                ("NPM_CONFIG_CACHE", "~/.npm"),
                ("npm_config_userconfig", "$NPM_CONFIG_USERCONFIG"),
                ("NPM_CONFIG_USERCONFIG", "~/.npmrc"),
                ("COREPACK_HOME", "$XDG_CACHE_HOME/node/corepack"),
                ("PNPM_HOME", "$XDG_DATA_HOME/pnpm"),
                ("npm_config_store_dir", "$PNPM_HOME/store"),
                ("pnpm_config_store_dir", "$PNPM_HOME/store"),
                ("YARN_CACHE_FOLDER", "$XDG_CACHE_HOME/yarn"),
                ("YARN_GLOBAL_FOLDER", "~/.yarn/berry"),
                ("BUN_INSTALL", "~/.bun"),
                ("BUN_INSTALL_CACHE_DIR", "~/.bun/install/cache"),
                ("PLAYWRIGHT_BROWSERS_PATH", "$XDG_CACHE_HOME/ms-playwright"),
                ("CYPRESS_CACHE_FOLDER", "$XDG_CACHE_HOME/Cypress"),
            ],
            // Left to itself, pnpm puts its store on the project's mount, which in a lab is the work tree.
            fixed_places: &[("npm_config_cache", "~/.npm"), ("pnpm_config_store_dir", "$PNPM_HOME/store")],
            toolchains: &[
                "~/.nvm",
                "$NVM_DIR",
                "~/.volta",
                "$VOLTA_HOME",
                "~/.nodenv",
                "$FNM_DIR",
                "$NODE_PATH",
                "$NODE_EXTRA_CA_CERTS",
                "$PNPM_HOME/global",
                "$COREPACK_HOME/*/*/*",
                "$PLAYWRIGHT_BROWSERS_PATH/*",
                "$CYPRESS_CACHE_FOLDER/*",
                "~/Library/Caches/ms-playwright/*",
                "$XDG_CACHE_HOME/puppeteer/*/*",
            ],
            settings: &[
                "$npm_config_userconfig",
                "~/.yarnrc",
                "~/.yarnrc.yml",
                "~/.bunfig.toml",
                "$XDG_CONFIG_HOME/pnpm/rc",
                "$XDG_CONFIG_HOME/pnpm/config.yaml",
                "$COREPACK_HOME/lastKnownGood.json",
            ],
            logins: &["$XDG_CONFIG_HOME/pnpm/auth.ini"],
            registry_variables: &[
                "npm_config_registry",
                "NPM_CONFIG_REGISTRY",
                "YARN_NPM_REGISTRY_SERVER",
                "COREPACK_NPM_REGISTRY",
            ],
            install_variables: &["NODE_ENV", "NODENV_VERSION"],
            registry_queries: &[&["npm", "config", "get", "registry"]],
            downloads: &[
                ".npm/_cacache",
                ".local/share/pnpm",
                ".cache/pnpm",
                ".cache/yarn",
                ".yarn/berry/cache",
                ".bun/install/cache",
                ".cache/node/corepack",
                ".cache/node-gyp",
                ".cache/ms-playwright",
                ".cache/Cypress",
                ".cache/puppeteer",
            ],
            config_programs: &["jest.config.", "vitest.workspace.", "playwright.config.", "karma.conf.", ".mocharc."],
            // Otherwise a task runner may replay a result.
            variables: &[("TURBO_FORCE", "true"), ("NX_SKIP_NX_CACHE", "true"), ("WIREIT_CACHE", "none")],
            failure_folders: &["test-results", "cypress/screenshots"],
            ..Facts::default()
        }
    }

    fn detect(&self, _root: &Folder, project: &Folder, toolchain: &mut Toolchain) {
        detect::add(project, toolchain);
    }

    fn dependencies(&self, path: &str, text: &str) -> Vec<Dependency> {
        let package = package_json(path, text);
        let tables = ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];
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
                    Some((place.rsplit_once("node_modules/")?.1.to_owned(), version_in(package)))
                };
                fields(&lock["packages"]).filter_map(package).collect()
            }
            "pnpm-lock.yaml" => pairs(regex!(r"(?m)^  '?/?(@?[\w./-]+)@(\d[\w.+-]*)"), text),
            "yarn.lock" => pairs(regex!(r#"(?m)^"?(@?[\w./-]+)@.*:\r?\n  version:? "?([\w.+-]+)"#), text),
            _ => Vec::new(),
        }
    }

    fn declared_scripts(&self, path: &str, text: &str) -> Settings {
        let package = package_json(path, text);
        let scripts =
            fields(&package["scripts"]).map(|(name, line)| (name.clone(), line.as_str().unwrap_or("").to_owned()));
        // The stub that `npm init` writes is there to be replaced.
        scripts.filter(|(_, line)| !line.contains("no test specified")).collect()
    }

    fn test_settings(&self, path: &str, text: &str) -> Settings {
        match file_name(path) {
            "package.json" => under(&["/jest", "/vitest", "/mocha", "/ava"], path, text),
            "jest.config.json" | ".mocharc.json" => under(&[""], path, text),
            name if regex!(r"^vite(st)?\.config\.").is_match(name) => in_code(path, text, |_, _| false),
            _ => Settings::new(),
        }
    }

    fn narrows_tests(&self, setting: &str) -> bool {
        regex!(r"(?i)test(match|regex|namepattern|resultsprocessor)|passwithnotests|modulenamemapper").is_match(setting)
    }

    fn collects(&self, path: &str) -> bool {
        regex!(r"(^|/)(test|__tests__)/|((^|[/._-])test|\.spec)\.\w+$").is_match(path)
    }

    fn script(&self, argv: &[String], dir: &Path) -> Option<Script> {
        script::called_by(argv, dir)
    }

    fn spelled_out(&self, argv: &[String], dir: &Path) -> Option<Vec<String>> {
        script::spelled_out(argv, dir)
    }

    fn has_other_runner(&self, file: &TestFile) -> bool {
        project::framework(file).is_some_and(|name| !self.facts().runners.iter().any(|runner| runner.name() == name))
    }

    /// Up to version 10 pnpm reads only this name for its store. npm warns of it, so other projects are spared it.
    fn child_variables(
        &self,
        root: &Path,
        _temp: &Path,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Vec<(&'static str, String)> {
        let inner = root.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let mut projects = [root.to_owned()].into_iter().chain(inner);
        let uses_pnpm = projects.any(|project| PNPM_FILES.iter().any(|name| project.join(name).exists()));
        let store =
            variable("pnpm_config_store_dir").filter(|_| uses_pnpm && variable("npm_config_store_dir").is_none());
        store.map(|store| ("npm_config_store_dir", store)).into_iter().collect()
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

/// Null for any other file.
fn package_json(path: &str, text: &str) -> serde_json::Value {
    if file_name(path) == "package.json" { document(path, text) } else { serde_json::Value::Null }
}
