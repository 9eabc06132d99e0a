//! The findings of `caf doctor`, a row each.

use std::fmt::Write as _;

use anyhow::Result;

use super::exit_code;
use super::output::{print, to_json};
use super::report::styles::{CYAN, GREEN, RED, YELLOW};
use crate::cli::setup::doctor::{Finding, Health, Report};
use crate::sys::progress::plain;

/// Prints the report, and gives the exit code.
pub fn show(report: &Report, json: bool) -> Result<u8> {
    print(&if json {
        to_json(report)?
    } else {
        for_people(report)?
    });
    Ok(if report.status == Health::Error {
        exit_code::ERROR
    } else {
        exit_code::FINE
    })
}

fn for_people(report: &Report) -> Result<String> {
    let (mut out, indent) = (String::new(), " ".repeat(24));
    for (
        place,
        Finding {
            topic,
            status,
            message,
            fix,
        },
    ) in report.findings.iter().enumerate()
    {
        let style = match status {
            Health::Ok => GREEN,
            Health::Warning => YELLOW,
            Health::Error => RED,
        };
        let message = message
            .lines()
            .map(plain)
            .collect::<Vec<_>>()
            .join(&format!("\n{indent}| "));
        writeln!(out, "{style}{status:7}{style:#}  {topic:13}  {message}")?;
        // The three roles often lack the same program.
        if let Some(fix) = fix.as_ref().filter(|_| {
            report
                .findings
                .get(place + 1)
                .is_none_or(|next| next.fix != *fix)
        }) {
            writeln!(out, "{indent}{CYAN}fix:{CYAN:#} {}", plain(fix))?;
        }
    }
    let verdict = match report.status {
        Health::Ok => "All is well.",
        Health::Warning => "There is no error, but read the warnings.",
        Health::Error => "Put the errors right before you start a ticket.",
    };
    Ok(format!("{out}\n{verdict}\n"))
}
