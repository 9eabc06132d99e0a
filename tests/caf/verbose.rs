//! `--verbose` and `CAF_LOG`.

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;

use crate::support::github::{FakeGitHub, REPOSITORY, TOKEN};
use crate::support::*;

#[test]
fn children_git_calls_and_requests_show_with_no_secret() {
    let check =
        format!("echo {TOKEN} https://me:hunter2@localhost/ '\x1b[31m##[error]'\necho ::error::x");
    let project = Project::new().with_config("checks", json!([check]));
    let github = FakeGitHub::start(&project);
    let project = github
        .configure(project)
        .with_variable("GITHUB_TOKEN", TOKEN);
    // Over HTTP, git is lent the token.
    let remote = format!(
        "{}/{REPOSITORY}.git",
        github.api_url().trim_end_matches("/api/v3")
    );
    project.git(&["remote", "set-url", "origin", &remote]);

    let run = project
        .json("run --issue 42 -v")
        .exits(0)
        .stands("done", None);
    for event in [
        "exit 0: git .* push ",
        r"exit 0: \S*sh -c .echo \[redacted\] https://\[redacted\]@localhost/ ",
        r"200 OK: GET http://\S+/issues/42$",
        r"201 Created: POST http://\S+/pulls$",
    ] {
        assert!(
            Regex::new(&format!(r"(?m)^debug: \d+\.\d{{3}}s, {event}"))
                .unwrap()
                .is_match(&run.stderr),
            "{event}\n{run}"
        );
    }
    let events = run
        .stderr
        .lines()
        .filter(|line| line.starts_with("debug: "))
        .collect::<Vec<_>>()
        .join("\n");
    assert_lacks(&events, "hunter2");
    for unwanted in [
        TOKEN,
        &BASE64_STANDARD.encode(format!("x-access-token:{TOKEN}")),
        "\x1b",
        "##[",
        "\n::",
    ] {
        assert_lacks(&run.stderr, unwanted);
    }
}

#[test]
fn the_variable_is_the_flag_unless_it_says_off() {
    let project = Project::new();
    let quiet = project.caf("doctor");
    for (value, shows) in [
        ("", false),
        ("0", false),
        ("off", false),
        ("1", true),
        ("debug", true),
    ] {
        let mut command = project.command("doctor");
        command.env("CAF_LOG", value);
        let run = Run::of(command, "");
        assert_eq!(
            (run.stderr.contains("exit 0: git --version"), &run.stdout),
            (shows, &quiet.stdout),
            "{run}"
        );
    }
}

#[test]
fn at_a_terminal_the_progress_line_makes_way() {
    let project = Project::new();
    let shown = at_terminal(project.command("run T-1 --title Hello --verbose"), 100);
    // What stays on a line is what came after it was last erased.
    let kept: Vec<_> = shown
        .lines()
        .filter_map(|line| line.rsplit("\x1b[2K").next())
        .collect();
    assert!(shown.contains("\x1b[2Kdebug: "), "{shown:?}");
    assert!(
        kept.iter()
            .all(|line| line.starts_with("debug: ") || !line.contains("debug: ")),
        "{shown:?}"
    );
}
