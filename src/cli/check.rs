//! `caf check`: its formats, and its answer to a stop hook.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use super::args::{Check, Format};
use super::exit_code;
use super::output::{lines, print, to_json};
use crate::cli::hook::Hook;
use crate::cli::report;
use crate::judge::Budget;
use crate::judge::check::{Request, judge};
use crate::judge::wording::commands::failures;
use crate::sys::ci;
use crate::sys::ci::CiRun;
use crate::sys::context::Context;
use crate::sys::process::{variable, watch_signals};
use crate::sys::progress::{Progress, plain, print_line};

pub fn run(arguments: &Check, dir: &Path, config: Option<&Path>, is_json: bool) -> Result<u8> {
    let Check {
        revision,
        base,
        pr,
        strict,
        format,
        hook,
        budget,
        fail_only,
        mutant,
    } = arguments;
    let request = Request {
        revision: revision.clone(),
        base: base.clone(),
        pull_request: *pr,
    };
    let open = |folder: Option<PathBuf>| {
        watch_signals()?;
        let folder = folder.filter(|_| dir == Path::new("."));
        Context::open(
            folder.as_deref().unwrap_or(dir),
            config,
            Progress::on_one_line(),
        )
    };
    if let Some(agent) = *hook {
        let input = std::io::read_to_string(std::io::stdin()).unwrap_or_default();
        // A ticket's agent is judged by its ticket's gates.
        let answer = if variable("CAF_ROLE").is_some() {
            json!({})
        } else {
            Hook {
                agent,
                request: &request,
                budget: *budget,
                fail_only: *fail_only,
            }
            .answer(&input, open)
        };
        print(&format!("{answer}\n"));
        return Ok(exit_code::FINE);
    }
    let budget = budget.map(Budget::from_now).unwrap_or_default();
    let context = open(None)?;
    let (subject, rules) = super::subject::find(&context, &request)?;
    let checked = judge(&context, &subject, &rules, budget, mutant.as_deref())?;
    if let Some(failed) =
        Some(failures(&checked.examination.commands)).filter(|failed| !failed.is_empty())
    {
        print_line(&format!("\n{}", lines(&failed)));
    }
    if CiRun::is_under_way() {
        report::annotations(&checked)
            .iter()
            .for_each(|command| print_line(command));
    }
    if matches!(format, Format::Html) {
        print_line(&plain(&checked.headline()));
    }
    print(&match format {
        _ if is_json => to_json(&report::json(&checked))?,
        Format::Text => report::text(&checked),
        Format::Html => report::html(&checked),
        Format::Markdown => report::markdown(&checked),
        Format::Sarif => to_json(&report::sarif(&checked))?,
    });
    ci::write_outputs(&report::json(&checked))?;
    ci::write_job_summary(&report::markdown(&checked))?;
    Ok(exit_code::of_check(&checked.examination, *strict))
}
