//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::FalseyValueParser;
use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::cli::setup::init::HookAgent;
use crate::tickets::pipeline::{Gate, Step};

/// Takes a ticket to a pull request with coding agents, and lets work through only on evidence
#[derive(Parser)]
#[command(
    name = "caf",
    version,
    max_term_width = 100,
    next_help_heading = "Global options"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Run as if started in DIR
    #[arg(short = 'C', global = true, value_name = "DIR")]
    pub dir: Option<PathBuf>,
    /// Read this configuration instead of caf.yaml
    #[arg(
        long,
        global = true,
        env = "CAF_CONFIG",
        hide_env_values = true,
        value_name = "FILE"
    )]
    pub config: Option<OsString>,
    /// Print the result as one JSON object
    #[arg(long, global = true)]
    pub json: bool,
    /// For a list of steps: one that is out of turn does nothing, and exit codes 3 to 6 become 0
    #[arg(long, global = true, env = "CAF_CHAIN", hide_env_values = true, value_parser = FalseyValueParser::new())]
    pub chain: bool,
    /// For CI: steps keep their commits in this git bundle, and `open-pr` publishes from it
    #[arg(
        long,
        global = true,
        env = "CAF_BUNDLE",
        hide_env_values = true,
        value_name = "FILE"
    )]
    pub bundle: Option<OsString>,
    /// Show each child process, git call and request on stderr, with its time [env: CAF_LOG]
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Say whether the tests of a branch, a pull request or the work tree show anything
    Check(Check),
    /// Write a caf.yaml that suits this repository; overwrites nothing
    Init {
        /// Also add the GitHub workflows
        #[arg(long)]
        github: bool,
        /// Also add the GitLab pipeline; with --check, only the job that checks merge requests
        #[arg(long, conflicts_with_all = ["github", "action"])]
        gitlab: bool,
        /// Add only the workflow that runs `caf check` on every pull request
        #[arg(long)]
        check: bool,
        /// Add only `caf check` to this agent's stop hooks
        #[arg(long, value_name = "AGENT", ignore_case = true)]
        hook: Option<HookAgent>,
        /// Where the workflows get caf's action; alone, it fills in those that you have
        #[arg(long, value_name = "OWNER/REPO@REF", value_parser = crate::cli::setup::init::Action::parse)]
        action: Option<crate::cli::setup::init::Action>,
        /// Write only a template for this ticket's spec
        #[arg(long, value_name = "KEY", conflicts_with_all = ["github", "gitlab", "check", "hook", "action"])]
        spec: Option<String>,
    },
    /// Try everything that a ticket will need, and say how to fix what fails; calls no model
    Doctor,
    /// Take a ticket through every step that is left
    Run {
        #[command(flatten)]
        start: Start,
        /// Stop when this step is next
        #[arg(long, value_name = "STEP")]
        until: Option<StepName>,
        /// Work in a linked work tree beside the repository, and leave this checkout alone
        #[arg(long)]
        worktree: bool,
    },
    /// Say where a ticket stands, why, and what to type next
    Status {
        #[command(flatten)]
        ticket: Ticket,
        /// List every open ticket, those that need a person first
        #[arg(long, conflicts_with = "key")]
        all: bool,
    },
    /// Count what caf has done here: outcomes, what each gate caught, reworks, cost and time
    Stats {
        /// Only tickets that took a step in this time, such as 30d, or since this date
        #[arg(long, value_name = "TIME", value_parser = super::report::stats::since)]
        since: Option<jiff::Timestamp>,
    },
    /// Show an agent's transcript, or what checks and proofs printed
    Log {
        #[command(flatten)]
        ticket: Ticket,
        /// plan, implement, checks, validate, tester, blind, review, setup, base, services or undone, or a log's number [default: the latest]
        #[arg(long, value_name = "STEP")]
        step: Option<String>,
    },
    /// Approve the spec
    Approve(Ticket),
    /// Send the spec back to the planner
    Reject {
        #[command(flatten)]
        ticket: Ticket,
        /// What the planner should change
        #[arg(
            short = 'm',
            long = "message",
            value_name = "NOTES",
            allow_hyphen_values = true
        )]
        notes: String,
    },
    /// Answer one of the spec's questions
    #[command(override_usage = "caf answer [OPTIONS] [KEY] <Q-n> <TEXT>")]
    Answer {
        /// The ticket's KEY if it is needed, the question's id, and the answer in quotes
        #[arg(num_args = 2..=3, required = true, value_name = "WORDS", allow_negative_numbers = true)]
        words: Vec<String>,
    },
    /// Vouch for a criterion that caf could not prove; it lapses when the code changes
    #[command(override_usage = "caf accept [OPTIONS] [KEY] <AC-n>")]
    Accept {
        /// The ticket's KEY if it is needed, and the criterion's id, or several joined by commas
        #[arg(num_args = 1..=2, required = true, value_name = "WORDS")]
        words: Vec<String>,
        /// What you checked
        #[arg(
            short = 'm',
            long = "message",
            value_name = "NOTE",
            allow_hyphen_values = true
        )]
        note: Option<String>,
    },
    /// Merge the base into the ticket's branch, and make the gates next
    Sync {
        #[command(flatten)]
        ticket: Ticket,
        /// Then go on as `caf run` does
        #[arg(long)]
        run: bool,
    },
    /// Re-arm a ticket that has stopped, or send a finished one back with notes
    Resume {
        #[command(flatten)]
        ticket: Ticket,
        /// Make this gate's step next, unless an earlier gate has yet to pass
        #[arg(long, value_name = "GATE", ignore_case = true)]
        from_gate: Option<Option<GateName>>,
        /// What the implementer should change
        #[arg(
            short = 'm',
            long = "message",
            value_name = "NOTES",
            allow_hyphen_values = true
        )]
        notes: Option<String>,
        /// Give the implementer the logs of the pull request's failed CI jobs
        #[arg(long, conflicts_with = "from_gate")]
        from_ci: bool,
        /// Then go on as `caf run` does
        #[arg(long)]
        run: bool,
    },
    /// Step 1: start a ticket and have the planner write its spec
    Plan(Start),
    /// Step 2: read the spec and any answer or verdict, and decide
    Gate {
        #[command(flatten)]
        ticket: Ticket,
        /// Say how the spec in the work tree is read and what would be decided, and write nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Step 3: run the implementer until its work verifies
    Implement(Ticket),
    /// Step 4: run the checks and every criterion's proof
    Validate {
        #[command(flatten)]
        ticket: Ticket,
        /// Judge the work tree as it is, and write nothing
        #[arg(long)]
        dry_run: bool,
        /// As --dry-run, but run only this criterion's proofs, and no checks; may be repeated
        #[arg(long, value_name = "AC-n", value_delimiter = ',')]
        only: Vec<String>,
    },
    /// Step 5: run the tester and its tests, and then the reviewer
    Review(Ticket),
    /// Step 6: push, and open or update the pull request
    OpenPr {
        #[command(flatten)]
        ticket: Ticket,
        /// Print what would be sent
        #[arg(long)]
        dry_run: bool,
    },
    /// In CI: find the ticket that the event is about, act on what people asked, and arm the next step
    Event {
        /// Only find the ticket
        #[arg(long)]
        dry_run: bool,
        /// Only make its pull request a Draft, if the steps are about to run again
        #[arg(long, conflicts_with = "dry_run")]
        hold: bool,
    },
    /// Remove the lab, and the work trees of finished tickets
    Clean {
        /// Remove merged tickets' folders from the work tree instead, for you to commit
        #[arg(long)]
        tasks: bool,
    },
    /// Watch a scripted agent go through the real pipeline; needs only git
    Demo {
        /// A new or empty folder for the demo's repository [default: one in the temp folder]
        #[arg(value_name = "DIR")]
        folder: Option<PathBuf>,
    },
    /// Print a completion script for your shell
    Completions { shell: clap_complete::Shell },
    /// Print the JSON Schema of caf.yaml
    Schema,
    #[command(hide = true)]
    DemoAgent,
    #[command(hide = true)]
    EndSurvivors,
}

