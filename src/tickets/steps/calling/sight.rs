//! Keeps the change from the tester, and the tester's tests from the implementer.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::judge::Proof;
use crate::sys::config::STATE_FILE;
use crate::sys::git::Oid;
use crate::tickets::agent::Writes;
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::remote::settings::Settings;
use crate::tickets::spec::{PULL_REQUEST, REQUIREMENTS};

/// A commit on top of the base with only what the role may see. `None` if that is the branch as it is.
pub fn narrowed_start(
    ticket: &OpenTicket,
    settings: &Settings,
    writes: Writes,
) -> Result<Option<Oid>> {
    let (repo, key, state) = (ticket.repo, &ticket.key, &ticket.state);
    let has_hidden_tests = state
        .blind
        .as_ref()
        .is_some_and(|tests| !tests.files.is_empty());
    let tree = match writes {
        Writes::Tests => {
            let spec = ticket.folder.text(REQUIREMENTS)?;
            let begun = state
                .blind_tests(&state.seen.revision)
                .into_iter()
                .flat_map(|tests| &tests.files);
            let files = begun.map(|(path, text)| (path.clone(), Some(text.as_str())));
            repo.trees.with_edits(
                ticket.merge_base(settings)?,
                files.chain([(key.file(REQUIREMENTS), Some(&*spec))]),
            )?
        }
        Writes::Code if has_hidden_tests => {
            let holders = [STATE_FILE, PULL_REQUEST].map(|name| (key.file(name), None));
            repo.trees.with_edits(ticket.folder.head, holders)?
        }
        Writes::Code | Writes::Nothing => return Ok(None),
    };
    let base = ticket.merge_base(settings)?;
    repo.commits
        .create_unsigned(tree, &[base], &format!("{key}: the work so far\n"))
        .map(Some)
}

/// The test files that the spec names or the change writes.
pub fn taken_paths(ticket: &OpenTicket, settings: &Settings) -> Result<BTreeSet<String>> {
    let files = crate::tickets::steps::checking::change_of(ticket, settings)?.files(ticket.repo)?;
    let written = files
        .into_iter()
        .filter(|file| file.is_test())
        .map(|file| file.path);
    let proofs = ticket
        .folder
        .requirements()?
        .criteria
        .into_iter()
        .flat_map(|criterion| criterion.proofs);
    let named = proofs.filter_map(|proof| match proof {
        Proof::Test(test) => Some(test?.path),
        _ => None,
    });
    Ok(written.chain(named).collect())
}
