//! Tells which runner a command starts, looking through launchers and package scripts.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{RUNNERS, Runner, Tests};
use crate::judge::test_file::read_text;
use crate::judge::words;

/// Programs and subcommands that start whatever follows them.
const LAUNCHERS: &[&str] = &[
    "env",
    "cross-env",
    "time",
    "exec",
    "npx",
    "pnpm",
    "yarn",
    "c8",
    "nyc",
    "uv",
    "poetry",
    "pipenv",
    "pdm",
    "coverage",
    "run",
];
const WORKSPACE_OPTIONS: &[&str] = &["--filter", "-F", "--workspace", "-w"];
const FOLDER_OPTIONS: &[&str] = &["--prefix", "--dir", "-C", "--cwd"];
const DEEPEST_SCRIPT: usize = 8;

/// The scripts that are being looked through, each by its folder and name. They may call each other in a circle.
type Callers = [(PathBuf, String)];

/// The name of the program that `argv` comes down to, and its arguments.
pub fn call(argv: &[String]) -> (&str, &[String]) {
    let mut rest = argv;
    while let Some((word, args)) = rest.split_first() {
        let program = word.rsplit('/').next().unwrap_or(word);
        let is_python = program.starts_with("python") && regex!(r"^python[\d.]*$").is_match(program);
        let module = is_python.then(|| args.iter().position(|arg| arg == "-m")).flatten();
        rest = match module {
            Some(at) => &args[at + 1..],
            _ if LAUNCHERS.contains(&program) || word.starts_with('-') || words::is_assignment(word) => args,
            _ => return (program, args),
        };
    }
    ("", rest)
}

/// For a program that is started in `dir` with no shell.
pub fn recognise(argv: &[String], dir: &Path) -> Tests {
    of_command(argv, dir, &[])
}

/// For a line that a shell runs in `dir`.
pub fn behind_line(line: &str, dir: &Path) -> Tests {
    of_line(line, dir, &[])
}

fn of_command(argv: &[String], dir: &Path, callers: &Callers) -> Tests {
    if let Some(tests) = Script::called_by(argv, dir).and_then(|script| script.tests(callers)) {
        return tests;
    }
    let (program, args) = call(argv);
    match (RUNNERS.iter().find(|runner| runner.is_called(program, args)), args) {
        (Some(runner), _) => Tests::Direct(*runner),
        (None, [option, line, ..]) if matches!(program, "sh" | "bash") && option == "-c" => of_line(line, dir, callers),
        _ if looks_like_tests(program, args) => Tests::Unknown,
        _ => Tests::None,
    }
}

fn of_line(line: &str, dir: &Path, callers: &Callers) -> Tests {
    let commands = words::simple_commands(line);
    let mut dir = dir.to_owned();
    let mut runners: Vec<&'static dyn Runner> = Vec::new();
    let mut other = Tests::None;
    for argv in &commands {
        if let [cd, folder] = argv.as_slice()
            && cd == "cd"
        {
            dir.push(folder);
        }
        match of_command(argv, &dir, callers) {
            Tests::Direct(runner) => runners.push(runner),
            Tests::Behind(more) => runners.extend(more),
            Tests::None => {}
            // The other commands of the line did run.
            Tests::MissingScript(_) if commands.len() > 1 => {}
            tests => other = tests,
        }
    }
    // Each runner reads the whole output, so it must read it only once.
    runners.sort_by_key(|runner| runner.name());
    runners.dedup_by_key(|runner| runner.name());
    if runners.is_empty() { other } else { Tests::Behind(runners) }
}

fn named_like_tests(name: &str) -> bool {
    regex!(r"(?i)(^|[^a-z])(tests?|specs?|e2e)([^a-z]|$)").is_match(name)
}

fn looks_like_tests(program: &str, args: &[String]) -> bool {
    let first = args.iter().find(|arg| !arg.starts_with('-')).map_or("", String::as_str);
    match program {
        "mocha" | "ava" | "jasmine" | "tap" | "rspec" | "phpunit" | "pest" | "ctest" | "tox" | "nox" | "bats" => true,
        "test" | "echo" | "grep" | "ls" => false,
        "sh" | "bash" | "node" | "python" | "python3" | "ruby" | "make" | "just" => named_like_tests(first),
        _ => named_like_tests(program) || (first == "test" && !program.contains("lint")),
    }
}

/// A call such as `npm test`, `npm run X` or `pnpm --filter web X`.
struct Script {
    name: String,
    dir: PathBuf,
    /// Not so in `yarn jest`, which may as well name a program.
    surely_a_script: bool,
    in_workspace: bool,
    optional: bool,
}

impl Script {
    fn called_by(argv: &[String], dir: &Path) -> Option<Self> {
        let mut words = argv.iter().map(String::as_str).skip_while(|word| words::is_assignment(word));
        let manager = words.next().filter(|program| matches!(*program, "npm" | "pnpm" | "yarn"))?;
        let (mut dir, mut in_workspace, mut optional) = (dir.to_owned(), false, false);
        let mut operands = Vec::new();
        while let Some(word) = words.next().filter(|word| *word != "--") {
            let (option, attached) = word.split_once('=').map_or((word, None), |(option, value)| (option, Some(value)));
            let mut value = || attached.or_else(|| words.next());
            match option {
                // To pnpm this is the workspace's root, and takes no value.
                "-w" if manager == "pnpm" => in_workspace = true,
                _ if FOLDER_OPTIONS.contains(&option) => dir.extend(value()),
                _ if WORKSPACE_OPTIONS.contains(&option) || option == "workspace" => in_workspace = value().is_some(),
                "-r" | "--recursive" | "--workspaces" | "-ws" => in_workspace = true,
                "--if-present" => optional = true,
                _ if word.starts_with('-') => {}
                _ => operands.push(word),
            }
        }
        let (name, surely_a_script) = match operands.as_slice() {
            ["run" | "run-script", name, ..] => (*name, true),
            ["test" | "t", ..] => ("test", true),
            ["exec", ..] | [] => return None,
            [name, ..] => (*name, false),
        };
        Some(Self { name: name.into(), dir, surely_a_script, in_workspace, optional })
    }

