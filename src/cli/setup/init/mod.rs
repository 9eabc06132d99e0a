//! `caf init`: sets a repository up from what its files show. It overwrites nothing.

mod checklist;
mod config_file;
mod formatters;
mod github;
mod gitlab;
mod hook;
mod sandbox;
mod spec;
mod trial;
mod writer;

use std::path::Path;

use anyhow::Result;

use self::config_file::SCHEMA_FILE;
use self::writer::Writer;
use crate::judge::guess::{Way, guess, with_folder};
use crate::judge::languages::{Folder, Toolchain};
use crate::sys::config::{CONFIG_FILE, Config, ForgeKind, TASKS_DIR, json_schema};
use crate::sys::error::hinted;
use crate::sys::files;
use crate::sys::files::read_text;
use crate::sys::git::Repo;
use crate::tickets::agent::{PROGRAMS, Program};
use crate::tickets::pipeline::Key;
use crate::tickets::remote::settings::Settings;
use crate::tickets::spec::REQUIREMENTS;
pub use github::{ACTION_PLACEHOLDER, Action, WORKFLOWS};
pub use hook::HookAgent;
pub use writer::Report;

const ATTRIBUTES: &str = "tasks/** linguist-generated\ncaf.schema.json linguist-generated\n";

/// What to set up beside `caf.yaml`. The last three need none, and so bring none.
pub struct Extras {
    pub github: bool,
    pub gitlab: bool,
    pub check: bool,
    pub hook: Option<HookAgent>,
    pub action: Option<Action>,
}

pub fn repository(dir: &Path, extras: &Extras) -> Result<Report> {
    let repo = Repo::discover_even_if_empty(dir)?;
    let mut writer = Writer::new(repo.root());
    let action = extras.action.as_ref();
    if action
        .map(|action| github::fill_in_action(action, &mut writer))
        .transpose()?
        == Some(false)
        && !(extras.github || extras.check)
    {
        let hint = "add `--github` or `--check` to write the workflows; to change the action, edit their `uses` lines";
        return Err(hinted(
            format!("no workflow of caf's has the placeholder {ACTION_PLACEHOLDER}"),
            hint,
        ));
    }
    if extras.github
        || (extras.gitlab && !extras.check)
        || !(extras.check || extras.hook.is_some() || action.is_some())
    {
        for_tickets(&repo, extras, &mut writer)?;
    }
    if extras.check {
        match forge_of(&repo) {
            kind if extras.gitlab || (kind == Some(ForgeKind::Gitlab) && !extras.github) => {
                gitlab::add_check_job(&mut writer)
            }
            kind => {
                github::add_check_workflow(&repo, kind, &toolchain_of(&repo)?, action, &mut writer)
            }
        }
    }
    extras
        .hook
        .map(|agent| hook::install(agent, &mut writer))
        .transpose()?;
    writer.finish()
}

/// What `caf init` would write into `caf.yaml` for these files, before it tries any of it.
pub fn config_for(root: &Folder, way: Way) -> Result<(Config, Toolchain)> {
    let mut toolchain = guess(root, way);
    checklist::adopt(root, &mut toolchain);
    Ok((config_file::parsed(&toolchain)?, toolchain))
}

fn forge_of(repo: &Repo) -> Option<ForgeKind> {
    let text = files::read_regular(repo.root(), CONFIG_FILE).ok()?;
    let settings = Settings::connect(repo, loaded(repo, &text.unwrap_or_default()).ok()?).ok()?;
    let has_folder = [".gitea", ".forgejo"]
        .iter()
        .any(|name| repo.root().join(name).is_dir());
    settings
        .host
        .inspect()
        .map(|forge| forge.kind())
        .or(has_folder.then_some(ForgeKind::Gitea))
}

fn loaded(repo: &Repo, text: &str) -> Result<Config> {
    Config::load(CONFIG_FILE, text, &|path| {
        files::read_regular(repo.root(), path)
    })
}

fn toolchain_of(repo: &Repo) -> Result<Toolchain> {
    with_folder(repo, None, |root| guess(root, Way::Exact))
}

