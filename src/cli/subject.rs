//! Asks the forge what `caf check` needs to find a change, and `caf init` for rules where the base has none.

use anyhow::Result;

use super::setup::init;
use crate::judge::check::{PullRequest, Request, Rules, Subject};
use crate::sys::config::{CONFIG_FILE, Config};
use crate::sys::context::Context;
use crate::sys::error::hinted;
use crate::sys::git::Repo;
use crate::tickets::remote::host::PullState;
use crate::tickets::remote::settings::Settings;

pub fn find(context: &Context, request: &Request) -> Result<(Subject, Rules)> {
    let repo = &context.repo;
    let settings = match Settings::of_work_tree(context) {
        // These only say where the forge is. A branch that breaks them can be judged all the same.
        Err(_) if request.pull_request.is_none() && context.config_file.is_none() => {
            Settings::connect(repo, Config::parse(CONFIG_FILE, "forge: {kind: local}")?)?
        }
        settings => settings?,
    };
    let subject = match request.pull_request {
        Some(number) => of_pull_request(repo, &settings, number, request.base.as_deref())?,
        None => Subject::find(
            context,
            &settings.config,
            settings.remote(repo).as_ref(),
            request,
        )?,
    };
    let rules = Rules::of(context, &subject, init::config_for)?;
    Ok((subject, rules))
}

fn of_pull_request(
    repo: &Repo,
    settings: &Settings,
    number: u64,
    base: Option<&str>,
) -> Result<Subject> {
    let Some(remote) = settings.remote(repo).filter(|_| settings.host.is_hosted()) else {
        let hint = "set `forge.kind` in caf.yaml to `github`, `gitea` or `gitlab`, or fetch the branch and run `caf check BRANCH`";
        return Err(hinted(
            "this repository has no remote on a forge that caf knows",
            hint,
        ));
    };
    let pull = settings
        .host
        .pull_request_by_id(&number.into())?
        .ok_or_else(|| {
            let hint = "check the number; a private repository needs GITHUB_TOKEN, GITEA_TOKEN or GITLAB_TOKEN";
            hinted(format!("the forge shows no pull request {number}"), hint)
        })?;
    let pull = PullRequest {
        head_ref: settings.host.head_ref(&pull.id),
        base_branch: pull.base_branch,
        merged_onto: (pull.state == PullState::Merged).then_some(pull.base_commit),
        is_from_fork: pull.branch.is_none(),
    };
    Subject::of_pull_request(repo, &remote, &pull, base)
}
