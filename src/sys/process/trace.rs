//! The events that `--verbose` shows.

use std::ffi::OsStr;
use std::fmt::Display;
use std::process::Command;
use std::time::Instant;

use super::secrets::redact;

/// Tells of a child or a request that is over.
pub fn trace(what: impl Display, started: Instant, ending: impl Display) {
    tracing::debug!("{:.3}s, {ending}: {what}", started.elapsed().as_secs_f64());
}

/// As it would be typed. The variables are left out, since they carry the credentials.
pub fn command_line(command: &Command) -> String {
    typed(
        [command.get_program()]
            .into_iter()
            .chain(command.get_args()),
    )
}

pub fn typed(words: impl IntoIterator<Item: AsRef<OsStr>>) -> String {
    // Redacted first, since quoting could split a secret.
    let words = words
        .into_iter()
        .map(|word| redact(&word.as_ref().to_string_lossy()));
    let quoted = words.map(|word| {
        if regex!(r"^[\w@%+=:,./-]+$").is_match(&word) {
            word
        } else {
            format!("{word:?}")
        }
    });
    quoted.collect::<Vec<_>>().join(" ")
}
