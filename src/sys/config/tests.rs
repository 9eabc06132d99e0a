use std::time::Duration;

use super::*;
use crate::sys::error::hint_of;

const EXAMPLE: &str = include_str!("../../../caf.example.yaml");

fn parse(text: &str) -> Config {
    Config::parse("caf.yaml", text).unwrap()
}

#[test]
fn the_example_holds_the_defaults() {
    assert_eq!(parse(EXAMPLE), Config::default());
}

#[test]
fn the_example_and_the_manual_name_every_key() {
    for (_, key) in explain::known_keys() {
        assert!(
            EXAMPLE.contains(&format!("{key}:")),
            "the example lacks {key}"
        );
        assert!(
            include_str!("../../../docs/configuration.md").contains(&format!("{key}`")),
            "the manual lacks {key}"
        );
    }
}

#[test]
fn saying_nothing_gives_the_defaults() {
    let sections =
        "agents:\nspec: ~\nforge: null\nsandbox: {}\norchestration:\nenv:\nchecks:\nsetup: null\n";
    let roles =
        "agents:\n  planner:\n  qa: null\n  reviewer: {timeout: null}\n  validator:\n    tests:\n";
    for text in [
        "",
        "\n",
        "\u{feff}",
        "# nothing\r\n",
        "---\n",
        sections,
        roles,
    ] {
        assert_eq!(parse(text), Config::default(), "{text:?}");
    }
}

#[test]
fn values_are_read_as_written() {
    let config = parse(
        "\u{feff}env: {PORT: 8080, CI: true, VERSION: 1.10}\r\nchecks: [true]\r\nsandbox:\r\n  mode: off\r\n\
         agents:\r\n  validator: {baseline: off, timeout: 1h30m}\r\n",
    );
    assert_eq!(
        Vec::from_iter(config.env.values()),
        ["true", "8080", "1.10"]
    );
    assert_eq!(config.checks[..], ["true"]);
    assert_eq!(
        (config.sandbox.mode, config.agents.validator.baseline),
        (SandboxMode::Off, BaselineMode::Off)
    );
    assert_eq!(config.agents.validator.timeout, Duration::from_mins(90));
}

#[test]
fn a_role_inherits_only_from_its_own_runner() {
    let config = parse(
        "agents:\n  command: [wrap]\n  model: big\n  timeout: 5m\n  planner: {runner: codex}\n  \
         reviewer: {runner: claude, model: small, timeout: 2s}",
    );
    let settings = |runner, command: Option<&str>, model: Option<&str>, seconds| AgentSettings {
        runner,
        command: command.map(|program| vec![program.to_owned()]),
        model: model.map(str::to_owned),
        timeout: Duration::from_secs(seconds),
    };
    assert_eq!(
        config.agent(Role::Planner),
        settings(RunnerKind::Codex, None, None, 300)
    );
    assert_eq!(
        config.agent(Role::Implementer),
        settings(RunnerKind::Claude, Some("wrap"), Some("big"), 300)
    );
    assert_eq!(
        config.agent(Role::Reviewer),
        settings(RunnerKind::Claude, Some("wrap"), Some("small"), 2)
    );
}

