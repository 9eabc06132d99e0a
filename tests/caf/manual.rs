//! The README and `docs/` say what the binary does.

mod tutorial;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};
use regex::Regex;

use crate::support::github::{FakeGitHub, TOKEN};
use crate::support::tracker::{FakeTracker, Kind};
use crate::support::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(Path::new(ROOT).join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    let read = |page: PathBuf| (page.clone(), fs::read_to_string(page).unwrap());
    docs.chain([Path::new(ROOT).join("README.md")])
        .map(read)
        .collect()
}

fn events(text: &str) -> Vec<Event<'_>> {
    pulldown_cmark::TextMergeStream::new(Parser::new_ext(text, Options::ENABLE_TABLES)).collect()
}

fn blocks(language: &str) -> Vec<String> {
    let block = |pair: &[Event]| match pair {
        [
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(found))),
            Event::Text(text),
        ] if **found == *language => Some(text.to_string()),
        _ => None,
    };
    // The tutorial's blocks build on each other, so it has a test of its own.
    let pages = pages()
        .into_iter()
        .filter(|(page, _)| !page.ends_with(tutorial::PAGE));
    let all = pages.flat_map(|(_, text)| {
        events(&text)
            .windows(2)
            .filter_map(block)
            .collect::<Vec<_>>()
    });
    let all: Vec<_> = all.collect();
    assert!(all.len() > 2, "the manual has no {language} blocks");
    all
}

fn printed(machine: &Machine, arguments: &[&str]) -> String {
    let mut command = machine.caf();
    command.args(arguments);
    Run::of(command, "").exits(0).stdout
}

/// Each command with its help, in the order of `caf --help`, which is first and has no name.
fn helps() -> Vec<(String, String)> {
    let machine = Machine::new();
    let top = printed(&machine, &["--help"]);
    let listed = top
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let names = listed
        .filter_map(|line| line[2..].split(' ').next())
        .filter(|name| !["", "help"].contains(name));
    let of_commands: Vec<_> = names
        .map(|name| (name.to_owned(), printed(&machine, &[name, "--help"])))
        .collect();
    [vec![(String::new(), top)], of_commands].concat()
}

#[test]
#[allow(clippy::disallowed_methods, reason = "the test's own environment")]
fn the_command_reference_is_current() {
    let global = Regex::new(r"(?s)\nGlobal options:.*?\n\n").unwrap();
    let section = |(name, help): &(String, String)| match name.as_str() {
        "" => format!("# Commands\n\nGenerated from `caf --help`.\n\n```text\n{help}```\n"),
        _ => format!(
            "\n## caf {name}\n\n```text\n{}```\n",
            global.replace(help, "\n")
        ),
    };
    let (page, reference) = (
        Path::new(ROOT).join("docs/cli.md"),
        helps().iter().map(section).collect::<String>(),
    );
    if std::env::var_os("CAF_UPDATE_MANUAL").is_some() {
        fs::write(&page, &reference).unwrap();
    }
    assert!(
        fs::read_to_string(page).unwrap() == reference,
        "run `CAF_UPDATE_MANUAL=1 cargo test manual`"
    );
}

#[test]
fn every_command_and_option_that_is_named_exists() {
    let helps: BTreeMap<_, _> = helps().into_iter().collect();
    for (page, text) in pages() {
        for event in events(&text) {
            let Event::Code(code) = event else { continue };
            let Some(line) = code.strip_prefix("caf ") else {
                continue;
            };
            let name = line
                .split(' ')
                .next()
                .filter(|word| !word.starts_with('-'))
                .unwrap_or_default();
            let help = helps
                .get(name)
                .unwrap_or_else(|| panic!("{page:?} names `{code}`"));
            let mut options = line
                .split([' ', '[', ']'])
                .filter(|word| word.starts_with('-'));
            assert!(
                options.all(|option| help.contains(&format!(" {option}"))),
                "{page:?} names `{code}`"
            );
        }
    }
}

