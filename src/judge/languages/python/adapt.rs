//! The Python commands of a project's automation. CI installs into its machine, and caf into the project's `.venv`.

use super::environment::{NEW_ENVIRONMENT, PIP_INSTALL, group, is_compiled};
use super::runners::{Django, Pytest, Unittest};
use super::tooling::MANIFESTS;
use crate::judge::languages::call::{Call, Line, Use, starts_runner, starts_with_any, take_values};
use crate::judge::languages::folder::Folder;
use crate::judge::languages::selection::without_options;
use crate::sys::files::paths::file_name;
use crate::sys::shell::owned;

/// What a job installs for its own steps, and the tests do not need.
const FOR_THE_JOB: &str =
    "pip wheel uv poetry pdm hatch pipenv pipx nox tox coveralls codecov twine virtualenv";
const UV_SELECTIONS: [&str; 5] = [
    "--extra",
    "--group",
    "--no-group",
    "--no-extra",
    "--package",
];

pub fn lines(call: &Call, earlier: &[Line]) -> Vec<Line> {
    let (folder, mut argv) = match &*call.argv[0] {
        "uv" | "poetry" => call.entering(&["--directory", "-C"]),
        _ => (call.folder.clone(), call.argv.clone()),
    };
    argv[0] = regex!(r"^(python|pip)[\d.]*$")
        .replace(file_name(&argv[0]), "$1")
        .into_owned();
    if starts_with_any(
        &argv,
        &["python -m pip", "python -m uv", "python -m poetry"],
    ) {
        argv.drain(..2);
    }
    let adapter = Adapter {
        project: folder.nearest(MANIFESTS),
        folder,
        call,
        earlier,
    };
    match &Vec::from_iter(argv.iter().map(String::as_str))[..] {
        ["pip", "install", ..] => adapter.pip_install(argv[2..].to_vec(), false),
        ["uv", "pip", "install", ..] => adapter.pip_install(argv[3..].to_vec(), true),
        ["uv", "sync", ..] => vec![adapter.uv_sync(argv[2..].to_vec())],
        ["uv", "run", ..] => adapter.uv_run(argv[2..].to_vec()),
        ["poetry", "install" | "sync", ..] => vec![adapter.install(&argv)],
        ["poetry", "run", _, ..] => Vec::from_iter(adapter.run(&argv[..2], &argv[2..])),
        _ => Vec::from_iter(adapter.in_environment(&argv)),
    }
}

struct Adapter<'c, 'a> {
    call: &'c Call<'a>,
    folder: Folder<'a>,
    /// It has the `.venv`.
    project: Folder<'a>,
    earlier: &'c [Line],
}

impl Adapter<'_, '_> {
    fn has_run(&self, command: &str) -> bool {
        let start = self.project.command(command);
        self.earlier
            .iter()
            .any(|line| line.text.starts_with(&start))
    }

    fn install_in(&self, folder: &Folder, argv: &[String]) -> Line {
        let purpose = if is_compiled(&self.project) {
            Use::BuildingInstall
        } else {
            Use::Install
        };
        self.call.line_in(folder, purpose, argv)
    }

    fn install(&self, argv: &[String]) -> Line {
        self.install_in(&self.project, argv)
    }

    /// The way from the command's folder to a program of the environment.
    fn program(&self, name: &str) -> String {
        let way = self.folder.below(&self.project).unwrap_or_default();
        format!(
            "{}.venv/bin/{name}",
            "../".repeat(way.split_terminator('/').count())
        )
    }

    fn pip_install(&self, mut args: Vec<String>, by_uv: bool) -> Vec<Line> {
        take_values(
            &mut args,
            &["--python", "-p", "--cache-dir", "--upgrade-strategy"],
        );
        let manifest = self.project.toml("pyproject.toml");
        let groups = take_values(&mut args, &["--group"]);
        let mut words = Vec::<String>::new();
        for word in args {
            let name = word
                .split(|letter: char| !letter.is_alphanumeric())
                .next()
                .unwrap_or_default();
            let is_value = words.last().is_some_and(|last| {
                regex!(r"^(-[erc]|--editable|--requirement|--constraint)$").is_match(last)
            });
            let is_idle = regex!(
                r"^(-[Uqv]+|--(upgrade|quiet|user|system|no-cache-dir|break-system-packages))$"
            )
            .is_match(&word);
            if !is_value && (is_idle || FOR_THE_JOB.split(' ').any(|tool| tool == name)) {
                continue;
            }
            // A copy would keep the tests from the code that caf changes.
            if !is_value && regex!(r"^\.(/[\w./-]*)?(\[.*\])?$|^dist/").is_match(&word) {
                words.extend([
                    "-e".into(),
                    if word.starts_with("dist/") {
                        ".".into()
                    } else {
                        word
                    },
                ]);
            } else {
                words.push(word);
            }
        }
        words.extend(groups.iter().flat_map(|name| group(&manifest, name)));
        let is_own_wheel = words
            .iter()
            .any(|word| word.starts_with("--find-links") || word == "--no-index");
        if is_own_wheel
            || words
                .iter()
                .all(|word| word.starts_with('-') || word == "setuptools" || word == "build")
        {
            return Vec::new();
        }
        let has_uv = self.has_run("uv ");
        let (new, start) = match () {
            () if self.has_run("poetry ") => (None, "poetry run pip install".into()),
            () if has_uv => (None, "uv pip install".into()),
            () if by_uv && !self.has_run(NEW_ENVIRONMENT) => {
                (Some("uv venv"), "uv pip install".into())
            }
            () => (
                Some(NEW_ENVIRONMENT),
                PIP_INSTALL.replace(".venv/bin/python", &self.program("python")),
            ),
        };
        let new = new.map(|line| self.install(&Vec::from_iter(line.split(' ').map(String::from))));
        words.splice(..0, start.split(' ').map(String::from));
        new.into_iter()
            .chain([self.install_in(&self.folder, &words)])
            .collect()
    }

