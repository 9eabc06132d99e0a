//! Python.

mod adapt;
mod config_files;
mod detect;
pub mod dialect;
mod environment;
mod runners;
mod tooling;
mod tox;

pub use self::tooling::Python;

use std::path::{Path, PathBuf};

use anyhow::Result;

pub use self::runners::{Django, Unittest};
use super::call::{Call, Line, Task};
use super::folder::Folder;
use super::language::{Dependency, Facts, LabRun, Language, Runtime, mentions};
use super::settings::Settings;
use super::toolchain::Toolchain;
use crate::sys::files::paths::file_name;
use crate::sys::files::read_text;
use crate::sys::shell::owned;

impl Language for Python {
    fn facts(&self) -> Facts {
        Facts {
            test_names: &["test_*", "*_test", "conftest", "tests"],
            covers_nested: true,
            runners: &[&Django, &Unittest, &runners::Pytest],
            other_runners: &["tox", "nox"],
            launchers: &[
                "uv", "poetry", "pipenv", "pdm", "coverage", "uvx", "pipx", "hatch", "rye", "pixi",
                "conda",
            ],
            interpreters: &["python", "python3"],
            shimmed: &["python", "python3", "pytest", "uv", "poetry"],
            reporter_paths: &["PYTHONPATH"],
            allowed: &[
                "pytest *",
                "python -m pytest *",
                "python3 -m pytest *",
                "uv run pytest *",
                "poetry run pytest *",
                "python -m unittest *",
                "python3 -m unittest *",
                "python manage.py test *",
                "python3 manage.py test *",
            ],
            allowed_with: &[
                ("uv", "uv.lock"),
                ("poetry", "poetry.lock"),
                ("manage.py", "manage.py"),
            ],
            config_programs: &["noxfile."],
            tool_sections: &[(
                "pyproject.toml",
                &[
                    "/tool/pytest",
                    "/tool/coverage",
                    "/tool/tox",
                    "/tool/ruff",
                    "/tool/mypy",
                    "/tool/pyright",
                    "/tool/pylint",
                    "/tool/ty",
                    "/tool/black",
                    "/tool/isort",
                ],
            )],
            tool_settings: &[
                "*pytest.ini",
                "pytest.toml",
                "tox.ini",
                "noxfile.py",
                ".coveragerc",
                "*ruff.toml",
                "*mypy.ini",
                ".flake8",
                ".pylintrc",
                "pyrightconfig.json",
            ],
            programs: &[
                ("poetry", "Poetry, as with `pipx install poetry`"),
                ("uv", "uv, as with `pipx install uv`"),
                ("python3", "Python"),
            ],
            runtime: Some(Runtime {
                title: "Python",
                program: "python3",
                names: &["python"],
                version_files: &[".python-version"],
                range: environment::python_range,
                precision: 2,
                places: &[
                    "$PYENV_ROOT/versions/*",
                    "~/.pyenv/versions/*",
                    "$UV_PYTHON_INSTALL_DIR/*",
                ],
                installers: &["python3", "uv", "poetry"],
                installed_with: "uv python install",
            }),
            ..Facts::default()
        }
    }

    fn detect(&self, root: &Folder, project: &Folder, toolchain: &mut Toolchain) {
        detect::add(root, project, toolchain);
    }

    fn adapt(&self, call: &Call, earlier: &[Line]) -> Vec<Line> {
        adapt::lines(call, earlier)
    }

    fn task(&self, call: &Call) -> Option<(String, Task)> {
        tox::task(call)
    }

    fn needs_compiler(&self, project: &Folder) -> bool {
        environment::is_compiled(project)
    }

    fn dependencies(&self, path: &str, text: &str) -> Vec<Dependency> {
        config_files::dependencies(path, text)
    }

    fn locked(&self, path: &str, text: &str) -> Vec<Dependency> {
        let is_lock = ["uv.lock", "poetry.lock", "pdm.lock"].contains(&file_name(path));
        if is_lock {
            super::settings::locked_packages(text)
        } else {
            Vec::new()
        }
    }

    fn test_settings(&self, path: &str, text: &str) -> Settings {
        config_files::test_settings(path, text)
    }

    fn narrows_tests(&self, setting: &str) -> bool {
        let narrows = regex!(
            r"(?ix) deselect | xfail | norecursedirs | testpaths | python_(files|classes|functions)
            | addopts.*[\s\x22](-k|-m|--co) | pytest_(collect|runtest|pyfunc|sessionfinish|report)"
        );
        narrows.is_match(setting)
    }

    fn collects(&self, path: &str) -> bool {
        file_name(path).starts_with("test") || path.ends_with("_test.py")
    }

    fn launched<'a>(&self, program: &str, args: &'a [String]) -> Option<&'a [String]> {
        let option = is_python(program).then(|| args.iter().position(|arg| arg == "-m"))??;
        Some(&args[option + 1..])
    }

    /// As when the environment is activated, since a test may start the project's own command.
    fn environment_of(&self, program: &Path) -> Option<(&'static str, PathBuf)> {
        let folder = program.with_file_name("..");
        (folder.join("pyvenv.cfg").is_file()).then_some(("VIRTUAL_ENV", folder))
    }

    /// By the messages of Python, uv and Poetry.
    fn missing_tool<'a>(&self, output: &'a str) -> Option<&'a str> {
        let complaint = regex!(
            r"(?mx)
              ^\S*python[\d.]*:\ No\ module\ named\ (pytest|coverage|ruff|mypy|flake8|pylint|black)$
            | ^error:\ Failed\ to\ spawn:\ `([\w-]+)`
            | ^Command\ not\ found:\ ([\w-]+)$"
        );
        Some(complaint.captures(output)?.extract::<1>().1[0])
    }

    fn leak(&self, run: &LabRun) -> Result<Option<&'static str>> {
        if !run.changed.iter().any(|path| path.ends_with(".py")) {
            return Ok(None);
        }
        let mut pythons: Vec<_> = run
            .commands
            .iter()
            .map(|argv| argv[0].clone())
            .filter(|word| is_python(word))
            .collect();
        if pythons.is_empty() {
            // A program such as `pytest` lies beside its interpreter.
            let beside = run
                .programs
                .iter()
                .map(|program| program.with_file_name("python"))
                .filter(|path| path.exists());
            pythons.extend(
                beside
                    .map(|python| python.display().to_string())
                    .chain(["python3".into()]),
            );
        }
        for python in pythons {
            if imports_from(
                &(run.stdout_of)(owned(&[&python, "-m", "site"]))?,
                run.work_tree,
            ) {
                return Ok(Some(
                    "Python has the work tree's code installed in editable mode",
                ));
            }
        }
        Ok(None)
    }
}

fn is_python(program: &str) -> bool {
    program.contains("python") && regex!(r"(^|/)python[\d.]*$").is_match(program)
}

/// `site` is what `python -m site` printed.
fn imports_from(site: &str, folder: &Path) -> bool {
    let searched = regex!(r"(?m)^\s+'(.+)',$")
        .captures_iter(site)
        .map(|found| PathBuf::from(&found[1]));
    let files = searched.flat_map(|searched| searched.read_dir().into_iter().flatten().flatten());
    let is_hook = |name: &str| regex!(r"^_+editable_.*\.py$|\.(pth|egg-link)$").is_match(name);
    let mut hooks = files.filter(|file| is_hook(&file.file_name().to_string_lossy()));
    mentions(site, folder) || hooks.any(|hook| mentions(&read_text(&hook.path()), folder))
}
