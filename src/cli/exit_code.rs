//! Exit codes. 2, for usage, is clap's.

use crate::judge::warning::WarningKind;
use crate::judge::{Conclusion, Findings};
use crate::sys::process::{Interrupted, interrupted};
use crate::tickets::pipeline::Status;
use crate::tickets::summary::{Reply, Signal};

/// Proceeding, or done.
pub const FINE: u8 = 0;
/// caf could not do it. Nothing was spent, and it is safe to repeat.
pub const ERROR: u8 = 1;
/// An earlier step is next: rework or a retry.
const REWORK: u8 = 3;
const WAITING: u8 = 4;
const ESCALATED: u8 = 5;
const HALTED: u8 = 6;

pub fn of_reply(reply: &Reply, chain: bool) -> u8 {
    match (reply.signal, reply.summary.status) {
        _ if chain => FINE,
        (Signal::Back, _) => REWORK,
        (Signal::ByStatus, _) if reply.summary.waiting_for.is_some() => WAITING,
        (Signal::Refused, _) | (Signal::ByStatus, Some(Status::Escalated)) => ESCALATED,
        (Signal::Halted, _) | (Signal::ByStatus, Some(Status::Halted)) => HALTED,
        (Signal::Fine | Signal::ByStatus, _) => FINE,
    }
}

pub fn of_check(examination: &Findings, strict: bool) -> u8 {
    // That one is about the machine, and stands wherever the tests need Docker.
    let warns = examination
        .warnings
        .iter()
        .any(|warning| warning.kind != WarningKind::DockerReachable);
    match examination.conclusion {
        Conclusion::Fail => REWORK,
        conclusion if strict && (conclusion.is_open() || warns) => ESCALATED,
        _ => FINE,
    }
}

/// Ctrl-C also reaches git, whose failure is then the error.
pub fn of_error() -> u8 {
    interrupted().map_or(ERROR, Interrupted::exit_code)
}
