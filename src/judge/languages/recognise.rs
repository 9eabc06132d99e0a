//! Tells which runner a command starts, looking through launchers and package scripts.

use std::path::{Path, PathBuf};

use super::call::named_like_tests;
use super::command_tests::Tests;
use super::language::Script;
use super::registry::{LANGUAGES, listed};
use super::runner::Runner;
use crate::sys::files::paths::file_name;
use crate::sys::shell;

/// Beside those of the languages.
const LAUNCHERS: &[&str] = &[
    "env", "time", "exec", "run", "timeout", "nice", "xvfb-run", "dotenv", "mise",
];
const OTHER_RUNNERS: &[&str] = &["bats", "prove"];
const INTERPRETERS: &[&str] = &["sh", "bash", "make", "just"];

const DEEPEST_SCRIPT: usize = 8;

/// The scripts that are being looked through, each by its folder and name. They may call each other in a circle.
type Callers = [(PathBuf, String)];

/// The name of the program that `argv` comes down to, and its arguments.
fn call(argv: &[String]) -> (&str, &[String]) {
    let mut rest = argv;
    while let Some((word, args)) = rest.split_first() {
        let program = program_name(word);
        rest = match LANGUAGES
            .iter()
            .find_map(|language| language.launched(program, args))
        {
            Some(launched) => launched,
            None if word.starts_with('-')
                && !word.contains('=')
                && word != "--"
                && starts_with_value(args) =>
            {
                &args[1..]
            }
            None if word.starts_with(|c: char| c == '-' || c.is_ascii_digit()) => args,
            None if is_launcher(program) || shell::is_assignment(word) => args,
            None => return (program, args),
        };
    }
    ("", rest)
}

fn program_name(word: &str) -> &str {
    LANGUAGES
        .iter()
        .find_map(|language| language.program_at(word))
        .unwrap_or_else(|| file_name(word))
}

fn is_launcher(program: &str) -> bool {
    LAUNCHERS.contains(&program) || listed(|facts| facts.launchers).any(|name| name == program)
}

/// Whether what follows a launcher's option is its value, as in `uv run --extra dev pytest`, and not the program.
fn starts_with_value(args: &[String]) -> bool {
    // Enough for a runner to know its own call, and it keeps a long line linear.
    let near = &args[..args.len().min(12)];
    let is_known = |at: usize| {
        let (program, args) = (program_name(&near[at]), &near[at + 1..]);
        is_launcher(program)
            || listed(|facts| facts.interpreters).any(|name| name == program)
            || listed(|facts| facts.runners).any(|runner| runner.is_called(program, args))
    };
    near.len() > 1
        && !near[0].starts_with('-')
        && !is_known(0)
        && (near[1].starts_with('-') || is_known(1))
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
    if let Some(script) = LANGUAGES
        .iter()
        .find_map(|language| language.script(argv, dir))
    {
        return of_script(script, callers);
    }
    let (program, args) = call(argv);
    match (
        listed(|facts| facts.runners).find(|runner| runner.is_called(program, args)),
        args,
    ) {
        (Some(runner), _) => Tests::Direct(runner),
        (None, [option, line, ..]) if matches!(program, "sh" | "bash") && option == "-c" => {
            of_line(line, dir, callers)
        }
        _ if looks_like_tests(program, args) => Tests::Unknown,
        _ => Tests::None,
    }
}

fn of_script(script: Script, callers: &Callers) -> Tests {
    match script {
        Script::Missing(why) => Tests::MissingScript(why),
        Script::InWorkspace { name, optional } => Tests::Workspace {
            named_like_tests: named_like_tests(&name),
            optional,
        },
        Script::Line { name, dir, line } => {
            let otherwise = if named_like_tests(&name) {
                Tests::Unknown
            } else {
                Tests::None
            };
            let this = (dir.canonicalize().unwrap_or_default(), name);
            let is_new = callers.len() < DEEPEST_SCRIPT && !callers.contains(&this);
            let tests = is_new.then(|| of_line(&line, &dir, &[callers, &[this]].concat()));
            tests
                .filter(|tests| !matches!(tests, Tests::None))
                .unwrap_or(otherwise)
        }
    }
}

