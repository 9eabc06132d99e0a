//! What a failed command's output says that it lacks. This only words a hint, and decides no verdict. Pure.

use crate::sys::shell;
use crate::sys::text::shorten;

const LINE_CHARS: usize = 200;

#[derive(Debug, PartialEq)]
pub enum Cause {
    StaleLock,
    Compiler,
    /// A registry did not give a package.
    Download,
    PythonModule(String),
    /// A package, unlike a path.
    NodeModule(String),
    /// A file of the project's that is not there.
    Unbuilt(String),
    Program(String),
    Variable(String),
    Server(Option<String>),
    Folder(Option<String>),
}

/// With the line that says so. Where it knows no cause, that is the line that looks most like the error.
pub fn cause(output: &str) -> (Option<Cause>, Option<String>) {
    let is_source_line = regex!(r"\b(throw new|raise) \w+\(");
    let lines = || {
        output
            .lines()
            .map(|line| line.trim_start_matches("E ").trim())
            .filter(|line| !is_source_line.is_match(line))
    };
    let known = lines().find_map(|line| Some((of_line(line, output)?, line)));
    let is_error = |line: &&str| {
        regex!(r"\b\w+(Error|Exception): |ERR_PNPM_|^(?i:(\w+ )?(error|fatal))\b.*\w.{10}")
            .is_match(line)
            && !line.contains("complete log")
    };
    let line = known
        .as_ref()
        .map(|(_, line)| *line)
        .or_else(|| lines().find(is_error));
    let line = line.or_else(|| lines().rfind(|line| !line.is_empty() && !line.starts_with('(')));
    (
        known.map(|(cause, _)| cause),
        line.map(|line| shorten(line, LINE_CHARS)),
    )
}

fn of_line(line: &str, output: &str) -> Option<Cause> {
    let part =
        |pattern: &regex::Regex| Some(pattern.captures(line)?.extract::<1>().1[0].to_owned());
    let is_stale = regex!(
        r"lockfile .*needs to be updated|package-lock\.json.* are in sync|OUTDATED_LOCKFILE|changed significantly since poetry\.lock|lockfile (had changes|would have been modified)"
    );
    let lacks_compiler = regex!(
        r"command '\S*(gcc|cc|g\+\+|clang)' failed: No such|linker `cc` not found|No CMAKE_\w+_COMPILER"
    );
    Some(match () {
        () if is_stale.is_match(line) => Cause::StaleLock,
        () if regex!(
            r#"Get "http\S+/@v/|^npm error \d{3} .*GET|ERR_PNPM_FETCH|Failed to (fetch|download)"#
        )
        .is_match(line) =>
        {
            Cause::Download
        }
        () if lacks_compiler.is_match(line) => Cause::Compiler,
        () if let Some(name) = part(regex!(r"No module named '?(\w+)")) => {
            Cause::PythonModule(name)
        }
        () if let Some(name) = part(regex!(r"Cannot find (?:module|package) '([^']+)'")) => {
            match name.starts_with(['.', '/']) || name.contains("dist/") {
                true => Cause::Unbuilt(name),
                false => Cause::NodeModule(name),
            }
        }
        () if let Some(name) = shell::missing_program(line) => Cause::Program(name.into()),
        () if let Some(name) = part(regex!(r"KeyError: '([A-Z][A-Z0-9_]+)'"))
            .filter(|_| output.contains("environ") || output.contains("<frozen os>")) =>
        {
            Cause::Variable(name)
        }
        () if let Some(name) = part(regex!(
            r"\b([A-Z][A-Z0-9]*_[A-Z0-9_]+)\b.{0,30}\b(?:not set|must be set|is required|environment variable)"
        )) =>
        {
            Cause::Variable(name)
        }
        () if regex!(r"(?i)connection refused|ECONNREFUSED").is_match(line) => {
            Cause::Server(part(regex!(r"(?:port |:)(\d{4,5})\b")))
        }
        () if line.contains("unable to open database file") => Cause::Folder(None),
        () => Cause::Folder(Some(part(regex!(
            r"(?i)No such file or directory[:,] (?:open )?'([\w.][^']*)/[^'/]*'"
        ))?)),
    })
}

#[cfg(test)]
mod tests {
    use super::Cause::*;
    use super::*;

    #[test]
    fn the_first_line_that_names_a_cause_counts() {
        for (output, expected) in [
            (
                "E   ModuleNotFoundError: No module named 'respx.a'",
                PythonModule("respx".into()),
            ),
            (
                "Error: Cannot find module '../dist/a.js'",
                Unbuilt("../dist/a.js".into()),
            ),
            (
                "Error: Cannot find package '@a/b' imported from c",
                NodeModule("@a/b".into()),
            ),
            ("sh: 1: psql: not found", Program("psql".into())),
            (
                "os.environ['SHOP_URL']\nKeyError: 'SHOP_URL'",
                Variable("SHOP_URL".into()),
            ),
            (
                "Error: connect ECONNREFUSED 127.0.0.1:6379",
                Server(Some("6379".into())),
            ),
            (
                "FileNotFoundError: [Errno 2] No such file or directory: 'data/a/b.db'",
                Folder(Some("data/a".into())),
            ),
            (
                "error: The lockfile at `uv.lock` needs to be updated, but `--locked` was provided.",
                StaleLock,
            ),
            (
                "a.go:1:2: b@v1.0.0: Get \"https://example.com/b/@v/v1.0.0.zip\": no such host",
                Download,
            ),
            ("error: linker `cc` not found", Compiler),
        ] {
            assert_eq!(
                cause(&format!("starting\n{output}\ndone")).0,
                Some(expected)
            );
        }
        let nested = "INTERNALERROR> AttributeError: no price";
        assert_eq!(
            cause(&format!(
                "INTERNALERROR> Traceback (most recent call last):\n{nested}\nb"
            ))
            .1
            .unwrap(),
            nested
        );
        let other = cause("a\nValueError: the price is no number\nb");
        assert_eq!(
            other,
            (None, Some("ValueError: the price is no number".into()))
        );
    }
}
