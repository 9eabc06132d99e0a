//! A new ticket's text: from an issue, a file, another tool's spec folder, or the command line.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use crate::sys::config::LONGEST_KEY;
use crate::sys::error::{WithHint, hinted};
use crate::sys::files;
use crate::sys::process::redact;
use crate::tickets::pipeline::{Id, Key, Ticket};
use crate::tickets::remote::settings::Settings;
use crate::tickets::spec::{foreign, without_front_matter};

/// The files of Spec Kit, OpenSpec and Kiro that say what is wanted, and then those that say how.
const WHAT: [&str; 5] = [
    "proposal.md",
    "spec.md",
    "requirements.md",
    "bugfix.md",
    "specs/**/spec.md",
];
const HOW: [&str; 3] = ["design.md", "plan.md", "tasks.md"];
const DEEPEST_FOLDER: usize = 5;

#[derive(Clone)]
pub enum Source {
    Issue(Id),
    File(PathBuf),
    Stdin,
    Text { title: String, body: String },
}

pub fn read_ticket(
    settings: &Settings,
    key: Key,
    source: &Source,
    labels: &[String],
) -> Result<Ticket> {
    let (mut issue, mut url) = (None, None);
    let (title, body) = match source {
        Source::Issue(id) if !settings.owns(id) => {
            let hint = "run caf in that ticket's repository, or add its key to `tracker.projects` in caf.yaml";
            return Err(hinted(
                format!("{id} is in none of this repository's projects"),
                hint,
            ));
        }
        Source::Issue(id) => {
            let tracker = settings.tracker_of(id)?;
            tracker.require_token()?;
            let found = tracker.issue(id)?;
            if !found.open {
                let fate = if id.is_in_tracker() {
                    "closed, archived or deleted"
                } else {
                    "closed"
                };
                return Err(hinted(
                    format!("issue {id} is {fate}"),
                    "reopen it, then repeat the command",
                ));
            }
            (issue, url) = (Some(id.clone()), found.url);
            (found.title, found.body)
        }
        Source::File(folder) if folder.is_dir() => read_folder(folder)?,
        Source::File(path) => {
            let text = read_file(path)?;
            match is_spec_file(path) {
                true => (title_of_spec(&text, &path.join("..")), text),
                false => split_title(&text),
            }
        }
        Source::Stdin => split_title(&files::decode("the ticket on stdin", std::io::stdin())?),
        Source::Text { title, body } => (title.clone(), body.clone()),
    };
    let title = title.split_whitespace().collect::<Vec<_>>().join(" ");
    if title.is_empty() {
        return Err(hinted(
            "the ticket has no title",
            "give one with `--title`, or as the first line of `--ticket FILE`",
        ));
    }
    let body = redact(body.replace("\r\n", "\n").trim());
    Ok(Ticket {
        key,
        title: redact(&title),
        body,
        labels: labels.to_vec(),
        issue,
        url,
    })
}

pub fn is_spec_file(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| WHAT.iter().any(|known| name.eq_ignore_ascii_case(known)))
}

/// `specs/001-photo-albums` gives `001-photo-albums`.
pub fn key_of_folder(folder: &Path) -> Result<Key> {
    let name = regex!(r"[^A-Za-z0-9_]+")
        .replace_all(&folder_name(folder), "-")
        .into_owned();
    Key::parse(format!("{:.LONGEST_KEY$}", name.trim_matches('-')).as_str())
}

fn folder_name(folder: &Path) -> String {
    let whole = files::paths::normalised(&std::path::absolute(folder).unwrap_or_default());
    whole
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

fn read_file(path: &Path) -> Result<String> {
    let name = path.display().to_string();
    let file = File::open(path).with_context(|| format!("cannot read {name}"));
    Ok(
        files::decode(&name, file.hint("check the path after `--ticket`")?)?
            .trim_start_matches('\u{feff}')
            .to_owned(),
    )
}

/// The first line with text is the title, also as a Markdown heading.
fn split_title(text: &str) -> (String, String) {
    let text = without_front_matter(text).trim_start();
    let (title, body) = text.split_once(['\n', '\r']).unwrap_or((text, ""));
    let heading = title
        .trim_start_matches('#')
        .strip_prefix(char::is_whitespace);
    (heading.unwrap_or(title).to_owned(), body.to_owned())
}

fn title_of_spec(text: &str, folder: &Path) -> String {
    if text.trim().is_empty() {
        return String::new();
    }
    foreign::title(text).unwrap_or_else(|| foreign::title_of_folder(&folder_name(folder)))
}

fn read_folder(folder: &Path) -> Result<(String, String)> {
    let mut found = Vec::new();
    list_files(folder, "", &mut found)?;
    let place = |path: &str| {
        let name = regex!(r"^specs/.+/spec\.md$")
            .replace(&path.to_lowercase(), WHAT[4])
            .into_owned();
        WHAT.iter().chain(&HOW).position(|known| *known == name)
    };
    let mut found = Vec::from_iter(
        found
            .into_iter()
            .filter_map(|path| Some((place(&path)?, path))),
    );
    found.sort();
    // With only `specs/` in it, this is the folder of all features.
    let Some((_, first)) = found.first().filter(|(place, _)| *place < WHAT.len() - 1) else {
        return Err(hinted(
            format!(
                "{} is a folder with no spec.md, proposal.md or requirements.md",
                folder.display()
            ),
            "give `--ticket` the folder of one feature or change, or a file",
        ));
    };
    let mut body = String::new();
    for (_, path) in &found {
        body += &format!(
            "=== {path} ===\n\n{}\n\n",
            read_file(&folder.join(path))?.trim()
        );
        if body.len() as u64 > files::MAX_TEXT_BYTES {
            return Err(files::too_large(&format!(
                "the spec in {}",
                folder.display()
            )));
        }
    }
    Ok((
        title_of_spec(&read_file(&folder.join(first))?, folder),
        body,
    ))
}

/// The plain files of `folder`, and of its `specs`. A link could lead to a secret, so none is followed.
fn list_files(folder: &Path, prefix: &str, found: &mut Vec<String>) -> Result<()> {
    let entries = folder
        .read_dir()
        .with_context(|| format!("cannot read {}", folder.display()));
    for entry in entries.hint("check the path after `--ticket`")? {
        let entry = entry?;
        let (path, kind) = (
            format!("{prefix}{}", entry.file_name().to_string_lossy()),
            entry.file_type()?,
        );
        let holds_specs = !prefix.is_empty() || path.eq_ignore_ascii_case("specs");
        if kind.is_file() {
            found.push(path);
        } else if kind.is_dir() && holds_specs && path.matches('/').count() < DEEPEST_FOLDER {
            list_files(&entry.path(), &format!("{path}/"), found)?;
        }
    }
    Ok(())
}
