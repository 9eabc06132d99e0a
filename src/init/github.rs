//! The GitHub workflows, filled in for a repository.

use anyhow::Result;

use super::config_file::{distinct, scalar};
use super::writer::Writer;
use crate::agent::{PROGRAMS, Program};
use crate::config::{Config, Role, RunnerKind};
use crate::ecosystems::{Step, Toolchain};
use crate::error::hinted;

/// As they stand, they work for Claude Code and the default label.
const CALLER: &str = include_str!("workflows/caf.yml");
const CALLED: &str = include_str!("workflows/caf-ticket.yml");
const CHECK: &str = include_str!("workflows/caf-check.yml");

pub fn add_check_workflow(toolchain: &Toolchain, writer: &mut Writer) {
    const END: &str = "      # ---- END OF YOUR SET-UP";
    let steps = indented(&set_up(toolchain, &[], toolchain.programs.contains(&"node")));
    if writer.create(".github/workflows/caf-check.yml", &CHECK.replace(END, &(steps + END))) {
        writer.next("in caf-check.yml, replace `__OWNER__/caf` with a repository that holds caf's source");
        writer.next("commit the workflow; each pull request then gets a verdict in its checks");
    }
}

pub fn add_workflows(config: &Config, toolchain: &Toolchain, writer: &mut Writer) -> Result<()> {
    let runners = Role::ALL.map(|role| config.agent(role).runner);
    let programs: Vec<_> = PROGRAMS.iter().filter(|program| runners.contains(&program.runner)).collect();
    let keys = distinct(programs.iter().map(|program| program.key_variable.to_owned()));
    let label = &config.forge.ready_label;
    if label.contains(char::is_control) || label.contains("{{") || label.contains("}}") {
        let message = format!("the label {label:?} cannot stand in a workflow");
        return Err(hinted(message, "choose a plainer `forge.readyLabel` in caf.yaml"));
    }
    let caller = with_keys(CALLER, &keys).replace("'ready-for-ai'", &format!("'{}'", label.replace('\'', "''")));
    let called = with_set_up(&with_keys(CALLED, &keys), &set_up(toolchain, &programs, true));
    let created = [("caf.yml", caller), ("caf-ticket.yml", called)]
        .map(|(name, text)| writer.create(&format!(".github/workflows/{name}"), &text));
    if !created.contains(&true) {
        return Ok(());
    }
    writer.next("in both workflows, replace `__OWNER__/caf` with a repository that holds caf's source");
    if runners.contains(&RunnerKind::Command) {
        writer.next("in caf-ticket.yml, install your own agent at `YOUR SET-UP`, and pass its key to the steps");
    }
    keys.iter().for_each(|key| writer.next(format!("add the repository secret {key}")));
    writer.next("in Settings → Actions → General, allow GitHub Actions to create pull requests");
    writer.next(format!("create the label `{label}`; putting it on an issue starts a ticket"));
    Ok(())
}

/// No step has a cache, because the agent's job could fill it for the repository's other workflows.
fn set_up(toolchain: &Toolchain, programs: &[&Program], with_node: bool) -> Vec<String> {
    let version = toolchain.node_version_file.as_deref();
    let version = version.map_or(("node-version", "lts/*"), |file| ("node-version-file", file));
    let node = Step::action("actions/setup-node@v6", &[version, ("package-manager-cache", "false")]);
    let agents = programs.iter().map(|Program { title, package, tested, .. }| {
        yaml(&Step::Install(title, format!("npm install --global {package}@{tested}")))
    });
    distinct(with_node.then_some(&node).into_iter().chain(&toolchain.workflow_steps).map(yaml).chain(agents))
}

fn yaml(step: &Step) -> String {
    let value = |text: &str| if text == "false" { text.to_owned() } else { scalar(text) };
    match step {
        Step::Install(tool, command) => format!("- name: Install {tool}\n  run: {}", scalar(command)),
        Step::Action(action, inputs) => {
            let inputs: String = inputs.iter().map(|(name, text)| format!("\n    {name}: {}", value(text))).collect();
            format!("- uses: {action}\n  with:{inputs}")
        }
    }
}

fn indented(steps: &[String]) -> String {
    steps.iter().flat_map(|step| step.lines()).map(|line| format!("      {line}\n")).collect()
}

fn with_set_up(workflow: &str, steps: &[String]) -> String {
    let lines = indented(steps);
    regex!(r"(?m)^ +- name: Install the agent\n.*\n").replace(workflow, regex::NoExpand(&lines)).into_owned()
}

/// Repeats each declaration and use of the template's key for every key that is needed.
fn with_keys(workflow: &str, keys: &[String]) -> String {
    let entries = regex!(r"(?m)^ +ANTHROPIC_API_KEY:(\n +description:)?.*\n");
    let for_each_key = |entry: &regex::Captures| -> String {
        keys.iter().map(|key| entry[0].replace("ANTHROPIC_API_KEY", key)).collect()
    };
    entries.replace_all(workflow, for_each_key).into_owned()
}
