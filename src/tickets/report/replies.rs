//! caf's short comments: the reply to a command, and word of a run that went wrong.

use crate::sys::markdown::document;
use crate::sys::markdown::{fenced, inline};
use crate::tickets::pipeline::{CommandReply, Key};

const MAX_SENTENCES: usize = 2000;

pub fn reply(reply: &CommandReply) -> String {
    format!(
        "{} {}",
        if reply.acted { "✅" } else { "⛔" },
        inline(&reply.text, MAX_SENTENCES)
    )
}

pub fn lost_runner(key: &Key, run_url: Option<&str>) -> String {
    document([
        format!("⛔ The job for `{key}` left no work to publish: its runner was lost, or it failed before it began."),
        "Nothing was spent from the ticket's budget. Re-run the job, or comment `/caf-retry-pipeline`.".to_owned(),
        log_link(run_url),
    ])
}

/// `recovery` are the commands that get the work back, if it is not on the branch.
pub fn unpublished(key: &Key, why: &str, recovery: Option<&str>, run_url: Option<&str>) -> String {
    document([
        format!(
            "⛔ `{key}` could not be published: {}",
            inline(why, MAX_SENTENCES)
        ),
        recovery
            .map(|commands| {
                format!(
                    "Nothing was pushed. To recover the work:\n\n{}",
                    fenced("sh", commands)
                )
            })
            .unwrap_or_default(),
        log_link(run_url),
    ])
}

fn log_link(run_url: Option<&str>) -> String {
    run_url
        .map(|url| format!("The log: <{url}>"))
        .unwrap_or_default()
}
