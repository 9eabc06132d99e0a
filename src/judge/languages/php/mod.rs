//! PHP, with Composer and PHPUnit.

pub mod dialect;
mod phpunit;
mod tooling;

pub use self::tooling::Php;

use super::call::{Call, Task};
use super::folder::Folder;
use super::language::{Dependency, Facts, Language};
use super::settings::{Settings, document, fields, version_in};
use super::toolchain::{Step, Toolchain};
use crate::sys::files::paths::file_name;

impl Language for Php {
    fn facts(&self) -> Facts {
        Facts {
            test_names: &["*Test"],
            covers_nested: true,
            runners: &[&phpunit::PhpUnit],
            other_runners: &["pest"],
            tool_settings: &[
                "phpunit.*",
                "phpstan.neon*",
                "psalm.xml",
                "phpcs.xml*",
                ".php-cs-fixer*",
            ],
            interpreters: &["php"],
            shimmed: &["php", "phpunit"],
            allowed: &["vendor/bin/phpunit *", "phpunit *"],
            installs: &["composer install"],
            linters: &["vendor/bin/phpstan", "vendor/bin/psalm", "vendor/bin/phpcs"],
            measuring: (
                &["--coverage-text"],
                &["--coverage-clover", "--coverage-html", "--log-junit"],
            ),
            programs: &[("composer", "Composer"), ("phpunit", "PHPUnit")],
            ..Facts::default()
        }
    }

    fn detect(&self, _root: &Folder, project: &Folder, toolchain: &mut Toolchain) {
        let has_settings = phpunit::SETTINGS.iter().any(|name| project.has(name));
        let is_required = project
            .read("composer.json")
            .contains("\"phpunit/phpunit\"");
        if !has_settings && !is_required {
            return;
        }
        toolchain
            .install
            .push(project.command("composer install --no-interaction"));
        let program = if is_required {
            "vendor/bin/phpunit"
        } else {
            "phpunit"
        };
        let folder = ["tests", "test"]
            .into_iter()
            .find(|name| !has_settings && project.at(name).files().next().is_some());
        toolchain
            .checks
            .push(project.command(&Vec::from_iter([program].into_iter().chain(folder)).join(" ")));
        toolchain.programs.push(program);
        toolchain.leaves(project, "vendor/");
        toolchain.workflow_steps.push(Step::action(
            "shivammathur/setup-php@v2",
            &[("php-version", "latest")],
        ));
        toolchain.suggest_test(project, "tests/CouponTest.php");
    }

    /// A script of `composer.json`, in which the installed programs are on PATH.
    fn task(&self, call: &Call) -> Option<(String, Task)> {
        let mut words = call
            .argv
            .iter()
            .filter(|word| !matches!(&***word, "run" | "run-script"));
        let name = words
            .next()
            .filter(|program| *program == "composer")
            .and(words.next())?;
        let script = &call.folder.json("composer.json")["scripts"][name];
        let lines = script
            .as_array()
            .map_or(std::slice::from_ref(script), Vec::as_slice)
            .iter()
            .filter_map(|line| line.as_str());
        let spelled = |line: &str| match line.trim_start_matches("@php ") {
            other if other.starts_with('@') => other.replacen('@', "composer ", 1),
            own if own.contains("vendor/bin/") => own.into(),
            own => format!("vendor/bin/{own}"),
        };
        let task = Task {
            script: Vec::from_iter(lines.map(spelled)).join("\n"),
            dir: call.folder.path(""),
            ..Task::default()
        };
        Some((call.folder.path("composer.json"), task))
    }

    fn launched<'a>(&self, program: &str, args: &'a [String]) -> Option<&'a [String]> {
        let script = (program == "php")
            .then(|| args.iter().position(|arg| file_name(arg) == "phpunit"))??;
        Some(&args[script..])
    }

    fn collects(&self, path: &str) -> bool {
        path.ends_with("Test.php")
    }

    fn dependencies(&self, path: &str, text: &str) -> Vec<Dependency> {
        if file_name(path) != "composer.json" {
            return Vec::new();
        }
        let manifest = document(path, text);
        let all = ["require", "require-dev"]
            .into_iter()
            .flat_map(|table| fields(&manifest[table]));
        // The others are PHP itself and its extensions.
        all.filter(|(name, _)| name.contains('/'))
            .map(|(name, version)| (name.clone(), version_in(version)))
            .collect()
    }

    fn test_settings(&self, path: &str, text: &str) -> Settings {
        let suites = regex!(r"(?s)<(testsuites?|groups)\b.*</(testsuites?|groups)>").find(text);
        let lines = suites
            .filter(|_| phpunit::SETTINGS.contains(&file_name(path)))
            .into_iter()
            .flat_map(|part| part.as_str().lines());
        lines
            .map(str::trim)
            .filter(|line| !line.starts_with("</"))
            .map(|line| (line.to_owned(), String::new()))
            .collect()
    }

    fn narrows_tests(&self, setting: &str) -> bool {
        regex!(r"^<(exclude|group)\b").is_match(setting)
    }
}
