//! Findings as GitLab's Code Quality report.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::findings::{Level, findings, somewhere};
use crate::judge::check::Checked;
use crate::sys::git::digest;
use crate::sys::progress::plain;

pub fn code_quality(checked: &Checked) -> Value {
    let mut seen = BTreeMap::<String, usize>::new();
    let somewhere = somewhere(&checked.examination);
    let entries = findings(checked).into_iter().map(|finding| {
        let (path, line) = finding.place.unwrap_or(somewhere);
        // It stays the same when lines move. GitLab shows only one of two that are alike.
        let identity = format!(
            "{} {path} {}",
            finding.rule,
            regex!(r":\d+").replace_all(&finding.message, "")
        );
        let count = seen.entry(identity.clone()).or_default();
        *count += 1;
        json!({
            "description": plain(&finding.message),
            "check_name": finding.rule,
            "fingerprint": digest(format!("{identity} {count}")),
            "severity": match finding.level {
                Level::Error => "critical",
                Level::Warning => "major",
                Level::Note => "info",
            },
            "location": {"path": path, "lines": {"begin": line.max(1)}},
        })
    });
    entries.collect()
}
