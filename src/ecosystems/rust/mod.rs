//! Rust, with cargo.

mod runners;
mod targets;

use std::path::{Path, PathBuf};

use super::ecosystem::{Dependency, Ecosystem, Facts};
use super::folder::{Folder, read_text};
use super::settings::{Settings, document, fields, file_name, locked_packages, under, version_in};
use super::toolchain::{Toolchain, automation};

pub struct Rust;

impl Ecosystem for Rust {
    fn facts(&self) -> Facts {
        Facts {
            extensions: &["rs"],
            test_names: &["tests", "*_test", "*_tests"],
            inline_tests: true,
            manifests: &["Cargo.toml"],
            covers_nested: true,
            runners: &[&runners::CargoTest, &runners::Nextest],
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
            derived: &["target/"],
            build_caches: &["target"],
            default_places: &[
                ("CARGO_HOME", "~/.cargo"),
                ("RUSTUP_HOME", "~/.rustup"),
                ("SCCACHE_DIR", "$XDG_CACHE_HOME/sccache"),
            ],
            toolchains: &["$RUSTUP_HOME/toolchains/*", "$CARGO_HOME/bin"],
            settings: &["$CARGO_HOME/config.toml", "$CARGO_HOME/config", "$RUSTUP_HOME/settings.toml"],
            logins: &["$CARGO_HOME/credentials.toml", "$CARGO_HOME/credentials"],
            registry_variables: &["CARGO_REGISTRIES_*"],
            install_variables: &["RUSTUP_TOOLCHAIN"],
            downloads: &[".cargo/registry", ".cargo/git", ".rustup/toolchains"],
            ..Facts::default()
        }
    }

    fn fetch_command(&self, _manifest: &str, _has_file: &dyn Fn(&str) -> bool) -> Option<&'static str> {
        Some("cargo fetch")
    }

    /// cargo has a folder for each profile, either here or in one for its platform. Tests get `tmp` beside them.
    fn strays_in(&self, folder: &Path) -> Vec<PathBuf> {
        let mut strays = if folder.ends_with("target") { entries(folder) } else { Vec::new() };
        strays.retain(|path| {
            let is_mark = ["CACHEDIR.TAG", ".rustc_info.json"].iter().any(|name| path.ends_with(name));
            !is_mark && !is_profile(path) && !entries(path).iter().any(|inner| is_profile(inner))
        });
        // cargo makes it only when it builds a test.
        strays
            .into_iter()
            .flat_map(|path| if path.ends_with("tmp") && !path.is_symlink() { entries(&path) } else { vec![path] })
            .collect()
    }

    /// cargo fetches what it needs, so there is no `setup`.
    fn detect(&self, root: &Folder, project: &Folder, toolchain: &mut Toolchain) {
        let automation = automation(root);
        let configures = |tool: &str| project.has(&format!("{tool}.toml")) || project.has(&format!(".{tool}.toml"));
        let is_workspace = project.toml("Cargo.toml")["workspace"].is_object();
        let scope = if is_workspace { " --workspace" } else { "" };

        if configures("rustfmt") || automation.contains("cargo fmt") {
            toolchain.checks.push(project.command("cargo fmt --all --check"));
        }
        if configures("clippy") || automation.contains("cargo clippy") {
            let strict = regex!(r"cargo clippy.*(-D ?|--deny[ =])warnings").is_match(&automation);
            let denial = if strict { " -- --deny warnings" } else { "" };
            toolchain.checks.push(project.command(&format!("cargo clippy{scope}{denial}")));
        }
        toolchain.checks.push(project.command(&format!("cargo test{scope}")));
        toolchain.programs.push("cargo");
        toolchain.leaves(project, "target/");

        // GitHub's runners come with stable Rust.
        if project.has("rust-toolchain.toml") || project.has("rust-toolchain") {
            toolchain.installs("Rust", &project.command("rustup toolchain install"));
        }
        let crates = project.holding(&["Cargo.toml"]);
        let package = crates.iter().find(|folder| folder.toml("Cargo.toml")["package"].is_object());
        toolchain.suggest_test(package.unwrap_or(project), "tests/coupon.rs");
    }

    fn dependencies(&self, path: &str, text: &str) -> Vec<Dependency> {
        if file_name(path) != "Cargo.toml" {
            return Vec::new();
        }
        let manifest = &document(path, text);
        let sections =
            [manifest, &manifest["workspace"]].into_iter().chain(fields(&manifest["target"]).map(|(_, target)| target));
        let tables = sections.flat_map(|section| {
            ["dependencies", "dev-dependencies", "build-dependencies"].map(|table| &section[table])
        });
        let outside =
            tables.flat_map(fields).filter(|(_, source)| source["path"].is_null() && source["workspace"].is_null());
        outside
            .map(|(name, source)| (source["package"].as_str().unwrap_or(name).to_owned(), version_in(source)))
            .collect()
    }

    fn locked(&self, path: &str, text: &str) -> Vec<Dependency> {
        if file_name(path) == "Cargo.lock" { locked_packages(text) } else { Vec::new() }
    }

    fn test_settings(&self, path: &str, text: &str) -> Settings {
        let pointers: &[_] = match file_name(path) {
            "Cargo.toml" => &["/package/autotests", "/lib/test", "/lib/doctest", "/lib/harness", "/test", "/bin"],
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

    /// cargo takes two checkouts that share a target folder for one, and trusts modification times.
    fn own_build_folders(
        &self,
        lab: &Path,
        variable: &dyn Fn(&str) -> Option<String>,
        moved: &dyn Fn(&str) -> String,
    ) -> Vec<(String, String)> {
        let home =
            variable("CARGO_HOME").map(PathBuf::from).or_else(|| Some(Path::new(&variable("HOME")?).join(".cargo")));
        let settings = home.map(|home| read_text(&home.join("config.toml"))).unwrap_or_default();
        let own = |names: &[&str], key: &str| {
            let dir = match names.iter().find_map(|name| variable(name)).map(|dir| moved(&dir)) {
                Some(dir) if lab.join(&dir).starts_with(lab) && !dir.contains("..") => dir,
                None if !settings.contains(key) => return None,
                _ => lab.join("target").display().to_string(),
            };
            Some((names[0].into(), dir))
        };
        let target = own(&["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"], "target-dir");
        target.into_iter().chain(own(&["CARGO_BUILD_BUILD_DIR"], "build-dir")).collect()
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

fn is_profile(folder: &Path) -> bool {
    !folder.is_symlink() && [".fingerprint", ".cargo-lock"].iter().any(|mark| folder.join(mark).exists())
}