    fn uv_sync(&self, mut args: Vec<String>) -> Line {
        take_values(&mut args, &["--python", "-p"]);
        args.retain(|arg| arg != "--no-editable");
        // Otherwise it would remove what an earlier line has installed.
        if self
            .earlier
            .iter()
            .any(|line| line.purpose.installs() && line.text.contains("uv "))
        {
            args.push("--inexact".into());
        }
        let mut line = self.install(&[owned(&["uv", "sync"]), args].concat());
        // Otherwise each check would install again, and renew the lock file.
        line.env.insert("UV_NO_SYNC".into(), "true".into());
        line
    }

    /// What its options would install before each run is installed once.
    fn uv_run(&self, mut args: Vec<String>) -> Vec<Line> {
        let mut selection = Vec::new();
        let mut packages = Vec::new();
        while let Some(option) = args.first().filter(|word| word.starts_with('-')).cloned() {
            let name = option.split('=').next().unwrap_or_default();
            let is_selection = UV_SELECTIONS.contains(&name);
            let has_value = is_selection
                || regex!(r"^(--with.*|--python|-p|--only-group|--env-file|--resolution)$")
                    .is_match(name);
            let length = if has_value && name == option {
                2.min(args.len())
            } else {
                1
            };
            let mut words = Vec::from_iter(args.drain(..length));
            match name {
                "--with" => packages.extend(take_values(&mut words, &[name])),
                "--with-requirements" => packages.extend(
                    ["-r".into()]
                        .into_iter()
                        .chain(take_values(&mut words, &[name])),
                ),
                "-m" => args.splice(..0, owned(&["python", "-m"])).for_each(drop),
                _ if is_selection || name.starts_with("--all-") => selection.extend(words),
                _ => {}
            }
        }
        let Some(command) = self.run(&owned(&["uv", "run"]), &args) else {
            return Vec::new();
        };
        let is_installed = self
            .earlier
            .iter()
            .any(|line| line.purpose.installs() && line.text.contains("uv "));
        let needs_sync =
            !selection.is_empty() || (!is_installed && self.project.has("pyproject.toml"));
        let mut lines = Vec::from_iter(needs_sync.then(|| self.uv_sync(selection)));
        if !packages.is_empty() {
            lines.extend(
                (!is_installed && !needs_sync).then(|| self.install(&owned(&["uv", "venv"]))),
            );
            lines.push(self.install_in(
                &self.folder,
                &[owned(&["uv", "pip", "install"]), packages].concat(),
            ));
        }
        lines.push(command);
        lines
    }

    fn run(&self, launcher: &[String], argv: &[String]) -> Option<Line> {
        let (purpose, argv) = purpose(argv)?;
        Some(
            self.call
                .line_in(&self.folder, purpose, &[launcher, &argv].concat()),
        )
    }

    fn in_environment(&self, argv: &[String]) -> Option<Line> {
        let (purpose, mut argv) = purpose(argv)?;
        if argv[0].ends_with(".py") {
            argv.insert(0, "python".into());
        }
        argv[0] = self.program(&argv[0]);
        Some(self.call.line_in(&self.folder, purpose, &argv))
    }
}

/// With the command itself, less what only measures.
fn purpose(argv: &[String]) -> Option<(Use, Vec<String>)> {
    let mut argv = argv.to_vec();
    if starts_with_any(&argv, &["coverage run"])
        || (argv.first()? == "python" && argv.contains(&"coverage".into()))
    {
        let start = argv.iter().position(|word| word == "run")?;
        let target = start
            + argv[start..]
                .iter()
                .position(|word| word == "-m" || word.ends_with(".py"))?;
        argv.splice(..target, ["python".into()]);
    }
    let reports = [
        "--cov",
        "--cov-report",
        "--cov-fail-under",
        "--cov-config",
        "--junitxml",
        "--junit-xml",
        "--html",
        "--color",
    ];
    argv = without_options(
        &argv,
        &[
            "--cov-branch",
            "--cov-append",
            "-v",
            "-vv",
            "-vvv",
            "--verbose",
        ],
        &reports,
    );
    let tool = regex!(r"^python (-m )?")
        .replace(&argv.join(" "), "")
        .into_owned();
    let lints = regex!(
        r"^(ruff check|flake8|mypy|pyright|basedpyright|pylint|ty check|(ruff format|black|isort)\b.* --(check|diff))\b"
    );
    let is_pythons = regex!(r"^(python|pytest|py\.test|\S*manage\.py)$").is_match(argv.first()?);
    let purpose = match () {
        () if is_pythons && starts_runner(&argv, &[&Django, &Unittest, &Pytest]) => Use::Test,
        () if lints.is_match(&tool) && !tool.contains(" --fix") => Use::Lint,
        () if regex!(r"^(\S*manage\.py (collectstatic|compilemessages)|pybabel compile)\b")
            .is_match(&tool) =>
        {
            Use::Setup
        }
        () => return None,
    };
    Some((purpose, argv))
}
