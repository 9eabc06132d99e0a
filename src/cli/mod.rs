//! Arguments in, output and an exit code out. No decisions.

mod args;
mod check;
mod doctor;
mod examples;
mod exit_code;
mod hook;
mod init;
mod output;
mod report;
mod setup;
mod subject;
mod verbose;

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches};

use crate::cli::setup::demo;
use crate::cli::setup::init::Extras;
use crate::judge::languages::starts;
use crate::sys::ci;
use crate::sys::context::Context;
use crate::sys::process::{self, variable};
use crate::sys::progress::Progress;
use crate::sys::sandbox;
use crate::tickets::opening::{lookup, source::Source, start::Request, work_tree};
use crate::tickets::people::{
    accept, resume,
    spec_verdict::{self, Act},
    sync,
};
use crate::tickets::pipeline::Step;
use crate::tickets::steps::{publish, run, standalone};
use crate::tickets::summary::Reply;
use crate::tickets::{clean, jobs, views};
use args::{Cli, Command, Start, Ticket};

pub fn main() -> ExitCode {
    match std::env::args_os().nth(1) {
        Some(first) if first == sandbox::HELPER => return sandbox::helper(),
        Some(first) if first == starts::SHIM => return starts::shim(),
        _ => {}
    }
    let cli = Cli::from_arg_matches(&examples::command().get_matches())
        .unwrap_or_else(|error| error.exit());
    verbose::start(cli.verbose);
    ExitCode::from(match dispatch(&cli) {
        Ok(code) => code,
        Err(error) => {
            output::error(&error, cli.json);
            exit_code::of_error()
        }
    })
}

fn dispatch(cli: &Cli) -> Result<u8> {
    let dir = cli.dir.as_deref().unwrap_or(Path::new("."));
    let config = cli
        .config
        .as_deref()
        .filter(|file| !file.is_empty())
        .map(Path::new);
    let context = || Context::open(dir, config, Progress::stderr());
    match &cli.command {
        Command::Demo { folder } => {
            demo::run(folder.as_ref().map(|folder| dir.join(folder)).as_deref())?
        }
        Command::Init {
            spec: Some(key), ..
        } => init::report(&crate::cli::setup::init::spec(dir, key)?, cli.json)?,
        &Command::Init {
            github,
            gitlab,
            check,
            hook,
            ref action,
            ..
        } => init::report(
            &crate::cli::setup::init::repository(
                dir,
                &Extras {
                    github,
                    gitlab,
                    check,
                    hook,
                    action: action.clone(),
                },
            )?,
            cli.json,
        )?,
        Command::Check(arguments) => {
            let code = check::run(arguments, dir, config, cli.json)?;
            return Ok(if cli.chain { exit_code::FINE } else { code });
        }
        Command::DemoAgent => demo::agent()?,
        Command::EndSurvivors => process::end_survivors(),
        Command::Doctor => {
            process::watch_signals()?;
            return doctor::show(&crate::cli::setup::doctor::examine(dir, config)?, cli.json);
        }
        Command::Completions { shell } => output::print(&completions(*shell)?),
        Command::Clean { tasks: true } => {
            output::cleaned(&clean::clean_tasks(&context()?)?, cli.json)?
        }
        Command::Clean { .. } => output::cleaned(&clean::clean(&context()?)?, cli.json)?,
        Command::Schema => output::print(&crate::sys::config::json_schema()),
        Command::Status { all: true, .. } => {
            output::overview(&views::overview::overview(&context()?)?, cli.json)?
        }
        Command::Stats { since } => {
            let found = views::stats::stats(&context()?, *since)?;
            output::print(&if cli.json {
                output::to_json(&found)?
            } else {
                report::stats::text(&found)
            })
        }
        Command::Log { ticket, step } => output::log(
            &views::log::log(&context()?, ticket.key().as_deref(), step.as_deref())?,
            cli.json,
        )?,
        _ => {
            let reply = ticket_command(cli, context()?, dir)?;
            if matches!(cli.command, Command::Status { .. }) && !cli.json {
                output::timeline(&reply);
            }
            output::reply(&reply, cli.json)?;
            ci::write_outputs(&reply.summary)?;
            reply
                .published
                .as_deref()
                .map(ci::write_job_summary)
                .transpose()?;
            return Ok(exit_code::of_reply(&reply, cli.chain));
        }
    }
    Ok(exit_code::FINE)
}

fn completions(shell: clap_complete::Shell) -> Result<String> {
    let (all, mut script) = (Cli::command(), Vec::new());
    // The generator would offer hidden commands too.
    let visible = all
        .get_subcommands()
        .filter(|command| !command.is_hide_set());
    let mut command = clap::Command::new("caf")
        .args(all.get_arguments())
        .subcommands(visible);
    clap_complete::generate(shell, &mut command, "caf", &mut script);
    Ok(String::from_utf8(script)?)
}

fn ticket_command(cli: &Cli, mut context: Context, dir: &Path) -> Result<Reply> {
    if let Command::Status { ticket, .. } = &cli.command {
        return views::status::status(&context, ticket.key().as_deref());
    }
    process::watch_signals()?;
    let bundle = cli.bundle.as_ref().filter(|file| !file.is_empty());
    let bundle = bundle
        .map(|file| std::path::absolute(dir.join(file)))
        .transpose()?;
    match (&cli.command, bundle) {
        (
            Command::OpenPr {
                ticket,
                dry_run: false,
            },
            Some(bundle),
        ) => {
            return jobs::publish_bundle(&context, ticket.key().as_deref(), &bundle);
        }
        (Command::OpenPr { .. }, _) => {}
        (_, bundle) => context.bundle = bundle,
    }
    let request = cli.command.request(dir);
    let is_asked_for = matches!(cli.command, Command::Run { worktree: true, .. });
    if is_asked_for
        || (cli.command.changes_ticket()
            && work_tree::wants_work_tree(
                &context,
                &request,
                matches!(cli.command, Command::Validate { .. }),
            )?)
    {
        return work_tree::in_work_tree(&context, &request, |there, request| {
            carry_out(cli, there, request)
        });
    }
    carry_out(
        cli,
        &work_tree::elsewhere(&context, &request)?.unwrap_or(context),
        &request,
    )
}

