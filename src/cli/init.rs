//! What `caf init` did, for people.

use anyhow::Result;

use super::output::{print, to_json};
use super::report::styles::{CYAN, GREEN};
use crate::cli::setup::init::Report;
use crate::sys::progress::plain;

pub fn report(report: &Report, json: bool) -> Result<()> {
    print(&if json {
        to_json(report)?
    } else {
        for_people(report)
    });
    Ok(())
}

fn for_people(
    Report {
        created,
        appended,
        kept,
        next,
    }: &Report,
) -> String {
    let mut lines = Vec::new();
    for (verb, paths) in [("created", created), ("added to", appended), ("kept", kept)] {
        lines.extend(
            paths
                .iter()
                .map(|path| format!("{GREEN}{verb:>8}{GREEN:#} {path}\n")),
        );
    }
    if created.is_empty() && appended.is_empty() {
        lines.push(
            "Nothing was changed: it is all there, and caf init overwrites nothing.\n".into(),
        );
    }
    lines.extend(
        next.iter()
            .map(|step| format!("{CYAN}next:{CYAN:#} {}\n", plain(step))),
    );
    lines.concat()
}
