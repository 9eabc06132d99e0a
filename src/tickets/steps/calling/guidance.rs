//! The repository's own instructions for agents. All but `.caf/prompts` always come from the base branch, so that
//! the implementer cannot instruct the reviewer.

use anyhow::Result;

use crate::sys::ci::CiRun;
use crate::sys::config::Role;
use crate::tickets::opening::base::{base_file, base_tip};
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::spec::{TASKS, Tasks, without_front_matter};

const FOR_EVERY_AGENT: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];

/// Where the Orchestrator server keeps an agent's definition.
fn definition(name: impl std::fmt::Display) -> String {
    format!(".claude/agents/caf-{name}.md")
}

/// Each file's path and text, the most general first.
pub fn guidance(ticket: &OpenTicket, role: Role) -> Result<Vec<(String, String)>> {
    let definitions = match role {
        Role::Implementer => Tasks::parse(&ticket.folder.text(TASKS)?)
            .areas
            .into_iter()
            .map(definition)
            .collect(),
        _ => vec![definition(role)],
    };
    let (base, mut guidance) = (
        base_tip(ticket.context, &ticket.state.base)?,
        Vec::<(String, String)>::new(),
    );
    for path in FOR_EVERY_AGENT
        .map(str::to_owned)
        .into_iter()
        .chain(definitions)
    {
        let Some(file) = ticket.repo.trees.behind_links(base, &path) else {
            continue;
        };
        let text =
            without_front_matter(&ticket.repo.trees.text_at(base, &file)?.unwrap_or_default())
                .to_owned();
        if !text.trim().is_empty() && !guidance.iter().any(|(_, known)| *known == text) {
            guidance.push((path, text));
        }
    }
    let path = format!(".caf/prompts/{role}.md");
    let own = match CiRun::is_under_way() {
        true => base_file(ticket.context, &ticket.state.base, &path)?,
        false => ticket.context.work_tree_file(&path)?,
    };
    guidance.extend(own.map(|text| (path, text)));
    Ok(guidance)
}

/// That definition waits for a person unless it is told that there is none, and writes a verify report by habit.
pub fn has_servers_planner(ticket: &OpenTicket, role: Role) -> bool {
    let is_defined = |base| ticket.repo.trees.id_at(base, &definition(role)).is_some();
    role == Role::Planner && base_tip(ticket.context, &ticket.state.base).is_ok_and(is_defined)
}
