//! Files that the proofs lean on and that a pull request would lack.

use std::path::Path;

use anyhow::Result;

use super::change::Change;
use super::checkout::{Checkout, OrWhyNot};
use super::{Passed, Source, loose};
use crate::audit::is_test_material;
use crate::judge::Validator;
use crate::text::list;
use crate::warning::{Warning, WarningKind};

/// Tries the proofs on tracked files alone. `control` is the branch's scratch checkout, if one was needed.
pub fn leaned_on<'a>(
    validator: &'a Validator<'a>,
    change: &Change,
    proofs: &[Passed],
    control: Option<OrWhyNot<Checkout<'a>>>,
) -> Result<Option<Warning>> {
    let untracked = &change.loose.untracked;
    let ignored: Vec<_> = change.loose.ignored.iter().filter(|path| may_be_input(path)).collect();
    let checkout = match control {
        _ if untracked.is_empty() && ignored.is_empty() => return Ok(None),
        Some(checkout) if change.uncommitted == change.loose.changed => checkout,
        None if untracked.is_empty() && !ignored.iter().any(|path| loose::is_source(path)) => return Ok(None),
        _ => Checkout::set_up(validator, "the tracked files", change.head, &change.loose.changed)?,
    };
    let Ok(mut checkout) = checkout else { return Ok(guess(change, proofs)) };

    let mut complaints = Vec::new();
    for proof in proofs {
        match checkout.prove(&proof.source, proof.verbatim)? {
            Ok((_, run)) if proof.passes(&run) && run.counts().passed >= proof.tests => {}
            Ok((plan, run)) => complaints.push(format!("{}\n{}", plan.line, run.output.text)),
            Err(why) => complaints.push(why),
        }
    }
    if complaints.is_empty() {
        return Ok(None);
    }
    let is_lacking = |path: &&String| !checkout.root().join(path).exists();
    let is_mentioned = |path: &&String| complaints.iter().any(|text| mentions(text, path));
    let lacking = || untracked.iter().chain(ignored.iter().copied()).filter(is_lacking);
    let mut paths: Vec<_> = lacking().filter(is_mentioned).cloned().collect();
    // Missing dependencies explain a failure as well as any file does.
    let lacks_installed = change.loose.ignored.iter().filter(is_lacking).any(|path| loose::is_installed(path));
    if paths.is_empty() && lacks_installed {
        return Ok(guess(change, proofs));
    }
    let unnamed_too = paths.is_empty();
    let likely = |path: &&String| match untracked.contains(path) {
        true => unnamed_too || is_test_material(path) || is_new_source(change, path),
        false => unnamed_too && loose::is_source(path),
    };
    paths.extend(lacking().filter(|path| !is_mentioned(path)).filter(likely).cloned());
    Ok(warning("The proofs do not hold without", &paths))
}

/// With no run to go by: untracked tests, and files that a proof names.
pub fn guess(change: &Change, proofs: &[Passed]) -> Option<Warning> {
    let is_named = |path: &str| {
        proofs.iter().any(|proof| match &proof.source {
            Source::Command(line) => line.contains(path),
            test => test.test_file().as_deref() == Some(path),
        })
    };
    let likely = |path: &&String| is_test_material(path) || is_named(path) || is_new_source(change, path);
    warning("The proofs may lean on", &change.loose.untracked.iter().filter(likely).cloned().collect::<Vec<_>>())
}

fn is_new_source(change: &Change, path: &String) -> bool {
    loose::is_source(path) && change.uncommitted.contains(path)
}

fn may_be_input(ignored: &str) -> bool {
    !(loose::is_cafs(ignored) || loose::is_derived(ignored) || loose::is_stray(ignored))
}

/// An import names a source file without its extension.
fn mentions(text: &str, path: &str) -> bool {
    let name = if loose::is_source(path) { Path::new(path).file_stem() } else { Path::new(path).file_name() };
    let pattern = format!(r"(^|\W){}(\W|$)", regex::escape(&name.unwrap_or_default().to_string_lossy()));
    regex::Regex::new(&pattern).is_ok_and(|name| name.is_match(text))
}

fn warning(lead: &str, paths: &[String]) -> Option<Warning> {
    let message = format!("{lead} files that a pull request would lack until you `git add` them: {}", list(paths));
    (!paths.is_empty()).then(|| Warning::new(WarningKind::UntrackedFiles, message))
}
