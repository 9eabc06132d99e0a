//! `caf doctor`: tries what a ticket will need, and calls no model. One failure never hides another.

mod commands;
mod finding;
mod forge;
mod git;
mod programs;
mod sample;
mod tracker;
mod workflows;

use std::path::Path;

use anyhow::Result;

use crate::sys::config::{CONFIG_FILE, Config, ForgeKind, ForgeSettings, TrackerSettings};
use crate::sys::context::{Context, read_config};
use crate::sys::process::interrupted;
use crate::sys::progress::Progress;
use crate::tickets::opening::base::base_and_tip;
use crate::tickets::remote::settings::Settings;
use finding::Topic;
pub use finding::{Finding, Health, Report};

/// Fails only if it is interrupted.
pub fn examine(dir: &Path, config_file: Option<&Path>) -> Result<Report> {
    let mut findings = vec![git::version()];
    let context =
        Topic::Repository.or_report(Context::open(dir, None, Progress::stderr()), &mut findings);
    let repo = context.as_ref().map(|context| &context.repo);
    findings.extend(
        repo.into_iter()
            .flat_map(|repo| [git::work_tree(repo), git::commits(repo)]),
    );

    let root = repo.map_or_else(
        || std::path::absolute(dir),
        |repo| Ok(repo.root().to_owned()),
    )?;
    let home = context
        .as_ref()
        .map_or(root.clone(), |context| context.home_of(CONFIG_FILE));
    let config = configuration(
        &home,
        config_file.map(|file| dir.join(file)).as_deref(),
        &mut findings,
    );
    let known = config.clone().unwrap_or_default();
    findings.extend(
        config
            .iter()
            .flat_map(|config| programs::agents(config, &root)),
    );
    findings.extend([programs::sandbox(&known, repo), programs::variables(&known)]);
    findings.extend(workflows::examine(&root, &known));

    match (&context, config) {
        (Some(context), Some(config)) => examine_project(context, config, &mut findings)?,
        _ => findings.push(Topic::Checks.warning(
            "`setup`, `checks` and the forge were not tried: they need a repository and a readable configuration",
            "put the errors right, then repeat `caf doctor`",
        )),
    }
    interrupted().map_or(Ok(Report::of(findings)), |signal| Err(signal.into()))
}

fn configuration(root: &Path, named: Option<&Path>, findings: &mut Vec<Finding>) -> Option<Config> {
    let path = named.map_or_else(|| root.join(CONFIG_FILE), Path::to_owned);
    let name = path
        .strip_prefix(root)
        .unwrap_or(&path)
        .display()
        .to_string();
    let read = |shared: &str| crate::sys::files::read_regular(root, shared);
    let config = Topic::Configuration.or_report(read_config(&name, &path, &read), findings)?;
    if named.is_some() && !path.exists() {
        findings.push(Topic::Configuration.error(
            format!("there is no {name}"),
            "check `--config` and CAF_CONFIG",
        ));
        return None;
    }
    findings.push(match path.exists() {
        true => Topic::Configuration.ok(format!("{name} is valid")),
        false => Topic::Configuration.warning(
            format!("there is no {name}, so the defaults hold"),
            "run `caf init`",
        ),
    });
    Some(config)
}

fn examine_project(context: &Context, config: Config, findings: &mut Vec<Finding>) -> Result<()> {
    let connected =
        Topic::Forge.or_report(Settings::connect(&context.repo, config.clone()), findings);
    let is_connected = connected.is_some();
    let local = ForgeSettings {
        kind: ForgeKind::Local,
        ..ForgeSettings::default()
    };
    let alone = Config {
        forge: local,
        tracker: TrackerSettings::default(),
        ..config
    };
    let settings = connected.map_or_else(|| Settings::connect(&context.repo, alone), Ok)?;

    let base = Topic::Base.or_report(base_and_tip(context, &settings), findings);
    if let Some((branch, tip)) = &base {
        findings.push(git::base(&context.repo, &settings, branch, *tip));
        findings.extend(commands::rehearse(context, &settings.config, branch, *tip));
    }
    if is_connected && interrupted().is_none() {
        findings.push(git::remote(context, &settings));
        findings.extend(forge::examine(
            &settings,
            base.as_ref().map(|(branch, _)| branch.as_str()),
        ));
        findings.extend(tracker::examine(&settings));
    }
    Ok(())
}