#[test]
fn every_link_leads_somewhere() {
    let anchor = |heading: &str| {
        let words = heading
            .trim_start_matches('#')
            .trim()
            .to_lowercase()
            .replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    for (page, text) in pages() {
        for event in events(&text) {
            let Event::Start(Tag::Link { dest_url: link, .. }) = event else {
                continue;
            };
            let (file, place) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            let has_place = || {
                let text = fs::read_to_string(&target).unwrap();
                text.lines()
                    .any(|line| line.starts_with('#') && anchor(line) == place)
            };
            assert!(
                link.contains("://") || (target.exists() && (place.is_empty() || has_place())),
                "{page:?}: {link}"
            );
        }
    }
}

#[test]
fn the_readme_shows_the_demos_pull_request() {
    let machine = Machine::new();
    printed(&machine, &["demo", "shop"]);
    let body = fs::read_to_string(machine.path("shop/.caf/tasks/SHOP-12/pull-request.md")).unwrap();
    let readme = fs::read_to_string(Path::new(ROOT).join("README.md")).unwrap();
    let quoted: String = readme
        .lines()
        .filter_map(|line| Some(format!("{}\n", line.strip_prefix('>')?.trim())))
        .collect();
    let commit = Regex::new("[0-9a-f]{12}").unwrap();
    assert_eq!(commit.replace(&quoted, ""), commit.replace(&body, ""));
}

#[test]
fn the_shell_examples_run() {
    // The others build or test caf itself.
    let uses_caf = |block: &String| {
        block.lines().all(|line| {
            ["caf ", "git ", "export "]
                .iter()
                .any(|start| line.starts_with(start))
        })
    };
    let specs = Regex::new(r"--ticket (\S+/\S+?)(/spec\.md)?\s").unwrap();
    for block in blocks("sh").into_iter().filter(uses_caf) {
        let files = specs
            .captures_iter(&block)
            .map(|found| format!("{}/spec.md", &found[1]))
            .chain(["ticket.md".into()]);
        let project = files.fold(Project::new(), |project, path| {
            project.with_file(&path, "Greet the world\n")
        });
        let (github, tracker) = (FakeGitHub::start(&project), FakeTracker::start(Kind::Jira));
        let project = tracker.configure(github.configure(project));
        project
            .machine
            .link("caf", Path::new(env!("CARGO_BIN_EXE_caf")));
        let starts_ticket = ["--title", "--ticket", "--issue"]
            .iter()
            .any(|source| block.contains(source));
        let first = if block.contains("SHOP-12") && !starts_ticket {
            "caf run SHOP-12 --title Greet"
        } else {
            ""
        };
        let mut shell = project.machine.command("sh");
        shell
            .current_dir(project.root())
            .env("GITHUB_TOKEN", TOKEN)
            .args(["-exc", &format!("{first}\n{block}")]);
        shell.envs(tracker.login().iter().copied());
        Run::of(shell, "").exits(0);
    }
}

#[test]
fn the_configurations_and_specs_are_accepted() {
    let project = Project::new();
    project.write("team/caf.yaml", "ticketPrefix: TEAM\n");
    project.git(&[
        "remote",
        "set-url",
        "origin",
        "http://127.0.0.1:1/acme/shop",
    ]);
    let (yaml, markdown) = (blocks("yaml"), blocks("markdown"));
    let configurations = yaml.iter().map(|config| (config.as_str(), &markdown[0]));
    for (config, spec) in configurations.chain(markdown.iter().map(|spec| ("", spec))) {
        project.write("caf.yaml", config);
        project.write(SPEC, spec);
        let run = project
            .json("gate T-1 --dry-run")
            .exits(0)
            .has(json!({"outcome": "PASS"}));
        assert_eq!(
            run.json()["criteria"].as_array().unwrap().len(),
            spec.matches("- AC-").count(),
            "{run}"
        );
    }
}
