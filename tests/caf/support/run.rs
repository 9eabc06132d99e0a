//! A finished process, with assertions that show everything it printed when they fail.

use std::fmt;
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

/// Only there to turn a hang into a failure. A whole story with Gradle must fit, also on a busy machine.
const PATIENCE: Duration = Duration::from_secs(1500);

/// What caf prints under an error that has no hint of its own.
const FALLBACK_HINT: &str = "put that right and repeat the command; `caf status` says where the ticket stands, `caf log` what ran";

pub struct Run {
    arguments: String,
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: Command, stdin: &str) -> Self {
        let arguments = format!("{:?}", command.get_args().collect::<Vec<_>>());
        let output = assert_cmd::Command::from_std(command)
            .write_stdin(stdin)
            .timeout(PATIENCE)
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            arguments,
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert!(self.code == Some(code), "expected exit {code}\n{self}");
        self
    }

    /// Stdout or stderr holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "expected to read {text:?}\n{self}"
        );
        self
    }

    /// Exit 1, with an error that names `cause`, and a hint that was written for it.
    #[track_caller]
    pub fn refuses(self, cause: &str) -> Self {
        assert!(
            self.hint() != FALLBACK_HINT,
            "expected a hint of its own, not the fall-back\n{self}"
        );
        self.exits(1).complains_of(cause)
    }

    /// Like `refuses`, for an error that has no hint of its own yet.
    #[track_caller]
    pub fn refuses_with_fallback_hint(self, cause: &str) -> Self {
        assert!(
            self.hint() == FALLBACK_HINT,
            "expected the fall-back hint; use `refuses` now\n{self}"
        );
        self.exits(1).complains_of(cause)
    }

    #[track_caller]
    fn complains_of(self, cause: &str) -> Self {
        assert!(
            self.error().contains(cause),
            "expected the error or its hint to name {cause:?}\n{self}"
        );
        self
    }

    /// Stderr from `error: ` on, without the progress before it.
    #[track_caller]
    fn error(&self) -> &str {
        match self
            .stderr
            .match_indices("error: ")
            .find(|(at, _)| *at == 0 || self.stderr[..*at].ends_with('\n'))
        {
            Some((at, _)) => &self.stderr[at..],
            None => panic!("expected an error on stderr\n{self}"),
        }
    }

    /// The last such line is caf's: an error may quote git's hints.
    #[track_caller]
    fn hint(&self) -> &str {
        match self
            .error()
            .lines()
            .rev()
            .find_map(|line| line.strip_prefix("hint: "))
        {
            Some(hint) if !hint.trim().is_empty() => hint,
            _ => panic!("expected a hint on stderr\n{self}"),
        }
    }

    /// Stdout, which must be one JSON value.
    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("stdout is not JSON: {error}\n{self}"),
        }
    }

    /// The JSON has these fields. Objects may have others too; arrays match item by item.
    #[track_caller]
    pub fn has(self, fields: Value) -> Self {
        assert!(
            includes(&self.json(), &fields),
            "expected the JSON to include {fields}\n{self}"
        );
        self
    }

    /// The ticket's `status` and `next` in the JSON.
    #[track_caller]
    pub fn stands(self, status: &str, next: impl Into<Option<&'static str>>) -> Self {
        self.has(serde_json::json!({"status": status, "next": next.into()}))
    }

    /// One of the JSON's warnings mentions `text` in its kind or message.
    #[track_caller]
    pub fn warns(self, text: &str) -> Self {
        assert!(
            self.json()["warnings"].to_string().contains(text),
            "expected a warning about {text:?}\n{self}"
        );
        self
    }

    /// The pull request's body in the JSON.
    #[track_caller]
    pub fn body(&self) -> String {
        match self.json()["pullRequest"]["body"].as_str() {
            Some(body) => body.to_owned(),
            None => panic!("expected a pull request\n{self}"),
        }
    }
}

fn includes(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Object(actual), Value::Object(expected)) => expected
            .iter()
            .all(|(key, value)| actual.get(key).is_some_and(|found| includes(found, value))),
        (Value::Array(actual), Value::Array(expected)) => {
            actual.len() == expected.len()
                && actual
                    .iter()
                    .zip(expected)
                    .all(|(found, item)| includes(found, item))
        }
        _ => actual == expected,
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            arguments,
            code,
            stdout,
            stderr,
        } = self;
        write!(
            f,
            "--- {arguments} exited with {code:?}\n--- stdout\n{stdout}--- stderr\n{stderr}"
        )
    }
}
