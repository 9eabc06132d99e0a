//! Follows the tutorial as a reader would, with the commands and the output that the page itself has.

use std::fs;
use std::path::Path;

use pulldown_cmark::{CodeBlockKind, Event, Tag};
use regex::Regex;

use super::{ROOT, events};
use crate::support::*;

pub const PAGE: &str = "docs/tutorial.md";

/// An `sh` block, and what the page says of it before the next one.
#[derive(Default)]
struct Step {
    commands: String,
    /// The `text` block: the end of what the commands print.
    output: Option<String>,
    /// 0, unless the prose says "exits N".
    exit: i32,
}

fn steps(page: &str) -> Vec<Step> {
    let exits = Regex::new(r"\bexits (\d)").unwrap();
    let mut steps: Vec<Step> = Vec::new();
    for pair in events(page).windows(2) {
        let [before, Event::Text(text)] = pair else {
            continue;
        };
        if let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) = before {
            match &**language {
                "sh" => steps.push(Step {
                    commands: text.to_string(),
                    ..Step::default()
                }),
                "text" => assert!(
                    steps
                        .last_mut()
                        .unwrap()
                        .output
                        .replace(text.to_string())
                        .is_none()
                ),
                other => panic!("nothing would test the tutorial's `{other}` block"),
            }
        } else if let Some(found) = exits.captures(text) {
            steps.last_mut().unwrap().exit = found[1].parse().unwrap();
        }
    }
    steps
}

#[test]
#[ignore = "needs python3"]
fn its_commands_print_what_it_shows() {
    let steps = steps(&fs::read_to_string(Path::new(ROOT).join(PAGE)).unwrap());
    assert!(
        steps.iter().filter(|step| step.output.is_some()).count() > 3,
        "the tutorial shows too little output"
    );

    let machine = Machine::new();
    machine.add_tool("python3");
    machine.link("caf", Path::new(env!("CARGO_BIN_EXE_caf")));
    let commit = Regex::new(r"\b[0-9a-f]{12}\b").unwrap();
    // Each block starts in the folder where the last one ended, as in one terminal.
    let last_folder = machine.path("last-folder");
    fs::write(&last_folder, machine.path("home").to_str().unwrap()).unwrap();
    for Step {
        commands,
        output,
        exit,
    } in steps
    {
        let script = format!("exec 2>&1; trap 'pwd >\"$0\"' EXIT\n{commands}");
        let mut shell = machine.command("sh");
        shell.current_dir(fs::read_to_string(&last_folder).unwrap().trim_end());
        shell.args(["-ec", &script]).arg(&last_folder);
        let printed = Run::of(shell, "").exits(exit).stdout;
        let shown = output.unwrap_or_default();
        let agrees = commit
            .replace_all(&printed, "")
            .ends_with(&*commit.replace_all(&shown, ""));
        assert!(
            agrees,
            "after\n{commands}\nthe tutorial shows\n{shown}\nbut this was printed\n{printed}"
        );
    }
}