fn carry_out(cli: &Cli, context: &Context, request: &Request) -> Result<Reply> {
    let step = |step, ticket: &Ticket| {
        run::step(
            context,
            step,
            &Request {
                key: ticket.key(),
                ..Request::default()
            },
            cli.chain,
        )
    };
    match &cli.command {
        Command::Run { until, .. } => run::run(context, request, until.map(Step::from)),
        Command::Plan(_) => run::step(context, Step::Plan, request, cli.chain),
        Command::Gate {
            ticket,
            dry_run: true,
        } => views::gate_preview::preview_gate(context, ticket.key().as_deref()),
        Command::Gate { ticket, .. } => step(Step::Gate, ticket),
        Command::Implement(ticket) => step(Step::Implement, ticket),
        Command::Validate {
            ticket,
            dry_run,
            only,
        } => match lookup::named_key(context, ticket.key().as_deref())? {
            key if !cli.command.changes_ticket() || lookup::has_no_pipeline(context, &key) => {
                standalone::validate_work_tree(context, &key, *dry_run, only)
            }
            _ => step(Step::Validate, ticket),
        },
        Command::Review(ticket) => step(Step::Review, ticket),
        Command::OpenPr {
            ticket,
            dry_run: true,
        } => publish::preview(context, ticket.key().as_deref()),
        Command::OpenPr { ticket, .. } => step(Step::OpenPr, ticket),
        Command::Resume {
            ticket,
            from_gate,
            notes,
            from_ci,
            run,
        } => resume::resume(
            context,
            ticket.key().as_deref(),
            from_gate.flatten().map(Into::into),
            notes.as_deref(),
            *from_ci,
            *run,
        ),
        Command::Sync { run, .. } => sync::sync(context, request.key.as_deref(), *run),
        Command::Accept { words, note } => {
            let criteria = Vec::from_iter(
                words
                    .last()
                    .into_iter()
                    .flat_map(|ids| ids.split(','))
                    .map(str::to_owned),
            );
            accept::accept(
                context,
                request.key.as_deref(),
                &criteria,
                note.as_deref().unwrap_or_default(),
            )
        }
        Command::Event { dry_run, hold } => {
            let mode = match (dry_run, hold) {
                (true, _) => jobs::EventMode::Find,
                (_, true) => jobs::EventMode::Hold,
                _ => jobs::EventMode::Arm,
            };
            jobs::event(context, variable("CAF_TICKET").as_deref(), mode)
        }
        Command::Approve(ticket) => {
            spec_verdict::give(context, ticket.key().as_deref(), &Act::Approve)
        }
        Command::Reject { ticket, notes } => spec_verdict::give(
            context,
            ticket.key().as_deref(),
            &Act::Reject {
                notes: notes.clone(),
            },
        ),
        Command::Answer { words } => {
            let [id, text] = words.last_chunk().expect("clap requires two words");
            spec_verdict::give(
                context,
                request.key.as_deref(),
                &Act::Answer {
                    id: id.clone(),
                    text: text.clone(),
                },
            )
        }
        _ => unreachable!("handled by the callers"),
    }
}

impl Command {
    fn changes_ticket(&self) -> bool {
        match self {
            Self::Gate { dry_run, .. } | Self::OpenPr { dry_run, .. } => !dry_run,
            Self::Validate { dry_run, only, .. } => !dry_run && only.is_empty(),
            command => !matches!(command, Self::Event { .. }),
        }
    }

    /// The ticket that a command names.
    fn request(&self, dir: &Path) -> Request {
        let key = match self {
            Self::Run { start, .. } | Self::Plan(start) => return start.request(dir),
            Self::Gate { ticket, .. }
            | Self::Implement(ticket)
            | Self::Review(ticket)
            | Self::Approve(ticket)
            | Self::Validate { ticket, .. }
            | Self::OpenPr { ticket, .. }
            | Self::Resume { ticket, .. }
            | Self::Sync { ticket, .. }
            | Self::Reject { ticket, .. } => ticket.key(),
            Self::Answer { words } => Ticket {
                key: words.first().filter(|_| words.len() == 3).cloned(),
            }
            .key(),
            Self::Accept { words, .. } => Ticket {
                key: words.first().filter(|_| words.len() == 2).cloned(),
            }
            .key(),
            _ => None,
        };
        Request {
            key,
            ..Request::default()
        }
    }
}

impl Ticket {
    fn key(&self) -> Option<String> {
        self.key.clone().or_else(|| variable("CAF_TICKET"))
    }
}

impl Start {
    fn request(&self, dir: &Path) -> Request {
        let file = |path: &Path| {
            if path == Path::new("-") {
                Source::Stdin
            } else {
                Source::File(dir.join(path))
            }
        };
        let text = |title: &String| Source::Text {
            title: title.clone(),
            body: self.body.clone().unwrap_or_default(),
        };
        let source = self
            .issue
            .clone()
            .map(Source::Issue)
            .or(self.file.as_deref().map(file))
            .or(self.title.as_ref().map(text));
        // An issue names its own key, which a variable left over from another ticket must not override.
        let key = if self.issue.is_some() {
            self.ticket.key.clone()
        } else {
            self.ticket.key()
        };
        Request {
            key,
            source,
            labels: self.labels.clone(),
        }
    }
}
