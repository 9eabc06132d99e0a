//! What `caf doctor` says. These types are the shape of its JSON.

use std::fmt::Display;

use anyhow::Result;
use serde::Serialize;

use crate::sys::error::hint_of;
use crate::sys::process::redact;

spelled!(Health { Ok = "ok", Warning = "warning", Error = "error" });
spelled!(Topic {
    Git = "git",
    Repository = "repository",
    Commits = "commits",
    Configuration = "configuration",
    Planner = "planner",
    Implementer = "implementer",
    Tester = "tester",
    Reviewer = "reviewer",
    Sandbox = "sandbox",
    Variables = "variables",
    Base = "base",
    Setup = "setup",
    Checks = "checks",
    Remote = "remote",
    Forge = "forge",
    Token = "token",
    Protection = "protection",
    Tracker = "tracker",
    Workflows = "workflows",
});

#[derive(Serialize)]
pub struct Report {
    /// The worst of the findings.
    pub status: Health,
    pub findings: Vec<Finding>,
}

impl Report {
    pub(super) fn of(findings: Vec<Finding>) -> Self {
        Self {
            status: findings
                .iter()
                .map(|finding| finding.status)
                .max()
                .unwrap_or(Health::Ok),
            findings,
        }
    }
}

#[derive(Serialize)]
pub struct Finding {
    pub topic: Topic,
    pub status: Health,
    /// One line, and below it any output of the command that failed.
    pub message: String,
    /// `None` only if it is ok.
    pub fix: Option<String>,
}

impl Topic {
    pub(super) fn ok(self, message: impl Display) -> Finding {
        Finding {
            topic: self,
            status: Health::Ok,
            message: redact(&message.to_string()),
            fix: None,
        }
    }

    pub(super) fn warning(self, message: impl Display, fix: impl Display) -> Finding {
        Finding {
            status: Health::Warning,
            fix: Some(redact(&fix.to_string())),
            ..self.ok(message)
        }
    }

    pub(super) fn error(self, message: impl Display, fix: impl Display) -> Finding {
        Finding {
            status: Health::Error,
            ..self.warning(message, fix)
        }
    }

    pub(super) fn failure(self, error: &anyhow::Error) -> Finding {
        self.error(
            format!("{error:#}"),
            hint_of(error).unwrap_or("put that right, then repeat `caf doctor`"),
        )
    }

    /// What `probe` finds, or else its error.
    pub(super) fn tried(self, probe: impl FnOnce() -> Result<Finding>) -> Finding {
        probe().unwrap_or_else(|error| self.failure(&error))
    }

    /// The value, for the probes that build on it.
    pub(super) fn or_report<T>(self, result: Result<T>, findings: &mut Vec<Finding>) -> Option<T> {
        result
            .inspect_err(|error| findings.push(self.failure(error)))
            .ok()
    }
}
