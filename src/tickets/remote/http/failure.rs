//! Why a request failed, and whether asking again can help. Pure.

use std::fmt;
use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::HeaderMap;

/// What GitHub asks for when it names no time.
const RATE_LIMIT_PAUSE: Duration = Duration::from_secs(60);

#[derive(Debug)]
pub struct Failure {
    /// The method and address.
    pub request: String,
    /// `None` if no reply came.
    pub status: Option<StatusCode>,
    pub message: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// The server said no, and would again.
    Refused,
    /// The server did nothing, and asks for this pause.
    RateLimited(Duration),
    /// The reply was lost or was a server error, so the server may or may not have acted. It may ask for a pause.
    Uncertain(Option<Duration>),
}

impl Failure {
    pub fn of_reply(
        request: String,
        status: StatusCode,
        headers: &HeaderMap,
        message: String,
        now: u64,
    ) -> Self {
        let number = |name: &str| headers.get(name)?.to_str().ok()?.trim().parse::<u64>().ok();
        let used_up = number("x-ratelimit-remaining") == Some(0);
        let until_reset = number("x-ratelimit-reset")
            .filter(|_| used_up)
            .map(|reset| reset.saturating_sub(now) + 1);
        // Linear sends both of its limits with every reply. The one that is hit may have a little left.
        let of_linear = ["requests", "complexity"].map(|limit| {
            let part = |part| number(&format!("x-ratelimit-{limit}-{part}"));
            Some((part("remaining").unwrap_or(u64::MAX), part("reset")?))
        });
        let of_linear = match of_linear {
            _ if status != StatusCode::TOO_MANY_REQUESTS => None,
            [Some((0, reset)), _] | [_, Some((_, reset))] | [Some((_, reset)), None] => {
                Some((reset / 1000).saturating_sub(now) + 1)
            }
            [None, None] => None,
        };
        let pause = number("retry-after")
            .or(until_reset)
            .or(of_linear)
            .map(Duration::from_secs);
        let kind = match status.as_u16() {
            500.. => Kind::Uncertain(number("retry-after").map(Duration::from_secs)),
            403 if pause.is_none() && !message.to_lowercase().contains("rate limit") => {
                Kind::Refused
            }
            403 | 429 => Kind::RateLimited(pause.unwrap_or(RATE_LIMIT_PAUSE)),
            _ => Kind::Refused,
        };
        Self {
            request,
            status: Some(status),
            message,
            kind,
        }
    }

    /// Whether `error` is the server's refusal with this status, in a message that holds `words` in any case.
    pub fn is_refusal(error: &anyhow::Error, status: StatusCode, words: &str) -> bool {
        error.downcast_ref::<Self>().is_some_and(|failure| {
            failure.kind == Kind::Refused
                && failure.status == Some(status)
                && failure.message.to_lowercase().contains(words)
        })
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.status {
            Some(status) => write!(f, "{} got {status}", self.request)?,
            None => write!(f, "{} got no reply", self.request)?,
        }
        if self.message.is_empty() {
            Ok(())
        } else {
            write!(f, ": {}", self.message)
        }
    }
}

impl std::error::Error for Failure {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rate_limit_is_told_from_a_refusal() {
        let limited = |seconds| Kind::RateLimited(Duration::from_secs(seconds));
        let (remaining, reset) = ("x-ratelimit-remaining", ("x-ratelimit-reset", "1010"));
        for (status, headers, message, expected) in [
            (
                403,
                vec![(remaining, "9"), reset],
                "Resource not accessible",
                Kind::Refused,
            ),
            (403, vec![(remaining, "0"), reset], "", limited(11)),
            (
                403,
                vec![("retry-after", "3"), (remaining, "0"), reset],
                "",
                limited(3),
            ),
            (
                403,
                vec![],
                "You have exceeded a secondary rate limit",
                limited(60),
            ),
            (429, vec![("retry-after", "soon")], "", limited(60)),
            (
                429,
                vec![("x-ratelimit-requests-reset", "1004500")],
                "",
                limited(5),
            ),
            (404, vec![(remaining, "0"), reset], "", Kind::Refused),
            (502, vec![], "", Kind::Uncertain(None)),
            (
                503,
                vec![("retry-after", "7")],
                "",
                Kind::Uncertain(Some(Duration::from_secs(7))),
            ),
            (
                403,
                vec![("x-ratelimit-requests-reset", "1004500")],
                "Forbidden",
                Kind::Refused,
            ),
            (
                429,
                vec![
                    ("x-ratelimit-requests-reset", "1004500"),
                    ("x-ratelimit-requests-remaining", "9"),
                    ("x-ratelimit-complexity-reset", "1020000"),
                ],
                "",
                limited(21),
            ),
        ] {
            let headers = headers
                .iter()
                .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
                .collect();
            let failure = Failure::of_reply(
                String::new(),
                StatusCode::from_u16(status).unwrap(),
                &headers,
                message.into(),
                1000,
            );
            assert_eq!(failure.kind, expected, "{status} {headers:?} {message}");
        }
    }
}
