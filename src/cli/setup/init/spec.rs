//! A spec for a person to fill in.

use crate::judge::languages::Toolchain;
use crate::judge::{allowed_commands, allows};
use crate::sys::config::Config;
use crate::tickets::pipeline::Key;

/// The examples stand in a comment, so the unfilled template has no criterion and no gate lets it through.
pub fn template(key: &Key, config: &Config, toolchain: &Toolchain) -> String {
    let allowed = allowed_commands(config);
    let may_be_a_proof = |check: &&String| {
        allowed
            .as_ref()
            .is_none_or(|patterns| allows(patterns, check))
    };
    let check = config
        .checks
        .iter()
        .chain(&toolchain.checks)
        .find(may_be_a_proof);
    let command = check.map(|check| {
        format!("- AC-3: The checks still pass. Verify: command: `{check}` | expect: exit 0\n")
    });
    include_str!("spec.md")
        .replace("{key}", key.as_str())
        .replace(
            "{test}",
            toolchain
                .example_test
                .as_deref()
                .unwrap_or("tests/test_coupon.py"),
        )
        .replace("{command}\n", &command.unwrap_or_default())
}
