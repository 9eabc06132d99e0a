//! The GitHub workflows, filled in for a repository.

use std::path::Path;

use anyhow::Result;

use super::config_file::{distinct, scalar};
use super::writer::Writer;
use crate::judge::languages::{Step, Toolchain};
use crate::sys::config::{Config, ForgeKind, RunnerKind};
use crate::sys::error::hinted;
use crate::sys::files::read_text;
use crate::sys::git::Repo;
use crate::tickets::agent::{PROGRAMS, Program};

/// As they stand, they work for Claude Code, Linear and the default label.
const CALLER: &str = include_str!("workflows/caf.yml");
const CALLED: &str = include_str!("workflows/caf-ticket.yml");
const CHECK: &str = include_str!("workflows/caf-check.yml");

pub const WORKFLOWS: [&str; 5] = [
    ".github/workflows/caf.yml",
    ".github/workflows/caf-ticket.yml",
    ".github/workflows/caf-check.yml",
    ".gitea/workflows/caf-check.yml",
    ".forgejo/workflows/caf-check.yml",
];
pub const ACTION_PLACEHOLDER: &str = "__OWNER__/caf";
const NAME_THE_ACTION: &str = "`caf init --action OWNER/REPO@REF` replaces `__OWNER__/caf` with a repository that holds caf's source";

/// Where caf's action is, as `uses` takes it.
#[derive(Clone)]
pub struct Action(String);

impl Action {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        match regex!(r"(?-u)^\w[\w.-]*(/[\w.-]+)+@\w[\w./+-]*$").is_match(text)
            && !text.contains(ACTION_PLACEHOLDER)
        {
            true => Ok(Self(text.to_owned())),
            false => Err("write it as OWNER/REPO@REF, such as acme/caf@v0.1.0"),
        }
    }
}

fn with_action(workflow: &str, action: Option<&Action>) -> String {
    let placeholder = regex!(ACTION_PLACEHOLDER, r"@[\w./+-]+");
    action.map_or(workflow.to_owned(), |Action(place)| {
        placeholder
            .replace_all(workflow, place.as_str())
            .into_owned()
    })
}

/// In the workflows that are there already. Says whether any had the placeholder.
pub fn fill_in_action(action: &Action, writer: &mut Writer) -> Result<bool> {
    let mut filled = false;
    for path in WORKFLOWS {
        if writer.holds(path, ACTION_PLACEHOLDER) {
            filled |= writer.edit(path, |text| Ok(with_action(text, Some(action))))?;
        }
    }
    Ok(filled)
}

/// An agent that escaped could fill the cache from which caf is installed. Only github.com knows this key.
fn without_cache(workflow: &str, repo: &Repo) -> String {
    const RIGHTS: &str = "\npermissions: {}\n";
    let remote = repo.store.remote_url().unwrap_or_default();
    match regex!(r"(?i)(^|[/@.])github\.com[:/]").is_match(&remote) {
        true => workflow.replace(RIGHTS, &format!("{RIGHTS}cache-mode: none\n")),
        false => workflow.into(),
    }
}

/// Gitea has no merge queue, and refuses the later versions of the action for artifacts.
fn for_gitea(workflow: &str) -> String {
    let workflow = regex!(r"  merge_group:\n| \|\| github\.event\.merge_group\.\w+|github\.event\.merge_group\.\w+ \|\| ").replace_all(workflow, "");
    workflow.replace("upload-artifact@v6", "upload-artifact@v3")
}

pub fn add_check_workflow(
    repo: &Repo,
    forge: Option<ForgeKind>,
    toolchain: &Toolchain,
    action: Option<&Action>,
    writer: &mut Writer,
) {
    const END: &str = "      # ---- END OF YOUR SET-UP";
    let steps = indented(&set_up(
        toolchain,
        &[],
        toolchain.programs.contains(&"node"),
    ));
    let text = with_action(&CHECK.replace(END, &(steps + END)), action);
    // Gitea reads only the first of these folders that it finds, so a new one would turn the others off.
    let has_folder = |path: &&str| repo.root().join(path).parent().is_some_and(Path::is_dir);
    let (path, text) = match forge {
        Some(ForgeKind::Gitea) => (
            WORKFLOWS[2..]
                .iter()
                .copied()
                .rfind(has_folder)
                .unwrap_or(WORKFLOWS[3]),
            for_gitea(&text),
        ),
        _ => (WORKFLOWS[2], without_cache(&text, repo)),
    };
    if writer.create(path, &text) {
        if action.is_none() {
            writer.next(NAME_THE_ACTION);
        }
        writer.next("commit the workflow; each pull request then gets a verdict in its checks");
    }
}

