//! The workflows that `caf init` wrote.

use std::path::Path;

use super::finding::{Finding, Topic};
use crate::cli::setup::init::{ACTION_PLACEHOLDER, WORKFLOWS};
use crate::sys::config::Config;
use crate::sys::files::read_text;
use crate::sys::text::list;

/// `None` if there are none.
pub fn examine(root: &Path, config: &Config) -> Option<Finding> {
    let texts = WORKFLOWS.map(|path| (path, read_text(&root.join(path))));
    let with = |part: &str| {
        Vec::from_iter(
            texts
                .iter()
                .filter(|(_, text)| text.contains(part))
                .map(|(path, _)| *path),
        )
    };
    let (unfilled, takes_tickets) = (with(ACTION_PLACEHOLDER), !with("caf event").is_empty());
    let unwired = config
        .tracker
        .kind
        .variables()
        .iter()
        .find(|name| takes_tickets && with(name).is_empty());
    Some(match (&unfilled[..], unwired) {
        _ if texts.iter().all(|(_, text)| text.is_empty()) => return None,
        ([_, ..], _) => Topic::Workflows.error(
            format!("the placeholder {ACTION_PLACEHOLDER} is still in {}", list(&unfilled)),
            "run `caf init --action OWNER/REPO@REF` with a repository that holds caf's source",
        ),
        (_, Some(name)) => Topic::Workflows.warning(
            format!("they do not pass {name} on, so they take no ticket from the tracker"),
            "move caf.yml and caf-ticket.yml away, run `caf init --github`, and copy your set-up steps back",
        ),
        _ => Topic::Workflows.ok("they say where caf's action is"),
    })
}
