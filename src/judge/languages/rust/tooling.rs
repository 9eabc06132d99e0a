//! Where cargo and rustup keep their files.

use std::path::{Path, PathBuf};

use crate::sys::files::read_text;
use crate::sys::tools::{Tooling, Tools};

pub struct Rust;

impl Tooling for Rust {
    fn tools(&self) -> Tools {
        Tools {
            extensions: &["rs"],
            manifests: &["Cargo.toml"],
            derived: &["target/"],
            build_caches: &["target"],
            default_places: &[
                ("CARGO_HOME", "~/.cargo"),
                ("RUSTUP_HOME", "~/.rustup"),
                ("SCCACHE_DIR", "$XDG_CACHE_HOME/sccache"),
            ],
            toolchains: &["$RUSTUP_HOME/toolchains/*", "$CARGO_HOME/bin"],
            settings: &[
                "$CARGO_HOME/config.toml",
                "$CARGO_HOME/config",
                "$RUSTUP_HOME/settings.toml",
            ],
            logins: &["$CARGO_HOME/credentials.toml", "$CARGO_HOME/credentials"],
            registry_variables: &["CARGO_REGISTRIES_*"],
            install_variables: &["RUSTUP_TOOLCHAIN"],
            downloads: &[".cargo/registry", ".cargo/git", ".rustup/toolchains"],
            ..Tools::default()
        }
    }

    /// cargo has a folder for each profile, either here or in one for its platform. Tests get `tmp` beside them.
    fn strays_in(&self, folder: &Path) -> Vec<PathBuf> {
        let mut strays = if folder.ends_with("target") {
            entries(folder)
        } else {
            Vec::new()
        };
        strays.retain(|path| {
            let is_mark = ["CACHEDIR.TAG", ".rustc_info.json"]
                .iter()
                .any(|name| path.ends_with(name));
            !is_mark && !is_profile(path) && !entries(path).iter().any(|inner| is_profile(inner))
        });
        // cargo makes it only when it builds a test.
        strays
            .into_iter()
            .flat_map(|path| {
                if path.ends_with("tmp") && !path.is_symlink() {
                    entries(&path)
                } else {
                    vec![path]
                }
            })
            .collect()
    }

    /// cargo takes two checkouts that share a target folder for one, and trusts modification times.
    fn own_build_folders(
        &self,
        lab: &Path,
        variable: &dyn Fn(&str) -> Option<String>,
        moved: &dyn Fn(&str) -> String,
    ) -> Vec<(String, String)> {
        let home = variable("CARGO_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(Path::new(&variable("HOME")?).join(".cargo")));
        let settings = home
            .map(|home| read_text(&home.join("config.toml")))
            .unwrap_or_default();
        let own = |names: &[&str], key: &str| {
            let dir = match names
                .iter()
                .find_map(|name| variable(name))
                .map(|dir| moved(&dir))
            {
                Some(dir) if lab.join(&dir).starts_with(lab) && !dir.contains("..") => dir,
                None if !settings.contains(key) => return None,
                _ => lab.join("target").display().to_string(),
            };
            Some((names[0].into(), dir))
        };
        let target = own(
            &["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"],
            "target-dir",
        );
        target
            .into_iter()
            .chain(own(&["CARGO_BUILD_BUILD_DIR"], "build-dir"))
            .collect()
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect()
}

fn is_profile(folder: &Path) -> bool {
    !folder.is_symlink()
        && [".fingerprint", ".cargo-lock"]
            .iter()
            .any(|mark| folder.join(mark).exists())
}