pub fn add_workflows(
    repo: &Repo,
    config: &Config,
    toolchain: &Toolchain,
    action: Option<&Action>,
    writer: &mut Writer,
) -> Result<()> {
    let runners = Vec::from_iter(config.roles().map(|role| config.agent(role).runner));
    let programs: Vec<_> = PROGRAMS
        .iter()
        .filter(|program| runners.contains(&program.runner))
        .collect();
    let keys = distinct(
        programs
            .iter()
            .flat_map(|program| program.key_variables)
            .map(|key| key.to_string()),
    );
    let logins = config.tracker.kind.variables();
    let label = &config.forge.ready_label;
    if label.contains(char::is_control) || label.contains("{{") || label.contains("}}") {
        let message = format!("the label {label:?} cannot stand in a workflow");
        return Err(hinted(
            message,
            "choose a plainer `forge.readyLabel` in caf.yaml",
        ));
    }
    let caller = CALLER.replace(
        "'ready-for-ai'",
        &format!("'{}'", label.replace('\'', "''")),
    );
    let of_tracker = match logins {
        [] => regex!(r"(?s) +# ---- TRACKER\n.*END OF TRACKER\n"),
        _ => regex!(r" +# ---- (END OF )?TRACKER\n"),
    };
    let caller = with_ci_trigger(&caller, config, writer);
    let texts = [
        of_tracker.replace_all(&caller, "").into_owned(),
        with_set_up(
            &without_cache(CALLED, repo),
            &set_up(toolchain, &programs, true),
        ),
    ];
    let created = [0, 1].map(|index| {
        let text = with_secrets(
            &with_secrets(&texts[index], "ANTHROPIC_API_KEY", &keys),
            "LINEAR_API_KEY",
            logins,
        );
        // Every job reads the configuration.
        let text = match config
            .shared_files
            .iter()
            .any(|path| repo.submodules.holding(path).is_some())
        {
            true => text.replace(
                "_branch }}\n          persist",
                "_branch }}\n          submodules: true\n          persist",
            ),
            false => text,
        };
        writer.create(WORKFLOWS[index], &with_action(&text, action))
    });
    if !created[0] && logins.iter().any(|name| !writer.holds(WORKFLOWS[0], name)) {
        writer.next("your workflows take no ticket from the tracker; move them away, and repeat this command");
    }
    if !created.contains(&true) {
        return Ok(());
    }
    if action.is_none() {
        writer.next(NAME_THE_ACTION);
    }
    if runners.contains(&RunnerKind::Command) {
        writer.next("in caf-ticket.yml, install your own agent at `YOUR SET-UP`, and pass its key to the steps");
    }
    let choices = programs
        .iter()
        .map(|program| program.key_variables.join(" or "));
    for name in distinct(choices.chain(logins.iter().map(|name| name.to_string()))) {
        writer.next(format!("add the repository secret {name}"));
    }
    if !logins.is_empty() && config.tracker.projects.is_empty() {
        writer.next("name your teams or projects under `tracker.projects` in caf.yaml; the schedule looks at those");
    }
    writer.next("in Settings → Actions → General, allow GitHub Actions to create pull requests");
    writer.next(format!(
        "create the label `{label}`; putting it on an issue starts a ticket"
    ));
    Ok(())
}

/// GitHub wants the names of the workflows whose end is to start caf's.
fn with_ci_trigger(caller: &str, config: &Config, writer: &Writer) -> String {
    let mut names = Vec::new();
    for file in writer
        .root
        .join(".github/workflows")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
    {
        let path = format!(".github/workflows/{}", file.file_name().display());
        let workflow: serde_yaml::Value =
            serde_yaml::from_str(&read_text(&file.path())).unwrap_or_default();
        if workflow["jobs"].is_mapping() && !WORKFLOWS[..2].contains(&&*path) {
            names.push(workflow["name"].as_str().map_or(path, str::to_owned));
        }
    }
    names.sort();
    if config.orchestration.fix_ci && !names.is_empty() {
        let marks = regex!(r" +# ---- (END OF )?RED CI\n");
        return marks
            .replace_all(caller, "")
            .replace("[CI]", &serde_json::json!(names).to_string());
    }
    regex!(r"(?s) +# ---- RED CI\n.*END OF RED CI\n")
        .replace(caller, "")
        .into_owned()
}

/// No step has a cache, because the agent's job could fill it for the repository's other workflows.
fn set_up(toolchain: &Toolchain, programs: &[&Program], with_node: bool) -> Vec<String> {
    let version = toolchain.node_version_file.as_deref();
    let version = version.map_or(("node-version", "lts/*"), |file| {
        ("node-version-file", file)
    });
    let node = Step::action(
        "actions/setup-node@v6",
        &[version, ("package-manager-cache", "false")],
    );
    let agents = programs
        .iter()
        .map(|program| yaml(&Step::Install(program.title, program.install())));
    distinct(
        with_node
            .then_some(&node)
            .into_iter()
            .chain(&toolchain.workflow_steps)
            .map(yaml)
            .chain(agents),
    )
}

fn yaml(step: &Step) -> String {
    let value = |text: &str| {
        if text == "false" {
            text.to_owned()
        } else {
            scalar(text)
        }
    };
    match step {
        Step::Install(tool, command) => {
            format!("- name: Install {tool}\n  run: {}", scalar(command))
        }
        Step::Action(action, inputs) => {
            let inputs: String = inputs
                .iter()
                .map(|(name, text)| format!("\n    {name}: {}", value(text)))
                .collect();
            format!("- uses: {action}\n  with:{inputs}")
        }
    }
}

fn indented(steps: &[String]) -> String {
    steps
        .iter()
        .flat_map(|step| step.lines())
        .map(|line| format!("      {line}\n"))
        .collect()
}

fn with_set_up(workflow: &str, steps: &[String]) -> String {
    let lines = indented(steps);
    regex!(r"(?m)^ +- name: Install the agent\n.*\n")
        .replace(workflow, regex::NoExpand(&lines))
        .into_owned()
}

/// Repeats each declaration and use of one of the template's secrets for every one of `names`.
fn with_secrets(workflow: &str, secret: &str, names: &[impl AsRef<str>]) -> String {
    let for_each_name = |entry: &regex::Captures| match &entry[1] == secret {
        true => names
            .iter()
            .map(|name| entry[0].replace(secret, name.as_ref()))
            .collect(),
        false => entry[0].to_owned(),
    };
    regex!(r"(?m)^ +([A-Z_]+):(\n +description:)?.*\n")
        .replace_all(workflow, for_each_name)
        .into_owned()
}