    fn tests(self, callers: &Callers) -> Option<Tests> {
        let named_like_tests = named_like_tests(&self.name);
        if self.in_workspace {
            return Some(Tests::Workspace { named_like_tests, optional: self.optional });
        }
        let dir = self.dir.ancestors().find(|dir| dir.join("package.json").is_file()).unwrap_or(&self.dir);
        let manifest: Value = serde_json::from_str(&read_text(&dir.join("package.json"))).unwrap_or_default();
        let Some(line) = manifest["scripts"][&self.name].as_str() else {
            return self.surely_a_script.then_some(Tests::MissingScript(self.name));
        };
        let this = (dir.canonicalize().unwrap_or_default(), self.name);
        let is_new = callers.len() < DEEPEST_SCRIPT && !callers.contains(&this);
        let tests = if is_new { of_line(line, dir, &[callers, &[this]].concat()) } else { Tests::None };
        Some(if named_like_tests && matches!(tests, Tests::None) { Tests::Unknown } else { tests })
    }
}

/// The tool that a launcher or a script could not find, by the messages of Python, cargo, rustup, uv, Poetry and sh.
pub fn missing_tool(code: i32, output: &str) -> Option<&str> {
    let by_launcher = regex!(
        r"(?mx)
          ^\S*python[\d.]*:\ No\ module\ named\ (pytest|coverage|ruff|mypy|flake8|pylint|black)$
        | ^error:\ no\ such\ (?:sub)?command:\ `([\w-]+)`
        | ^error:\ '([\w-]+)'\ is\ not\ installed\ for\ the\ toolchain
        | ^error:\ Failed\ to\ spawn:\ `([\w-]+)`
        | ^Command\ not\ found:\ ([\w-]+)$"
    );
    let by_shell = regex!(r"(?m)^(?:\S*/)?(?:ba|da)?sh: (?:(?:line )?\d+: )?([\w.-]+): (?:command )?not found$");
    // pnpm turns the shell's 127 into 1.
    let shell_gave_up = code == 127 || output.contains("ELIFECYCLE");
    let found = by_launcher.captures(output).or_else(|| by_shell.captures(output).filter(|_| shell_gave_up))?;
    Some(found.extract::<1>().1[0])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In quadratic time, each would take minutes.
    #[test]
    fn any_number_of_launchers_is_looked_through() {
        for launcher in ["env", "-x"] {
            let argv = words::owned(&[vec![launcher; 100_000], vec!["pytest"]].concat());
            assert_eq!(call(&argv).0, "pytest");
        }
    }

    /// Followed to the greatest depth, it would take hours.
    #[test]
    fn a_script_that_calls_itself_is_looked_through_once() {
        let dir = tempfile::tempdir().unwrap();
        std::fs::create_dir(dir.path().join("a")).unwrap();
        let line = "npm test && npm --prefix a/.. test && ".repeat(10) + "jest";
        let manifest = serde_json::json!({"scripts": {"test": line}});
        std::fs::write(dir.path().join("package.json"), manifest.to_string()).unwrap();
        assert!(matches!(behind_line("npm test", dir.path()), Tests::Behind(runners) if runners.len() == 1));
    }

    #[test]
    fn runners_are_found_behind_launchers_and_scripts() {
        let dir = tempfile::tempdir().unwrap();
        let scripts = r#"{"scripts": {"test": "npm run lint && npm run unit", "unit": "CI=1 vitest run", "lint": "eslint test",
            "test:old": "./legacy", "loop": "npm run loop"}}"#;
        std::fs::write(dir.path().join("package.json"), scripts).unwrap();
        let cases = [
            ("python3 -W error -m pytest -q", "pytest"),
            ("uv run .venv/bin/pytest", "pytest"),
            ("coverage run -m unittest", "unittest"),
            ("cargo +nightly test --lib", "cargo test"),
            ("cargo nextest run", "nextest"),
            ("go test ./... | tee log; go test ./x", "go test"),
            ("sh -c 'node --import tsx --test'", "node --test"),
            ("node --experimental-vm-modules node_modules/jest/bin/jest.js", "jest"),
            ("yarn jest", "jest"),
            ("npm test -- -w x", "vitest"),
            ("pnpm unit", "vitest"),
            ("pnpm --filter web test", "workspace"),
            ("pnpm -w test", "workspace"),
            ("npm run gone --if-present", "missing"),
            ("npm run test:old", "unknown"),
            ("make test", "unknown"),
            ("sh tests/run.sh", "unknown"),
            ("dotnet test", "unknown"),
            ("npm run lint", "none"),
            ("npm run loop", "none"),
            ("ruff check tests", "none"),
            ("cargo clippy --tests", "none"),
            ("grep -q pytest setup.cfg", "none"),
            ("test -f README.md", "none"),
        ];
        for (line, expected) in cases {
            let found = match behind_line(line, dir.path()) {
                Tests::Behind(runners) => runners.iter().map(|runner| runner.name()).collect(),
                Tests::Workspace { .. } => "workspace".into(),
                Tests::MissingScript(_) => "missing".into(),
                Tests::Unknown => "unknown".into(),
                _ => "none".to_owned(),
            };
            assert_eq!(found, expected, "{line}");
        }
    }
}
