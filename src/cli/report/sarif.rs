//! Findings as SARIF 2.1.0, with what GitHub's code scanning asks for beyond the schema.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::findings::{Finding, findings, somewhere};
use crate::judge::check::Checked;
use crate::sys::files::paths::in_url;
use crate::sys::progress::plain;

/// GitHub shows no more.
const MOST_RESULTS: usize = 5000;

/// It has no fingerprints: the upload works out its own, and warns of any that differs.
pub fn sarif(checked: &Checked) -> Value {
    let (all, examination) = (findings(checked), &checked.examination);
    let rules = BTreeSet::from_iter(all.iter().map(|finding| &finding.rule)).into_iter().map(|id| {
        let text = format!("caf check: {}", id.replace('-', " "));
        json!({"id": id, "shortDescription": {"text": text}, "fullDescription": {"text": text}, "help": {"text": "Run `caf check` on the branch to see this again."}})
    });
    // GitHub refuses a result with no place.
    let somewhere = somewhere(examination);
    let results = all.iter().take(MOST_RESULTS).map(
        |Finding {
             rule,
             level,
             message,
             place,
         }| {
            let (path, line) = place.unwrap_or(somewhere);
            json!({
                "ruleId": rule,
                "level": level,
                "message": {"text": as_text(message)},
                "locations": [{"physicalLocation": {
                    "artifactLocation": {"uri": in_url(path)},
                    "region": {"startLine": line.clamp(1, i32::MAX as usize)},
                }}],
            })
        },
    );
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "caf", "version": env!("CARGO_PKG_VERSION"), "rules": Vec::from_iter(rules)}},
            "results": Vec::from_iter(results),
            "properties": {"verdict": examination.conclusion, "reason": plain(&examination.reason)},
        }],
    })
}

/// In a message, `[a](b)` is a link, and `{0}` stands for an argument.
fn as_text(message: &str) -> String {
    plain(message)
        .replace("](", "] (")
        .replace('{', "{{")
        .replace('}', "}}")
}
