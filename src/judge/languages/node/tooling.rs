//! Where Node.js and its package managers keep their files.

use std::path::Path;

use crate::sys::files::paths::with_entries;
use crate::sys::tools::{Tooling, Tools};

const PNPM_FILES: [&str; 2] = ["pnpm-lock.yaml", "pnpm-workspace.yaml"];

pub struct Node;

impl Tooling for Node {
    fn tools(&self) -> Tools {
        Tools {
            extensions: super::project::EXTENSIONS,
            manifests: &["package.json"],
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
            fixed_places: &[
                ("npm_config_cache", "~/.npm"),
                ("pnpm_config_store_dir", "$PNPM_HOME/store"),
            ],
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
            // Otherwise a task runner may replay a result.
            variables: &[
                ("TURBO_FORCE", "true"),
                ("NX_SKIP_NX_CACHE", "true"),
                ("WIREIT_CACHE", "none"),
            ],
            ..Tools::default()
        }
    }

    /// Up to version 10 pnpm reads only this name for its store. npm warns of it, so other projects are spared it.
    fn child_variables(
        &self,
        root: &Path,
        _temp: &Path,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Vec<(&'static str, String)> {
        let mut projects = with_entries(root);
        let uses_pnpm =
            projects.any(|project| PNPM_FILES.iter().any(|name| project.join(name).exists()));
        let store = variable("pnpm_config_store_dir")
            .filter(|_| uses_pnpm && variable("npm_config_store_dir").is_none());
        store
            .map(|store| ("npm_config_store_dir", store))
            .into_iter()
            .collect()
    }
}
