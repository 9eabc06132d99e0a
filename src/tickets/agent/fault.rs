//! Faults that no retry cures, whichever program meets them.

use super::runner::{AgentExit, Program};

/// Each in lower case. The first row that matches counts.
const PHRASES: &[(Fault, &[&str])] = &[
    (
        Fault::Refused,
        &[
            "api key not valid",
            "api key expired",
            "could not be refreshed",
        ],
    ),
    (
        Fault::NoLogin,
        &[
            "not logged in",
            "api key is missing",
            "missing environment variable",
        ],
    ),
    (
        Fault::UnknownModel,
        &[
            "model not found",
            "model_not_found",
            "modelnotfound",
            "model is not supported",
        ],
    ),
    (
        Fault::Quota,
        &[
            "credit",
            "quota",
            "usage limit",
            "spend limit",
            "hit your",
            "exhausted your capacity",
        ],
    ),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Refused,
    NoLogin,
    UnknownModel,
    Quota,
}

impl Fault {
    /// From an HTTP status, where one is known, and the error's text.
    pub fn of(status: Option<u64>, message: &str) -> Option<Self> {
        let message = message.to_lowercase();
        match status {
            Some(401 | 403) => Some(Self::Refused),
            Some(402) => Some(Self::Quota),
            Some(404) => Some(Self::UnknownModel),
            Some(500..) => None,
            // Google calls a limit per minute a quota too.
            _ if message.contains("retry in") => None,
            _ => PHRASES
                .iter()
                .find(|(_, phrases)| phrases.iter().any(|it| message.contains(it)))
                .map(|row| row.0),
        }
    }

    pub fn exit(self, program: &Program, message: &str) -> AgentExit {
        let Program {
            name,
            title,
            key_variables,
            ..
        } = program;
        let key_variable = key_variables[0];
        let log_in =
            format!("log in with `{name}`, or set the provider's key, such as {key_variable}");
        let cause = match self {
            Self::Refused => format!("{title}'s credentials were refused; {log_in}"),
            Self::NoLogin => format!("{title} is not logged in; {log_in}"),
            Self::UnknownModel => {
                "the model is unknown; correct `model` in caf.yaml, or log in to its provider"
                    .into()
            }
            Self::Quota => {
                "the account is out of credit or quota; add credit, or wait for the limit to reset"
                    .into()
            }
        };
        AgentExit::Unusable(format!("{cause} ({})", message.trim()))
    }
}

/// What an error that ended a program means.
pub fn failure(program: &Program, status: Option<u64>, message: &str) -> AgentExit {
    Fault::of(status, message).map_or_else(
        || AgentExit::Crashed(message.into()),
        |fault| fault.exit(program, message),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lasting_fault_is_one() {
        for (status, message, expected) in [
            (Some(403), "", Some(Fault::Refused)),
            (
                Some(400),
                "API key not valid. Please pass a valid API key.",
                Some(Fault::Refused),
            ),
            (
                Some(429),
                "You exceeded your current quota",
                Some(Fault::Quota),
            ),
            (
                Some(429),
                "You exceeded your current quota. Please retry in 21s.",
                None,
            ),
            (Some(429), "Too many requests", None),
            (Some(503), "The quota service is down", None),
            (None, "You've hit your usage limit.", Some(Fault::Quota)),
        ] {
            assert_eq!(Fault::of(status, message), expected, "{message}");
        }
    }
}
