//! `caf init`: sets a repository up from what its files show. It starts no program and overwrites nothing.

mod checklist;
mod config_file;
mod formatters;
mod github;
mod spec;
mod writer;

use std::path::Path;

use anyhow::Result;

use self::config_file::SCHEMA_FILE;
use self::writer::Writer;
use crate::agent::{PROGRAMS, Program};
use crate::config::{CONFIG_FILE, Config, TASKS_DIR, json_schema};
use crate::ecosystems::{self, Folder, Toolchain};
use crate::files;
use crate::git::Repo;
use crate::pipeline::Key;
use crate::spec::REQUIREMENTS;
pub use writer::Report;

const ATTRIBUTES: &str = "tasks/** linguist-generated\ncaf.schema.json linguist-generated\n";

pub fn repository(dir: &Path, with_github: bool) -> Result<Report> {
    let repo = Repo::discover_even_if_empty(dir)?;
    let files = repo.work_tree.project_files()?;
    let root = Folder::root(repo.root(), &files);
    let mut toolchain = ecosystems::detect(&root);
    let mut writer = Writer::new(repo.root());

    let text = match files::read_regular(repo.root(), CONFIG_FILE)? {
        Some(text) => text,
        None => first_config(&repo, &root, &mut toolchain, &mut writer)?,
    };
    let config = Config::parse(CONFIG_FILE, &text)?;
    writer.create(CONFIG_FILE, &text);
    if text.contains(SCHEMA_FILE) {
        writer.create(SCHEMA_FILE, &json_schema());
    }
    writer.create(".caf/.gitattributes", ATTRIBUTES);
    formatters::keep_away(&root, with_github, &mut writer)?;
    if repo.work_tree.would_ignore(&format!("{}/KEY/{REQUIREMENTS}", TASKS_DIR))? {
        writer.next("git ignores .caf/tasks/, where caf commits each ticket's state; remove that ignore rule");
    }
    if with_github {
        github::add_workflows(&config, &toolchain, &mut writer)?;
    }
    if writer.has_changes() {
        writer.next("read caf.yaml, commit these files on your base branch and push it");
    }
    writer.next("`caf doctor` tries the set-up; then start a ticket with `caf run fix-login --title \"Fix login\"`");
    writer.finish()
}

pub fn spec(dir: &Path, key: &str) -> Result<Report> {
    let key = Key::parse(key)?;
    let repo = Repo::discover_even_if_empty(dir)?;
    let toolchain = ecosystems::detect(&Folder::root(repo.root(), &repo.work_tree.project_files()?));
    let config = Config::parse(CONFIG_FILE, &files::read_regular(repo.root(), CONFIG_FILE)?.unwrap_or_default())?;
    let path = key.file(REQUIREMENTS);
    let mut writer = Writer::new(repo.root());
    writer.create(&path, &spec::template(&key, &config, &toolchain));
    writer.next(format!("write the title and the criteria in {path}"));
    writer.next(format!("`caf gate {key} --dry-run` says how they were read, and `caf run {key}` starts the work"));
    writer.finish()
}

/// The text of a new `caf.yaml`. Also has git ignore what its commands leave behind.
fn first_config(repo: &Repo, root: &Folder, toolchain: &mut Toolchain, writer: &mut Writer) -> Result<String> {
    checklist::adopt(root, toolchain);
    for (pattern, example) in &toolchain.to_ignore {
        if !repo.work_tree.would_ignore(example)? {
            writer.append(".gitignore", pattern)?;
        }
    }
    if toolchain.checks.is_empty() {
        writer.next("caf found no lint or test command; name yours under `checks` in caf.yaml");
    }
    let installed: Vec<&Program> = PROGRAMS.iter().filter(|program| which::which(program.name).is_ok()).collect();
    if installed.is_empty() {
        let Program { title, package, .. } = &PROGRAMS[0];
        writer.next(format!("no agent is on PATH; install one, such as {title}: `npm install --global {package}`"));
    }
    Ok(config_file::text(toolchain, &installed))
}
