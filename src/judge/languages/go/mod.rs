//! Go.

pub mod dialect;
mod runner;
mod tooling;

pub use self::tooling::Go;

use super::folder::Folder;
use super::language::{Dependency, Facts, Language};
use super::settings::{Settings, in_code};
use super::toolchain::{Step, Toolchain};
use crate::sys::files::paths::file_name;

impl Language for Go {
    fn facts(&self) -> Facts {
        Facts {
            test_names: &["*_test", "*_spec"],
            runners: &[&runner::GoTest],
            tool_settings: &[".golangci.*"],
            shimmed: &["go"],
            allowed: &["go test *", "go vet *", "go build *"],
            // Otherwise go replays earlier test results, also behind a script.
            options: &[("GOFLAGS", "-count=1")],
            linters: &["go vet", "golangci-lint run", "staticcheck"],
            measuring: (
                &["-cover", "-race"],
                &["-coverprofile", "-covermode", "-coverpkg", "-timeout"],
            ),
            programs: &[("go", "Go")],
            ..Facts::default()
        }
    }

    fn fetch_command(
        &self,
        _manifest: &str,
        has_file: &dyn Fn(&str) -> bool,
    ) -> Option<&'static str> {
        (!has_file("vendor/modules.txt")).then_some("go mod download")
    }

    /// go fetches what it needs, so there is no `setup`.
    fn detect(&self, _root: &Folder, module: &Folder, toolchain: &mut Toolchain) {
        // Both commands fail where they find no package.
        if module.files().any(|path| path.ends_with(".go")) {
            toolchain
                .checks
                .extend(["go vet ./...", "go test ./..."].map(|check| module.command(check)));
        }
        if !toolchain.programs.contains(&"go") {
            toolchain.programs.push("go");
            let inputs = [
                ("go-version-file", &*module.path("go.mod")),
                ("cache", "false"),
            ];
            toolchain
                .workflow_steps
                .push(Step::action("actions/setup-go@v6", &inputs));
        }
        toolchain.suggest_test(module, "coupon_test.go");
    }

    fn dependencies(&self, path: &str, text: &str) -> Vec<Dependency> {
        required(path, text, false)
    }

    fn locked(&self, path: &str, text: &str) -> Vec<Dependency> {
        required(path, text, true)
    }

    fn test_settings(&self, path: &str, text: &str) -> Settings {
        if path.ends_with("_test.go") && text.contains("TestMain") {
            in_code(path, text, |name, _| name == "TestMain")
        } else {
            Settings::new()
        }
    }

    fn narrows_tests(&self, setting: &str) -> bool {
        setting.starts_with("TestMain ") && !setting.contains(". Run")
    }

    fn test_titles(&self, name: &str) -> Vec<String> {
        name.split('/')
            .map(|title| title.replace(' ', "_"))
            .collect()
    }

    fn collects(&self, path: &str) -> bool {
        path.ends_with("_test.go")
            && !file_name(path).starts_with(['_', '.'])
            && !path.contains("testdata/")
    }
}

fn required(path: &str, text: &str, is_indirect: bool) -> Vec<Dependency> {
    let (mut found, mut in_block) = (Vec::new(), false);
    for line in text
        .trim_start_matches('\u{feff}')
        .lines()
        .filter(|_| file_name(path) == "go.mod")
    {
        let mut add = |name: &str, version: &str| {
            found.extend(
                (line.contains("// indirect") == is_indirect)
                    .then(|| (name.to_owned(), version.to_owned())),
            )
        };
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["require", "(", ..] => in_block = true,
            [")", ..] => in_block = false,
            ["require", name, version, ..] => add(name, version),
            [name, version, ..] if in_block && !name.starts_with("//") => add(name, version),
            _ => {}
        }
    }
    found
}
