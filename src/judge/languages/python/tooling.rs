//! Where Python and its package managers keep their files.

use std::path::{Path, PathBuf};

use crate::sys::tools::{Tooling, Tools};

pub const MANIFESTS: &[&str] = &["pyproject.toml", "setup.py", "requirements.txt"];

pub struct Python;

impl Tooling for Python {
    fn tools(&self) -> Tools {
        Tools {
            extensions: &["py"],
            manifests: MANIFESTS,
            installed: &[".venv/", "venv/", ".tox/"],
            derived: &["__pycache__/", "*.egg-info/", "*.pyc"],
            build_caches: &[".mypy_cache", ".ruff_cache"],
            dependency_files: &["setup.cfg", "Pipfile", "uv.toml", ".python-version"],
            name_their_place: &[
                ("bin", "*"),
                ("-packages", "*.pth"),
                ("-packages", "*.egg-link"),
                ("-packages", "__editable__*"),
            ],
            search_paths: &["PYTHONPATH", "VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"],
            default_places: &[
                ("PIP_CACHE_DIR", "$XDG_CACHE_HOME/pip"),
                ("PIP_CONFIG_FILE", "$XDG_CONFIG_HOME/pip/pip.conf"),
                ("PYTHONUSERBASE", "~/.local"),
                ("PYTHONPYCACHEPREFIX", "~"),
                ("UV_CACHE_DIR", "$XDG_CACHE_HOME/uv"),
                ("UV_CONFIG_FILE", "$XDG_CONFIG_HOME/uv/uv.toml"),
                ("UV_TOOL_DIR", "$XDG_DATA_HOME/uv/tools"),
                ("UV_PYTHON_INSTALL_DIR", "$XDG_DATA_HOME/uv/python"),
                ("POETRY_CACHE_DIR", "$XDG_CACHE_HOME/pypoetry"),
                ("POETRY_VIRTUALENVS_PATH", "$POETRY_CACHE_DIR/virtualenvs"),
            ],
            fixed_places: &[
                ("PIP_CACHE_DIR", "$PIP_CACHE_DIR"),
                ("UV_CACHE_DIR", "$UV_CACHE_DIR"),
            ],
            toolchains: &[
                "~/.pyenv",
                "$PYENV_ROOT",
                "$VIRTUAL_ENV",
                "$PYTHONPATH",
                "$PYTHONUSERBASE/lib/*/site-packages/*",
                "$UV_PYTHON_INSTALL_DIR/*",
                "$REQUESTS_CA_BUNDLE",
                "$PIP_CERT",
                "$PIP_FIND_LINKS",
                "$UV_FIND_LINKS",
            ],
            settings: &[
                "$PIP_CONFIG_FILE",
                "~/.pip/pip.conf",
                "$UV_CONFIG_FILE",
                "$XDG_CONFIG_HOME/pypoetry/config.toml",
            ],
            logins: &[
                "$XDG_CONFIG_HOME/pypoetry/auth.toml",
                "$XDG_DATA_HOME/uv/credentials/credentials.toml",
            ],
            registry_variables: &[
                "PIP_INDEX_URL",
                "PIP_EXTRA_INDEX_URL",
                "UV_INDEX*",
                "UV_DEFAULT_INDEX",
                "UV_EXTRA_INDEX_URL",
            ],
            install_variables: &["PYENV_VERSION", "UV_PYTHON", "VIRTUAL_ENV"],
            downloads: &[
                ".cache/pip",
                ".cache/uv",
                ".cache/pypoetry/cache",
                ".cache/pypoetry/artifacts",
                ".local/share/uv/python",
            ],
            // uv builds a folder anew only when its manifest changes.
            built_locally: &["path", "editable"],
            // Elsewhere they would name the environment after the lab that made it.
            variables: &[
                ("POETRY_VIRTUALENVS_IN_PROJECT", "true"),
                ("PIPENV_VENV_IN_PROJECT", "1"),
            ],
            ..Tools::default()
        }
    }

    /// Python itself goes by the source's size and second, which a quick rework can leave as they were.
    fn outdated_in(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        let written = |file: &Path| {
            file.symlink_metadata()
                .and_then(|found| found.modified())
                .ok()
        };
        let is_current = |bytecode: &PathBuf| {
            let source = bytecode
                .file_prefix()
                .map(|name| folder.with_file_name(name).with_extension("py"));
            source
                .and_then(|source| written(&source))
                .is_some_and(|source| Some(source) < written(bytecode))
        };
        let entries = (folder.ends_with("__pycache__") && !folder.is_symlink())
            .then(|| folder.read_dir().ok())??;
        Some(
            entries
                .flatten()
                .map(|entry| entry.path())
                .filter(|bytecode| !is_current(bytecode))
                .collect(),
        )
    }
}
