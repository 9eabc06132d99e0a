//! `caf init` for uv, Poetry or pip. Each gets a `.venv` in the project, so the lab has its own.

use serde_json::Value;

use super::environment::{NEW_ENVIRONMENT, PIP_INSTALL, group, is_compiled};
use super::runners::MANIFESTS as SETTINGS;
use crate::judge::languages::folder::Folder;
use crate::judge::languages::settings::fields;
use crate::judge::languages::toolchain::{Step, Toolchain, automation, bears_stale_lock};
use crate::sys::files::paths::file_name;
use crate::sys::shell::quoted;

struct Project<'a> {
    folder: &'a Folder<'a>,
    manifest: Value,
    /// The files that pip installs with `-r`.
    requirements: Vec<&'a str>,
}

/// The commands of one way to manage the environment.
struct Manager {
    setup: Vec<String>,
    /// Goes before a package's name.
    add: &'static str,
    /// Goes before a tool's name.
    run: &'static str,
    python: &'static str,
}

pub fn add(root: &Folder, folder: &Folder, toolchain: &mut Toolchain) {
    let lists =
        regex!(r"^(requirements([-_/](dev|tests?))?|(dev[-_]|test[-_]|tests?/)requirements)\.txt$");
    let mut requirements: Vec<_> = folder.files().filter(|path| lists.is_match(path)).collect();
    // A list for developers is the longer one, and each may pin other versions.
    if requirements.iter().any(|list| list.contains("test")) {
        requirements.retain(|list| !list.contains("dev"));
    }
    let project = Project {
        folder,
        manifest: folder.toml("pyproject.toml"),
        requirements,
    };
    if !folder.files().any(|path| path.ends_with(".py")) {
        return;
    }
    let pins = |file: &&str| match *file {
        "pyproject.toml" => project.manifest["project"]["requires-python"].is_string(),
        file => folder.has(file),
    };
    let version = match [".python-version", "pyproject.toml"].into_iter().find(pins) {
        Some(file) => ("python-version-file", folder.path(file)),
        None => ("python-version", "3.x".into()),
    };
    toolchain
        .workflow_steps
        .push(Step::Action("actions/setup-python@v6", vec![version]));
    let Manager {
        mut setup,
        add,
        run,
        python,
    } = project.manager(root, toolchain);

    let automation = automation(root);
    let mut checks = Vec::new();
    if project.declares("ruff") {
        checks.extend(
            automation
                .contains("ruff format")
                .then(|| format!("{run} ruff format --check .")),
        );
        checks.push(format!("{run} ruff check --no-fix ."));
    }
    // Without `files`, only the project knows what to give mypy.
    if project.declares("mypy") && !project.manifest["tool"]["mypy"]["files"].is_null() {
        checks.push(format!("{run} mypy"));
    }
    let is_test = |path: &str| regex!(r"(^|/)(test_[^/]*|[^/]*_test)\.py$").is_match(path);
    let tests = folder.read_all(is_test);
    let uses_pytest = project.declares("pytest")
        || folder
            .read_all(|path| SETTINGS.contains(&path))
            .contains("pytest")
        || folder
            .files()
            .any(|path| ["conftest.py", "pytest.ini"].contains(&file_name(path)));
    let is_djangos = |path: &&str| {
        regex!(r"^([^/]+/)?manage\.py$").is_match(path) && folder.read(path).contains("django")
    };
    if let Some(manage) = folder.files().find(is_djangos).filter(|_| !uses_pytest) {
        // Django looks for tests in the folder that it is started in.
        let label = manage
            .strip_suffix("/manage.py")
            .map(|inner| format!(" {}", quoted(inner)))
            .unwrap_or_default();
        checks.push(format!("{python} {} test --noinput{label}", quoted(manage)));
    } else if !uses_pytest
        && tests.contains("TestCase")
        && !regex!(r"pytest|(?m)^def test").is_match(&tests)
    {
        // Discovery enters only packages.
        let is_plain = |name: &&str| !folder.has(&format!("{name}/__init__.py"));
        let has_tests = |name: &&str| {
            folder
                .files()
                .any(|path| path.starts_with(&format!("{name}/")) && is_test(path))
        };
        let start = ["tests", "test"]
            .into_iter()
            .filter(is_plain)
            .find(has_tests);
        checks.push(format!(
            "{python} -m unittest{}",
            start
                .map(|at| format!(" discover -s {at}"))
                .unwrap_or_default()
        ));
    } else {
        setup.extend((!project.declares("pytest")).then(|| format!("{add} pytest")));
        let settings = folder.read_all(|path| SETTINGS.contains(&path));
        let plug_ins = [
            ("pytest-cov", regex!(r"(?m)^addopts\b[^\]\n]*--cov\b")),
            (
                "pytest-xdist",
                regex!(r#"(?m)^addopts\b[^\]\n]*[\s"']-n\b"#),
            ),
        ];
        for (name, option) in plug_ins {
            setup.extend(
                (option.is_match(&settings) && !project.declares(name))
                    .then(|| format!("{add} {name}")),
            );
        }
        // pytest fails where it finds no test. As a module, it imports from the project's folder.
        let runner = if project.is_package() {
            run.to_owned()
        } else {
            format!("{python} -m")
        };
        checks.extend((!tests.is_empty()).then(|| format!("{runner} pytest")));
    }
    if is_compiled(folder) {
        &mut toolchain.setup
    } else {
        &mut toolchain.install
    }
    .extend(setup.iter().map(|line| folder.command(line)));
    toolchain
        .checks
        .extend(checks.iter().map(|line| folder.command(line)));
    toolchain.leaves(folder, ".venv/");
    if project.is_package()
        && project.manifest["build-system"]["build-backend"]
            .as_str()
            .is_none_or(is_setuptools)
    {
        toolchain.leaves(folder, "*.egg-info/");
    }
    toolchain.suggest_test(folder, "tests/test_coupon.py");
}

fn is_setuptools(backend: &str) -> bool {
    backend.starts_with("setuptools")
}

/// The names of the extras or groups that hold a test runner or a linter.
fn lists_with_tools(table: &Value) -> Vec<&str> {
    let has_tool = |list: &Value| regex!(r"(?i)\b(pytest|ruff|mypy)\b").is_match(&list.to_string());
    table
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, list)| has_tool(list))
        .map(|(name, _)| name.as_str())
        .collect()
}