fn of_line(line: &str, dir: &Path, callers: &Callers) -> Tests {
    let commands = shell::simple_commands(line);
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
    if runners.is_empty() {
        other
    } else {
        Tests::Behind(runners)
    }
}

pub fn looks_like_tests(program: &str, args: &[String]) -> bool {
    let first = args
        .iter()
        .find(|arg| !arg.starts_with('-'))
        .map_or("", String::as_str);
    match program {
        _ if OTHER_RUNNERS.contains(&program)
            || listed(|facts| facts.other_runners).any(|name| name == program) =>
        {
            true
        }
        "test" | "echo" | "grep" | "ls" => false,
        _ if INTERPRETERS.contains(&program)
            || listed(|facts| facts.interpreters).any(|name| name == program) =>
        {
            named_like_tests(first)
        }
        _ => named_like_tests(program) || (first == "test" && !program.contains("lint")),
    }
}

/// The runner that `argv` starts, and where its own arguments begin.
pub fn runner_of(argv: &[String]) -> Option<(&'static dyn Runner, usize)> {
    let (program, args) = call(argv);
    let runner = listed(|facts| facts.runners).find(|runner| runner.is_called(program, args))?;
    Some((runner, argv.len() - args.len()))
}

/// Which of these arguments a runner says in `output` that it does not know.
pub fn rejected_option<'a>(output: &str, arguments: &'a [String]) -> Option<&'a str> {
    let rejects = regex!(
        r"(?im)^.*((unknown|unrecogni[sz]ed|invalid|bad|unexpected|no such) (\S+ )?(option|argument|flag|parameter)|flag provided but|single value for option).*$"
    );
    // Before that stands the program, as in `python -m pytest: error:`.
    let complaint = rejects.find(output)?.as_str().rsplit(": error:").next()?;
    let mut options = arguments
        .iter()
        .filter(|word| word.starts_with('-'))
        .filter_map(|word| word.split('=').next());
    options.find(|option| complaint.contains(option.strip_prefix("--").unwrap_or(option)))
}

/// The tool that a launcher or a script could not find.
pub fn missing_tool(code: i32, output: &str) -> Option<&str> {
    let by_shell = || shell::missing_program(output).filter(|_| code == 127);
    LANGUAGES
        .iter()
        .find_map(|language| language.missing_tool(output))
        .or_else(by_shell)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In quadratic time, each would take minutes.
    #[test]
    fn any_number_of_launchers_is_looked_through() {
        for launcher in ["env", "-x"] {
            let argv = shell::owned(&[vec![launcher; 100_000], vec!["pytest"]].concat());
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
        assert!(
            matches!(behind_line("npm test", dir.path()), Tests::Behind(runners) if runners.len() == 1)
        );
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
            (
                "uv run --extra dev --python 3.12 --no-sync pytest -q",
                "pytest",
            ),
            (
                "uv --directory api run --with pytest-cov python -m pytest",
                "pytest",
            ),
            (
                "timeout -k 5 60 xvfb-run -a poetry -C api run pytest",
                "pytest",
            ),
            ("nyc --reporter lcov mocha", "mocha"),
            ("bundle exec rspec spec/a_spec.rb", "rspec"),
            ("uv run manage.py test shop", "manage.py test"),
            ("./mvnw -q verify", "Maven"),
            ("./gradlew :api:test", "Gradle"),
            ("./gradlew assemble", "none"),
            ("npx -y eslint test", "none"),
            ("coverage run -m unittest", "unittest"),
            ("cargo +nightly test --lib", "cargo test"),
            ("cargo nextest run", "nextest"),
            ("go test ./... | tee log; go test ./x", "go test, go test"),
            ("sh -c 'node --import tsx --test'", "node --test"),
            (
                "node --experimental-vm-modules node_modules/jest/bin/jest.js",
                "jest",
            ),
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
                Tests::Behind(runners) => {
                    Vec::from_iter(runners.iter().map(|runner| runner.name())).join(", ")
                }
                Tests::Workspace { .. } => "workspace".into(),
                Tests::MissingScript(_) => "missing".into(),
                Tests::Unknown => "unknown".into(),
                _ => "none".to_owned(),
            };
            assert_eq!(found, expected, "{line}");
        }
    }
}