#[derive(Args)]
pub struct Check {
    /// The commit to judge [default: the work tree, with its uncommitted and untracked files]
    #[arg(value_name = "REV")]
    pub revision: Option<String>,
    /// What to compare with [default: the pull request's base, `baseBranch`, the remote's default branch, main, master or trunk]
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// Fetch this pull request from GitHub, Gitea or GitLab, and judge it
    #[arg(long, value_name = "N", conflicts_with = "revision")]
    pub pr: Option<u64>,
    /// End within this time, such as 90s, and say what did not fit
    #[arg(long, value_name = "TIME", value_parser = crate::sys::config::time_limit)]
    pub budget: Option<std::time::Duration>,
    /// Try only the mutant with this id
    #[arg(long, value_name = "ID", conflicts_with = "hook")]
    pub mutant: Option<String>,
    /// Exit 5 on UNPROVED, PARTLY_PROVED or a warning
    #[arg(long)]
    pub strict: bool,
    /// What to print
    #[arg(
        long,
        value_name = "FORMAT",
        default_value = "text",
        ignore_case = true,
        conflicts_with = "json"
    )]
    pub format: Format,
    /// Also write the result to a file, as in junit=report.xml; may be repeated
    #[arg(long = "report", value_name = "FORMAT=FILE", value_parser = report, conflicts_with = "hook")]
    pub reports: Vec<(Format, PathBuf)>,
    /// Answer as this agent's stop hook; `caf init --hook` installs it
    #[arg(long, value_name = "AGENT", ignore_case = true, conflicts_with_all = ["revision", "pr"])]
    pub hook: Option<HookAgent>,
    /// As a hook, send the agent back only on FAIL
    #[arg(long, requires = "hook")]
    pub fail_only: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Markdown,
    Html,
    Sarif,
    Codequality,
    Junit,
}

