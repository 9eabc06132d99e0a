//! Rust, with cargo.

pub mod dialect;
mod runners;
mod targets;
mod tooling;

pub use self::tooling::Rust;

use super::folder::Folder;
use super::language::{Dependency, Facts, Language};
use super::settings::{Settings, document, fields, locked_packages, under, version_in};
use super::toolchain::{Toolchain, automation};
use crate::sys::files::paths::file_name;

impl Language for Rust {
    fn facts(&self) -> Facts {
        Facts {
            test_names: &["tests", "*_test", "*_tests"],
            covers_nested: true,
            runners: &[&runners::CargoTest, &runners::Nextest],
            tool_settings: &["nextest.toml", "*clippy.toml", "*rustfmt.toml"],
            shimmed: &["cargo"],
            allowed: &[
                "cargo test *",
                "cargo nextest run *",
                "cargo clippy *",
                "cargo fmt --check *",
                "cargo fmt --all --check *",
                "cargo fmt -- --check *",
                "cargo fmt --all -- --check *",
                "cargo check *",
                "cargo build *",
            ],
            linters: &[
                "cargo clippy",
                "cargo fmt --check",
                "cargo fmt --all --check",
                "cargo fmt -- --check",
                "cargo fmt --all -- --check",
            ],
            measuring: (&["--verbose", "-v", "--release"], &["--target"]),
            programs: &[("cargo", "Rust, with rustup")],
            ..Facts::default()
        }
    }

    fn fetch_command(
        &self,
        _manifest: &str,
        _has_file: &dyn Fn(&str) -> bool,
    ) -> Option<&'static str> {
        Some("cargo fetch")
    }

    /// cargo fetches what it needs, so there is no `setup`.
    fn detect(&self, root: &Folder, project: &Folder, toolchain: &mut Toolchain) {
        let automation = automation(root);
        let configures = |tool: &str| {
            project.has(&format!("{tool}.toml")) || project.has(&format!(".{tool}.toml"))
        };
        let is_workspace = project.toml("Cargo.toml")["workspace"].is_object();
        let scope = if is_workspace { " --workspace" } else { "" };

        if configures("rustfmt") || automation.contains("cargo fmt") {
            toolchain
                .checks
                .push(project.command("cargo fmt --all --check"));
        }
        if configures("clippy") || automation.contains("cargo clippy") {
            let strict = regex!(r"cargo clippy.*(-D ?|--deny[ =])warnings").is_match(&automation);
            let denial = if strict { " -- --deny warnings" } else { "" };
            toolchain
                .checks
                .push(project.command(&format!("cargo clippy{scope}{denial}")));
        }
        toolchain
            .checks
            .push(project.command(&format!("cargo test{scope}")));
        toolchain.programs.push("cargo");
        toolchain.leaves(project, "target/");

        // GitHub's runners come with stable Rust.
        if project.has("rust-toolchain.toml") || project.has("rust-toolchain") {
            toolchain.installs("Rust", &project.command("rustup toolchain install"));
        }
        let crates = project.holding(&["Cargo.toml"]);
        let package = crates
            .iter()
            .find(|folder| folder.toml("Cargo.toml")["package"].is_object());
        toolchain.suggest_test(package.unwrap_or(project), "tests/coupon.rs");
    }

    /// It links with one.
    fn needs_compiler(&self, _project: &Folder) -> bool {
        true
    }

    fn dependencies(&self, path: &str, text: &str) -> Vec<Dependency> {
        if file_name(path) != "Cargo.toml" {
            return Vec::new();
        }
        let manifest = &document(path, text);
        let sections = [manifest, &manifest["workspace"]]
            .into_iter()
            .chain(fields(&manifest["target"]).map(|(_, target)| target));
        let tables = sections.flat_map(|section| {
            ["dependencies", "dev-dependencies", "build-dependencies"].map(|table| &section[table])
        });
        let outside = tables
            .flat_map(fields)
            .filter(|(_, source)| source["path"].is_null() && source["workspace"].is_null());
        outside
            .map(|(name, source)| {
                (
                    source["package"].as_str().unwrap_or(name).to_owned(),
                    version_in(source),
                )
            })
            .collect()
    }

    fn locked(&self, path: &str, text: &str) -> Vec<Dependency> {
        if file_name(path) == "Cargo.lock" {
            locked_packages(text)
        } else {
            Vec::new()
        }
    }

    fn test_settings(&self, path: &str, text: &str) -> Settings {
        let pointers: &[_] = match file_name(path) {
            "Cargo.toml" => &[
                "/package/autotests",
                "/lib/test",
                "/lib/doctest",
                "/lib/harness",
                "/test",
                "/bin",
            ],
            "nextest.toml" => &[""],
            "config.toml" if path.ends_with(".cargo/config.toml") => &["/alias", "/target"],
            _ => return Settings::new(),
        };
        let mut settings = under(pointers, path, text);
        // Moving a target changes nothing about what runs.
        settings.retain(|name, _| !regex!(r"^(bin|test)\.(.*\.)?(name|path)$").is_match(name));
        settings
    }

    fn narrows_tests(&self, setting: &str) -> bool {
        regex!(r"(?i)required-features|\.runner\b|(test|autotests|harness) false").is_match(setting)
    }

    fn missing_tool<'a>(&self, output: &'a str) -> Option<&'a str> {
        let complaint = regex!(
            r"(?m)^error: (?:no such (?:sub)?command: `([\w-]+)`|'([\w-]+)' is not installed for the toolchain)"
        );
        Some(complaint.captures(output)?.extract::<1>().1[0])
    }
}
