//! Opening a ticket that the CAF Orchestrator server left. Nothing is rewritten until a step saves it.

use anyhow::Result;

use crate::sys::config::STATE_FILE;
use crate::sys::context::Context;
use crate::sys::error::hinted;
use crate::sys::git::Oid;
use crate::sys::process::redact;
use crate::tickets::pipeline::{Base, Id, Key, ServerState, State, Step, Ticket};
use crate::tickets::remote::settings::Settings;
use crate::tickets::spec::{
    REQUIREMENTS, REVIEW_NOTES, Requirements, TASKS, VALIDATE_REPORT, VERIFY_REPORT,
};
use crate::tickets::steps::verifiers;
use crate::tickets::store::observed;
use crate::tickets::store::state_file::{self, Stored};

const OLDER_VALIDATE_REPORT: &str = "qa-report.md";

pub fn state_at(context: &Context, commit: Oid, key: &Key) -> Result<Option<State>> {
    Ok(match state_file::read(&context.repo, commit, key)? {
        None => None,
        Some(Stored::Own(state)) => Some(*state),
        Some(Stored::Servers(server)) => Some(migrated(context, &server, commit, key)?),
    })
}

fn migrated(context: &Context, server: &ServerState, tip: Oid, key: &Key) -> Result<State> {
    let (repo, settings) = (&context.repo, Settings::of_work_tree(context)?);
    // Whatever came after the server's last commit of its state is a person's doing.
    let state_id = |commit| repo.trees.id_at(commit, &key.file(STATE_FILE));
    let commits = std::iter::successors(Some(tip), |commit| repo.commits.first_parent(*commit));
    let left = commits
        .take_while(|commit| state_id(*commit) == state_id(tip))
        .last()
        .unwrap_or(tip);
    let text = |name: &str| {
        Ok::<_, anyhow::Error>(
            repo.trees
                .text_at(left, &key.file(name))?
                .unwrap_or_default(),
        )
    };

    let usual = || {
        ["main", "master"]
            .into_iter()
            .find(|name| repo.branches.own_tip(name).is_some())
            .map(str::to_owned)
    };
    let branch = settings
        .config
        .base_branch
        .clone()
        .or_else(|| settings.remote(&context.repo)?.default_branch());
    let unknown = || {
        hinted(
            format!("{key}'s state does not name its base branch"),
            "set `baseBranch` in caf.yaml",
        )
    };
    let branch = branch.or_else(usual).ok_or_else(unknown)?;
    let fork = repo.branches.merge_base(left, &branch, "");
    let base = Base {
        branch,
        commit: fork.map(|fork| fork.to_string()).unwrap_or_default(),
    };

    let (requirements, code) = (text(REQUIREMENTS)?, repo.trees.code_digest(left)?);
    let spec = Requirements::parse(&requirements);
    let number = key
        .as_str()
        .rsplit('-')
        .next()
        .and_then(|number| number.parse::<u64>().ok())
        .map(Id::from);
    let is_its_issue = |issue: &Id| {
        settings
            .issue_key(issue)
            .is_ok_and(|of_issue| of_issue == *key)
    };
    let ticket = Ticket {
        key: key.clone(),
        title: redact(
            &server
                .ticket_title
                .clone()
                .or(spec.title.clone())
                .unwrap_or_else(|| key.to_string()),
        ),
        body: redact(server.ticket_description.as_deref().unwrap_or_default()),
        // The server knew that approval was needed from a label, which caf may have no way to read.
        labels: server
            .needs_approval()
            .then(|| settings.config.forge.spec_gate_label.clone())
            .into_iter()
            .collect(),
        issue: number
            .filter(is_its_issue)
            .filter(|_| settings.host.is_hosted()),
        url: None,
    };
    let has_code = fork
        .map(|fork| repo.trees.code_digest(fork))
        .transpose()?
        .is_some_and(|bases| bases != code);
    let mut state = State::new(ticket, base, observed(&requirements, &text(TASKS)?, code))
        .adopted(verifiers::answers(&spec), has_code);
    let reports: &[&str] = match server.failed_step() {
        Some(Step::Implement) => &[VERIFY_REPORT],
        Some(Step::Validate) => &[VALIDATE_REPORT, OLDER_VALIDATE_REPORT],
        Some(Step::Review) => &[REVIEW_NOTES],
        _ => &[],
    };
    let report = reports
        .iter()
        .map(|name| text(name))
        .collect::<Result<String>>()?;
    server.carry_over(&mut state, redact(&report), left.to_string());
    Ok(state)
}