fn report(text: &str) -> Result<(Format, PathBuf), String> {
    let (format, file) = text.split_once('=').ok_or("write it as FORMAT=FILE")?;
    let format = Format::from_str(format, true).map_err(|_| {
        let all = Format::value_variants()
            .iter()
            .filter_map(Format::to_possible_value);
        format!(
            "FORMAT is one of {}",
            Vec::from_iter(all.map(|one| one.get_name().to_owned())).join(", ")
        )
    })?;
    Ok((format, file.into()))
}

#[derive(Args)]
pub struct Ticket {
    /// The ticket [default: CAF_TICKET, then the current branch's]
    pub key: Option<String>,
}

#[derive(Args)]
pub struct Start {
    #[command(flatten)]
    pub ticket: Ticket,
    /// Start from this issue: the forge's number, or a key such as ENG-12 in Linear or Jira
    #[arg(long, value_name = "N", group = "source", value_parser = crate::tickets::pipeline::Id::of_issue)]
    pub issue: Option<crate::tickets::pipeline::Id>,
    /// Start from this file, whose first line is the title, or from a spec's folder; `-` is stdin
    #[arg(long = "ticket", value_name = "FILE", group = "source")]
    pub file: Option<PathBuf>,
    /// Start from this title
    #[arg(
        long,
        value_name = "TEXT",
        group = "source",
        allow_hyphen_values = true
    )]
    pub title: Option<String>,
    /// The text under the title
    #[arg(long, value_name = "TEXT", requires = "title", conflicts_with_all = ["issue", "file"], allow_hyphen_values = true)]
    pub body: Option<String>,
    /// Give the ticket a label, such as spec-approval; may be repeated
    #[arg(long = "label", value_name = "NAME")]
    pub labels: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum StepName {
    Plan,
    Gate,
    Implement,
    Validate,
    Review,
    OpenPr,
}

impl From<StepName> for Step {
    fn from(name: StepName) -> Self {
        match name {
            StepName::Plan => Self::Plan,
            StepName::Gate => Self::Gate,
            StepName::Implement => Self::Implement,
            StepName::Validate => Self::Validate,
            StepName::Review => Self::Review,
            StepName::OpenPr => Self::OpenPr,
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum GateName {
    Spec,
    #[value(alias = "implement")]
    Implementation,
    #[value(alias = "qa")]
    Validate,
    #[value(alias = "review")]
    Reviewer,
}

impl From<GateName> for Gate {
    fn from(name: GateName) -> Self {
        match name {
            GateName::Spec => Self::Spec,
            GateName::Implementation => Self::Implementation,
            GateName::Validate => Self::Validate,
            GateName::Reviewer => Self::Reviewer,
        }
    }
}