fn for_tickets(repo: &Repo, extras: &Extras, writer: &mut Writer) -> Result<()> {
    let files = repo.work_tree.project_files()?;
    let read = |path: &str| read_text(&repo.root().join(path));
    let root = Folder::root(&files, &read);
    let mut toolchain = guess(&root, Way::Exact);

    let text = match files::read_regular(repo.root(), CONFIG_FILE)? {
        Some(text) => text,
        None if extras.gitlab => {
            first_config(repo, &root, &mut toolchain, writer)? + gitlab::SETTINGS
        }
        None => first_config(repo, &root, &mut toolchain, writer)?,
    };
    let config = loaded(repo, &text)?;
    writer.create(CONFIG_FILE, &text);
    if text.contains(SCHEMA_FILE) {
        writer.create(SCHEMA_FILE, &json_schema());
    }
    writer.create(".caf/.gitattributes", ATTRIBUTES);
    formatters::keep_away(&root, extras.github, writer)?;
    if repo
        .work_tree
        .would_ignore(&format!("{}/KEY/{REQUIREMENTS}", TASKS_DIR))?
    {
        writer.next("git ignores .caf/tasks/, where caf commits each ticket's state; remove that ignore rule");
    }
    if extras.github && matches!(config.forge.kind, ForgeKind::Gitea | ForgeKind::Gitlab) {
        writer.next(format!(
            "`forge.kind` is {}, and the workflows of `--github` are written for GitHub",
            config.forge.kind
        ));
    }
    if extras.github {
        github::add_workflows(repo, &config, &toolchain, extras.action.as_ref(), writer)?;
    }
    if extras.gitlab {
        gitlab::add_pipeline(&config, writer);
    }
    if writer.has_changes() {
        writer.next("read caf.yaml, commit these files on your base branch and push it");
    }
    writer.next("`caf doctor` tries the set-up; then start a ticket with `caf run fix-login --title \"Fix login\"`");
    Ok(())
}

pub fn spec(dir: &Path, key: &str) -> Result<Report> {
    let key = Key::parse(key)?;
    let repo = Repo::discover_even_if_empty(dir)?;
    let toolchain = toolchain_of(&repo)?;
    let config = loaded(
        &repo,
        &files::read_regular(repo.root(), CONFIG_FILE)?.unwrap_or_default(),
    )?;
    let path = key.file(REQUIREMENTS);
    let mut writer = Writer::new(repo.root());
    writer.create(&path, &spec::template(&key, &config, &toolchain));
    writer.next(format!("write the title and the criteria in {path}"));
    writer.next(format!(
        "`caf gate {key} --dry-run` says how they were read, and `caf run {key}` starts the work"
    ));
    writer.finish()
}

/// The text of a new `caf.yaml`. Also has git ignore what its commands leave behind.
fn first_config(
    repo: &Repo,
    root: &Folder,
    toolchain: &mut Toolchain,
    writer: &mut Writer,
) -> Result<String> {
    checklist::adopt(root, toolchain);
    for line in trial::drop_failing(repo, toolchain) {
        writer.next(format!(
            "`{line}` fails on this commit, so it is left out; add it to `checks` once it passes"
        ));
    }
    for (pattern, example) in &toolchain.to_ignore {
        if !repo.work_tree.would_ignore(example)? {
            writer.append(".gitignore", pattern)?;
        }
    }
    if toolchain.checks.is_empty() {
        writer.next("caf found no lint or test command; name yours under `checks` in caf.yaml");
    }
    let installed: Vec<&Program> = PROGRAMS
        .iter()
        .filter(|program| which::which(program.name).is_ok())
        .collect();
    if installed.is_empty() {
        let first = &PROGRAMS[0];
        writer.next(format!(
            "no agent is on PATH; install one, such as {}: `{}`",
            first.title,
            first.install()
        ));
    }
    let mut needs = sandbox::needs(
        repo.root(),
        &repo.work_tree.project_files()?,
        &repo.work_tree.ignored()?,
    );
    needs.network.retain(|host| {
        toolchain
            .services
            .iter()
            .all(|server| *host != format!("localhost:{}", server.port))
    });
    if needs != Default::default() {
        writer.next("check `sandbox` in caf.yaml: tests and agents will reach the servers and files that it names");
    }
    Ok(config_file::text(toolchain, &installed, &needs))
}
