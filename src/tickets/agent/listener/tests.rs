//! Replays what the real programs printed.

use super::*;
use crate::tickets::agent::{PROGRAMS, Program, readable};
use crate::tickets::pipeline::Usage;

fn recorded(case: &str) -> String {
    std::fs::read_to_string(format!(
        "{}/fixtures/agent-output/{case}.jsonl",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

fn replay(case: &str, output: &str, code: i32) -> (Vec<String>, Report) {
    let program = PROGRAMS
        .iter()
        .find(|program| case.starts_with(program.name))
        .unwrap();
    let mut listener = Listener::new((program.new)(), true);
    let actions = output
        .lines()
        .flat_map(|line| listener.read_line(Stream::Stdout, line))
        .collect();
    (actions, listener.report(Ending::Exit(code)))
}

#[test]
fn recorded_endings_are_told_apart() {
    for (case, code, expected) in [
        ("claude-success", 0, "None"),
        (
            "claude-http401-noretry",
            1,
            "Unusable(\"Claude Code's credentials were refused",
        ),
        ("claude-nokey", 1, "Unusable(\"Claude Code is not logged in"),
        (
            "claude-http429",
            1,
            "Crashed(\"API Error: Request rejected (429)",
        ),
        ("claude-http500-noretry", 1, "Crashed(\"API Error: 500"),
        (
            "claude-max-turns",
            1,
            "Crashed(\"Reached maximum number of turns",
        ),
        ("claude-sigint", 0, "Crashed("),
        ("claude-sigterm", 143, "broke off"),
        ("claude-max-budget", 1, "OverBudget"),
        ("codex-success", 0, "None"),
        (
            "codex-http401",
            1,
            "Unusable(\"Codex's credentials were refused",
        ),
        ("codex-http429", 1, "Crashed(\"exceeded retry limit"),
        (
            "codex-http500",
            1,
            "Crashed(\"We’re currently experiencing high demand",
        ),
        ("codex-sigint", 1, "broke off"),
        ("opencode-success", 0, "None"),
        (
            "opencode-http401",
            1,
            "Unusable(\"opencode's credentials were refused",
        ),
        ("opencode-http429", 1, "Crashed(\"mock 429"),
        ("opencode-default-mode", 0, "broke off"),
        ("gemini-success", 0, "None"),
        (
            "gemini-http401",
            145,
            "Unusable(\"Gemini CLI's credentials were refused",
        ),
        ("gemini-http429", 173, "Crashed(\"[API Error: mock 429]"),
        ("gemini-http500", 244, "Crashed(\"[API Error: mock 500]"),
        (
            "gemini-max-turns",
            53,
            "Crashed(\"Reached max session turns",
        ),
    ] {
        let ending = match replay(case, &recorded(case), code).1 {
            Report {
                failure: None,
                broke_off: true,
                ..
            } => "broke off".into(),
            Report { failure, .. } => format!("{failure:?}"),
        };
        assert!(ending.contains(expected), "{case}: {ending}");
    }
}

#[test]
fn usage_counts_every_request_and_an_unknown_cost_is_not_zero() {
    let unpriced = recorded("opencode-success").replace("0.00375", "0");
    for (case, output, cost_usd, requests) in [
        ("claude", recorded("claude-max-budget"), Some(0.015), 3),
        ("codex", recorded("codex-success"), None, 2),
        ("opencode", recorded("opencode-success"), Some(0.0075), 2),
        ("opencode", unpriced, None, 2),
        ("gemini", recorded("gemini-success"), None, 2),
    ] {
        let expected = Usage {
            cost_usd,
            input_tokens: Some(requests * 1000),
            output_tokens: Some(requests * 50),
        };
        assert_eq!(replay(case, &output, 0).1.usage, expected, "{case}");
    }
}

#[test]
fn tool_calls_messages_and_errors_are_shown_live_and_in_the_transcript() {
    for (case, action, in_transcript) in [
        (
            "claude-implementer",
            "Bash git add -A && git commit -qm work",
            "> Write /RUN/main/w.txt\n  failed: ",
        ),
        (
            "claude-http429",
            "the model did not answer (rate_limit); retry 1 of 10",
            "error: API Error",
        ),
        (
            "codex-workspace",
            "add /RUN/repo/patch.txt",
            "  failed: fatal: Unable to create",
        ),
        (
            "opencode-default-mode",
            "bash sh check.sh",
            "> write /RUN/outside/o.txt\n  failed: The user rejected",
        ),
        (
            "gemini-readonly",
            "write_file /RUN/repo/w.txt",
            "\nAll done.\nfinished\n",
        ),
    ] {
        let output = recorded(case);
        assert!(
            replay(case, &output, 0).0.contains(&action.to_owned()),
            "{case}"
        );
        let shown = readable(
            &format!("{} (a model)", case.split('-').next().unwrap()),
            &output,
        );
        assert!(
            shown.contains(in_transcript) && !shown.contains("\"type\""),
            "{case}:\n{shown}"
        );
    }
}

#[test]
fn the_tested_versions_are_those_that_the_tests_install() {
    let tools = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/tools")).unwrap();
    for Program {
        package, tested, ..
    } in PROGRAMS
    {
        assert!(tools.contains(&format!("{package}@{tested}")), "{package}");
    }
}

#[test]
fn damaged_output_is_read_and_costs_no_less_than_nothing() {
    let cases = [
        "claude-success",
        "claude-http429",
        "codex-workspace",
        "codex-http401",
        "opencode-success",
        "opencode-http401",
        "gemini-success",
        "gemini-http429",
    ];
    let outputs = crate::sys::damaged::mutated(&cases.map(recorded));
    proptest::proptest!(crate::sys::damaged::seeded(), |(output in outputs)| {
        for Program { name, .. } in PROGRAMS {
            let cost = replay(name, &output, 0).1.usage.cost_usd;
            proptest::prop_assert!(cost.is_none_or(|cost| cost >= 0.0 && cost.is_finite()), "{:?}", cost);
            readable(name, &output);
        }
    });
    for cost in ["-1", "1e308"] {
        let output =
            format!(r#"{{"type": "result", "is_error": false, "total_cost_usd": {cost}}}"#);
        assert_eq!(replay("claude", &output, 0).1.usage.cost_usd, None);
    }
}