#[test]
fn mistakes_name_their_place_and_fix() {
    for (text, expected) in [
        (
            "setup: []\nchekcs: []",
            "caf.yaml, line 2: unknown key `chekcs` / the nearest known key is `checks`",
        ),
        (
            "BASE_BRANCH: x",
            "line 1: unknown key `BASE_BRANCH` / the nearest known key is `baseBranch`",
        ),
        ("runner: codex", "the nearest known key is `agents.runner`"),
        (
            "agents.qa.maxRetries: 2",
            "the nearest known key is `agents.qa.maxRetries`",
        ),
        (
            "agents:\n  model: a\n  checks: []",
            "line 3: unknown key `agents.checks` / the nearest known key is `checks`, at",
        ),
        (
            "agents:\n  reviewer:\n    maxRetrys: 1",
            "`agents.reviewer.maxRetrys` / the nearest known key is `maxRetries`",
        ),
        (
            "agents: {qa: {maxretries: 1}}",
            "the nearest known key is `maxRetries`",
        ),
        (
            "agents: {validator: {tests: [{mach: a}]}}",
            "the nearest known key is `match`",
        ),
        (
            "agents:\n  model: a\n  timeout: 30",
            "line 3: agents.timeout: `30` is not a time limit",
        ),
        (
            "agents: {planner: {timeout: 0s}}",
            "agents.planner.timeout: `0s` is not a time limit",
        ),
        (
            "agents: {validator: {timeout: -1m}}",
            "`-1m` is not a time limit",
        ),
        ("agents: {timeout: 9999999999h}", "is not a time limit"),
        (
            "agents: {runner: cloud}",
            "unknown value `cloud`, expected one of `claude`",
        ),
        (
            "agents: {runner: command}",
            "the planner has `runner: command` but no `command`",
        ),
        (
            "agents: {command: [a], reviewer: {runner: command}}",
            "the reviewer has `runner: command` but no",
        ),
        ("agents: {command: []}", "`command` names no program"),
        ("agents: {command: ./agent.sh}", "expected a list"),
        (
            "agents: {implementer: {maxVerifyAttempts: 0}}",
            "maxVerifyAttempts: `0` is not a number of attempts",
        ),
        (
            "agents: {validator: {tests: [{match: a, run: 'x \"'}]}}",
            "has a quote that is not closed",
        ),
        (
            "orchestration: {jobAttempts: 0}",
            "jobAttempts: `0` is not a number of attempts",
        ),
        ("orchestration: {maxCostUsd: .nan}", "is not an amount"),
        (
            "protectedPaths:\n  - a\n  - 'b['",
            "line 3: protectedPaths[1]: error parsing glob 'b['",
        ),
        ("protectedPaths: ['!a']", "`!a` is not a path pattern"),
        ("protectedPaths: [../a]", "`../a` is not a path pattern"),
        ("protectedPaths:", "`protectedPaths` is blank"),
        ("ticketPrefix: a/b", "`a/b` cannot start a ticket key"),
        ("ticketPrefix: ''", "cannot start a ticket key"),
        ("env: {A=1: b}", "`env` cannot set \"A=1\""),
        ("checks: []\nchecks: []", "duplicate field `checks`"),
        (
            "checks: []\nagents:\n\trunner: claude",
            "caf.yaml, line 3: a tab indents",
        ),
        (
            "setup: []\nchecks:\n  - “npm test”",
            "line 3: “npm test” has curly quotes",
        ),
        (
            "agents: {command: [‘a’, b]}",
            "line 1: ‘a’ has curly quotes",
        ),
        ("hello", "expected keys with values"),
    ] {
        let error = Config::parse("caf.yaml", text).unwrap_err();
        let said = format!("{error} / {}", hint_of(&error).unwrap());
        assert!(said.contains(expected), "{text:?} gave: {said}");
    }
}

#[test]
fn patterns_match_paths_and_what_is_in_them() {
    for (pattern, path, expected) in [
        ("*.py", "a.py", true),
        ("*.py", "src/a.py", false),
        ("src/*.py", "src/deep/a.py", false),
        ("**/test_*.py", "test_a.py", true),
        ("**/test_*.py", "a/b/test_a.py", true),
        ("docs", "docs/a/b.md", true),
        ("./docs/", "docs/a.md", true),
        ("/docs", "./docs/a.md", true),
        ("docs", "docs2/a.md", false),
        (".claude/**", ".claude", true),
        (".claude/**", ".claude/agents/a.md", true),
        ("**", "a/b", true),
    ] {
        assert_eq!(
            Globs::new([pattern]).unwrap().matches(path),
            expected,
            "{pattern} on {path}"
        );
    }
}
