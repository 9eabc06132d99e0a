//! Files that the proofs lean on and that a pull request would lack.

use std::path::Path;

use anyhow::Result;

use super::checkout::{Checkout, OrWhyNot};
use super::passed::Passed;
use crate::change::{Diff, is_installed, is_source, is_test_material, may_be_input};
use crate::judge::context::Judge;
use crate::judge::proof::Runnable;
use crate::text::list;
use crate::warning::{Warning, WarningKind};

/// Tries the proofs on tracked files alone. `control` is the branch's scratch checkout, if one was needed.
pub fn leaned_on<'a>(
    judge: &'a Judge<'a>,
    diff: &Diff,
    proofs: &[Passed],
    control: Option<OrWhyNot<Checkout<'a>>>,
) -> Result<Option<Warning>> {
    let untracked = &diff.untracked;
    let ignored: Vec<_> = diff.ignored.iter().filter(|path| may_be_input(path)).collect();
    let checkout = match control {
        _ if untracked.is_empty() && ignored.is_empty() => return Ok(None),
        Some(checkout) if diff.uncommitted == diff.edited => checkout,
        None if untracked.is_empty() && !ignored.iter().any(|path| is_source(path)) => return Ok(None),
        _ => Checkout::set_up(judge, "the tracked files", diff.head, &diff.edited)?,
    };
    let Ok(mut checkout) = checkout else { return Ok(guess(diff, proofs)) };

    let mut complaints = Vec::new();
    for proof in proofs {
        match checkout.prove(proof)? {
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
    let lacks_installed = diff.ignored.iter().filter(is_lacking).any(|path| is_installed(path));
    if paths.is_empty() && lacks_installed {
        return Ok(guess(diff, proofs));
    }
    let unnamed_too = paths.is_empty();
    let likely = |path: &&String| match untracked.contains(path) {
        true => unnamed_too || is_test_material(path) || is_new_source(diff, path),
        false => unnamed_too && is_source(path),
    };
    paths.extend(lacking().filter(|path| !is_mentioned(path)).filter(likely).cloned());
    Ok(warning("The proofs do not hold without", &paths))
}

/// With no run to go by: untracked tests, and files that a proof names.
pub fn guess(diff: &Diff, proofs: &[Passed]) -> Option<Warning> {
    let is_named = |path: &str| {
        proofs.iter().any(|proof| match &proof.runnable {
            Runnable::Command(line) => line.contains(path),
            test => test.test_file().as_deref() == Some(path),
        })
    };
    let likely = |path: &&String| is_test_material(path) || is_named(path) || is_new_source(diff, path);
    warning("The proofs may lean on", &diff.untracked.iter().filter(likely).cloned().collect::<Vec<_>>())
}

fn is_new_source(diff: &Diff, path: &String) -> bool {
    is_source(path) && diff.uncommitted.contains(path)
}

/// An import names a source file without its extension.
fn mentions(text: &str, path: &str) -> bool {
    let name = if is_source(path) { Path::new(path).file_stem() } else { Path::new(path).file_name() };
    let pattern = format!(r"(^|\W){}(\W|$)", regex::escape(&name.unwrap_or_default().to_string_lossy()));
    regex::Regex::new(&pattern).is_ok_and(|name| name.is_match(text))
}

fn warning(lead: &str, paths: &[String]) -> Option<Warning> {
    let message = format!("{lead} files that a pull request would lack until you `git add` them: {}", list(paths));
    (!paths.is_empty()).then(|| Warning::new(WarningKind::UntrackedFiles, message))
}
