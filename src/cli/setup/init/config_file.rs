//! The text of a first `caf.yaml`.

use crate::judge::allows;
use crate::judge::languages::{Server, Toolchain, default_allowlist};
use crate::sys::config::{CONFIG_FILE, Config, SandboxSettings};
use crate::sys::progress::plain;
use crate::sys::shell;
use crate::tickets::agent::{PROGRAMS, Program};

pub const SCHEMA_FILE: &str = ".caf/caf.schema.json";

pub fn parsed(toolchain: &Toolchain) -> anyhow::Result<Config> {
    Config::parse(
        CONFIG_FILE,
        &text(toolchain, &[], &SandboxSettings::default()),
    )
}

pub fn text(toolchain: &Toolchain, installed: &[&Program], sandbox: &SandboxSettings) -> String {
    let mut lines = vec![
        format!("# yaml-language-server: $schema={SCHEMA_FILE}"),
        String::new(),
    ];
    lines.push(
        "# Each ticket gets a work tree beside the repository, so this checkout stays yours.\nworktree: true".into(),
    );
    lines.push(
        "\n# After an agent's crash, repeat only its step.\norchestration: { restartFrom: step }"
            .into(),
    );
    lines.push(
        "\n# Fetch dependencies. These run again only when something that they read changes."
            .into(),
    );
    lines.extend(commands(toolchain, "install", &toolchain.install));
    lines.push("\n# Build. These run for each version of the code that caf tries.".into());
    lines.extend(commands(toolchain, "setup", &toolchain.setup));

    lines.push("\n# Lint and test. Each must exit 0 before a change is validated.".into());
    let left_out = toolchain
        .left_out
        .iter()
        .map(|(line, why)| format!("# Left out, as {why}: {}", plain(line)));
    lines.extend(distinct(left_out));
    lines.extend(commands(toolchain, "checks", &toolchain.checks));

    if !toolchain.services.is_empty() {
        lines.push("\nservices:".into());
    }
    for Server {
        run, ready, origin, ..
    } in &toolchain.services
    {
        lines.push(format!(
            "  # From {}\n  - run: {}\n    ready: {}",
            plain(origin),
            scalar(run),
            scalar(ready)
        ));
    }

    if !toolchain.env.is_empty() {
        lines.push("\nenv:".into());
        lines.extend(toolchain.env.iter().map(|(name, value)| {
            format!(
                "  {}: {}",
                scalar(name),
                if value == "true" {
                    value.clone()
                } else {
                    scalar(value)
                }
            )
        }));
    }

    if *sandbox != SandboxSettings::default() {
        lines.push(
            "\n# What the tests need from outside their sandbox: servers, folders, and untracked files.\nsandbox:"
                .into(),
        );
        for (key, entries) in [
            ("network", &sandbox.network),
            ("readable", &sandbox.readable),
            ("copy", &sandbox.copy),
        ] {
            lines.extend(if entries.is_empty() {
                Vec::new()
            } else {
                list("  ", key, entries)
            });
        }
    }

    let runners: Vec<_> = PROGRAMS
        .iter()
        .map(|program| program.runner.to_string())
        .collect();
    lines.push(format!(
        "\nagents:\n  # One of: {}, command",
        runners.join(", ")
    ));
    lines.push(format!(
        "  runner: {}",
        installed.first().unwrap_or(&&PROGRAMS[0]).runner
    ));
    if let Some(second) = installed.get(1) {
        lines.push(format!(
            "  # For a second opinion:\n  # reviewer: {{ runner: {} }}",
            second.runner
        ));
    }
    lines.push("  # A further agent writes tests from the spec, and never sees the code.\n  tester: { enabled: true }".into());
    lines.push("  validator:\n    # caf breaks the changed lines, and the implementer gets one turn to catch what the tests miss.".into());
    lines.push("    mutants: improve".into());
    if let Some(patterns) = allowlist(toolchain) {
        lines.push(
            "    # The commands that a spec may name as proofs. Replaces the default list.".into(),
        );
        lines.extend(list("    ", "allowedCommands", &patterns));
    }
    lines.join("\n") + "\n"
}

/// `None` where the default list lets a spec name every check.
fn allowlist(toolchain: &Toolchain) -> Option<Vec<String>> {
    let default = default_allowlist();
    let is_of_use = |pattern: &&String| {
        toolchain
            .programs
            .contains(&pattern.split(' ').next().unwrap_or_default())
    };
    let mut patterns: Vec<_> = default.iter().filter(is_of_use).cloned().collect();
    patterns.extend(shell::owned(&toolchain.also_allowed));
    // A check that needs a shell cannot be a proof under any list.
    for link in toolchain
        .checks
        .iter()
        .filter_map(|check| shell::split_chain(check).ok())
        .flatten()
    {
        let line = shell::join(&link);
        if !allows(&patterns, &line) {
            patterns.push(if link[0] == "cd" {
                line
            } else {
                format!("{line} *")
            });
        }
    }
    patterns
        .iter()
        .any(|pattern| {
            !allows(&default, pattern.trim_end_matches(" *")) && !default.contains(pattern)
        })
        .then_some(patterns)
}

fn commands(toolchain: &Toolchain, key: &str, commands: &[String]) -> Vec<String> {
    let mut lines = vec![head("", key, commands)];
    let mut last_origin = None;
    for command in commands {
        let origin = toolchain.origins.get(command);
        if origin != last_origin {
            lines.extend(origin.map(|origin| format!("  # From {}", plain(origin))));
            last_origin = origin;
        }
        lines.push(match toolchain.paths.get(command) {
            Some(paths) => format!(
                "  - run: {}\n    paths: {}",
                scalar(command),
                serde_json::json!(paths)
            ),
            None => format!("  - {}", scalar(command)),
        });
    }
    lines
}

fn list(indent: &str, key: &str, items: &[String]) -> Vec<String> {
    let entries = distinct(
        items
            .iter()
            .map(|item| format!("{indent}  - {}", scalar(item))),
    );
    [head(indent, key, items)]
        .into_iter()
        .chain(entries)
        .collect()
}

fn head(indent: &str, key: &str, items: &[String]) -> String {
    format!(
        "{indent}{key}:{}",
        if items.is_empty() { " []" } else { "" }
    )
}

pub fn distinct(items: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut seen = std::collections::BTreeSet::new();
    items
        .into_iter()
        .filter(|item| seen.insert(item.clone()))
        .collect()
}

/// Text as a YAML value on one line. A JSON string is one too.
pub fn scalar(text: &str) -> String {
    let is_plain = serde_yaml::from_str::<serde_yaml::Value>(text)
        .is_ok_and(|read| read.as_str() == Some(text));
    if is_plain {
        text.into()
    } else {
        serde_json::Value::from(text).to_string()
    }
}