impl Project<'_> {
    fn manager(&self, root: &Folder, toolchain: &mut Toolchain) -> Manager {
        let tool = &self.manifest["tool"];
        let extras = lists_with_tools(&self.manifest["project"]["optional-dependencies"]);
        let groups = lists_with_tools(&self.manifest["dependency-groups"]);
        let options = |option: &str, names: &[&str]| -> String {
            names
                .iter()
                .map(|name| format!(" --{option} {}", quoted(name)))
                .collect()
        };
        if self.folder.has("uv.lock") {
            if toolchain.is_lenient {
                toolchain.set("UV_PYTHON", "python3");
            }
            toolchain.programs.push("uv");
            toolchain.installs("uv", "pipx install uv");
            let members = if tool["uv"]["workspace"].is_object() {
                " --all-packages"
            } else {
                ""
            };
            let groups: Vec<_> = groups.into_iter().filter(|group| *group != "dev").collect();
            let mut locked = " --locked";
            if toolchain.is_lenient
                || bears_stale_lock(
                    root,
                    regex!(r"\buv (sync|run)\b"),
                    regex!(r"--locked|UV_LOCKED|uv lock --check"),
                )
            {
                locked = "";
                // Otherwise each check would renew the lock file.
                toolchain.set("UV_NO_SYNC", "true");
            }
            let sync = format!(
                "uv sync{locked}{members}{}{}",
                options("extra", &extras),
                options("group", &groups)
            );
            Manager {
                setup: vec![sync],
                add: "uv pip install",
                run: "uv run",
                python: "uv run python",
            }
        } else if self.folder.has("poetry.lock") || tool["poetry"].is_object() {
            toolchain.programs.push("poetry");
            toolchain.installs("Poetry", "pipx install poetry");
            toolchain.set("POETRY_VIRTUALENVS_IN_PROJECT", "true");
            let setup = vec![format!(
                "poetry install --no-interaction{}",
                options("extras", &extras)
            )];
            Manager {
                setup,
                add: "poetry run pip install",
                run: "poetry run",
                python: "poetry run python",
            }
        } else {
            toolchain.also_allowed.extend([
                ".venv/bin/python -m pytest *",
                ".venv/bin/python -m unittest *",
            ]);
            let add = PIP_INSTALL;
            // A list may pin a release of the project itself, which the project must then replace.
            let lists: Vec<_> = self
                .requirements
                .iter()
                .map(|list| format!("-r {list}"))
                .collect();
            let calls = [lists, self.pip_arguments(&extras, &groups)]
                .into_iter()
                .filter(|call| !call.is_empty());
            let install = calls.map(|arguments| format!("{add} {}", arguments.join(" ")));
            let setup = [NEW_ENVIRONMENT.into()]
                .into_iter()
                .chain(install)
                .collect();
            Manager {
                setup,
                add,
                run: ".venv/bin/python -m",
                python: ".venv/bin/python",
            }
        }
    }

    fn pip_arguments(&self, extras: &[&str], groups: &[&str]) -> Vec<String> {
        let mut arguments = Vec::new();
        if self.is_package() {
            let recipe = self.folder.read("setup.py") + &self.folder.read("setup.cfg");
            let older =
                regex!(r#"(?m)(?:["']|^)(tests?|testing)(?:["']\s*:| *=)"#).captures(&recipe);
            let older = older
                .filter(|_| recipe.to_lowercase().contains("extras_require"))
                .map(|found| found.extract::<1>().1[0]);
            let extras: Vec<_> = extras.iter().copied().chain(older).collect();
            let extras = if extras.is_empty() {
                String::new()
            } else {
                format!("[{}]", extras.join(","))
            };
            arguments.push(format!("-e {}", quoted(&format!(".{extras}"))));
        }
        let packages = groups.iter().flat_map(|name| group(&self.manifest, name));
        arguments.extend(packages.map(|package| quoted(&package)));
        let mut lists = Vec::new();
        let tool = &self.manifest["tool"];
        let of_managers =
            fields(&tool["hatch"]["envs"]).map(|(_, settings)| &settings["dependencies"]);
        let of_managers =
            of_managers.chain(fields(&tool["pdm"]["dev-dependencies"]).map(|(_, list)| list));
        lists.extend(
            of_managers
                .chain([&tool["uv"]["dev-dependencies"]])
                .find(|list| list.to_string().contains("pytest")),
        );
        if !self.is_package() {
            let project = &self.manifest["project"];
            lists.push(&project["dependencies"]);
            lists.extend(
                extras
                    .iter()
                    .map(|extra| &project["optional-dependencies"][extra]),
            );
        }
        let packages = lists
            .into_iter()
            .filter_map(Value::as_array)
            .flatten()
            .filter_map(Value::as_str);
        arguments.extend(packages.map(quoted));
        arguments
    }

    fn is_package(&self) -> bool {
        let has_entry_points = ["scripts", "entry-points"]
            .iter()
            .any(|key| self.manifest["project"][key].is_object());
        self.manifest["build-system"].is_object()
            || has_entry_points
            || self.folder.read("setup.py").contains("setup(")
    }

    /// Whether `setup` installs the tool, or a plug-in that brings it along.
    fn declares(&self, tool: &str) -> bool {
        let (project, poetry) = (&self.manifest["project"], &self.manifest["tool"]["poetry"]);
        let tables = [
            &project["dependencies"],
            &project["optional-dependencies"],
            &self.manifest["dependency-groups"],
            &self.manifest["tool"]["uv"]["dev-dependencies"],
            &poetry["dev-dependencies"],
            &poetry["group"],
        ];
        let is_listed = |list: &&str| {
            self.folder
                .read(list)
                .lines()
                .any(|line| line.to_lowercase().starts_with(tool))
        };
        let by_pip =
            !self.folder.has("uv.lock") && !self.folder.has("poetry.lock") && !poetry.is_object();
        tables.iter().any(|table| {
            table
                .to_string()
                .to_lowercase()
                .contains(&format!("\"{tool}"))
        }) || (by_pip && self.requirements.iter().any(is_listed))
    }
}
