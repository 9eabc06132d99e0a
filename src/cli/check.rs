//! `caf check`: its formats, and its answer to a stop hook.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use serde_json::json;

use super::args::{Check, Format};
use super::exit_code;
use super::output::{lines, print, to_json};
use crate::cli::hook::Hook;
use crate::cli::report;
use crate::judge::Budget;
use crate::judge::check::{Checked, Request, judge};
use crate::judge::wording::commands::failures;
use crate::sys::ci;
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
        reports,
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
    if ci::system().reads_annotations() {
        report::annotations(&checked)
            .iter()
            .for_each(|command| print_line(command));
    }
    if matches!(format, Format::Html) {
        print_line(&plain(&checked.headline()));
    }
    print(&match is_json {
        true => to_json(&report::json(&checked))?,
        false => rendered(&checked, *format)?,
    });
    for (format, file) in reports {
        let text = console::strip_ansi_codes(&rendered(&checked, *format)?).into_owned();
        std::fs::write(dir.join(file), text)
            .with_context(|| format!("cannot write {}", file.display()))?;
    }
    ci::write_outputs(&report::json(&checked))?;
    ci::write_job_summary(&report::markdown(&checked))?;
    Ok(exit_code::of_check(&checked.examination, *strict))
}

fn rendered(checked: &Checked, format: Format) -> Result<String> {
    Ok(match format {
        Format::Text => report::text(checked),
        Format::Html => report::html(checked),
        Format::Markdown => report::markdown(checked),
        Format::Sarif => to_json(&report::sarif(checked))?,
        Format::Codequality => to_json(&report::code_quality(checked))?,
        Format::Junit => report::junit(checked),
    })
}
