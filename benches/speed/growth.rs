//! The same command on ten times the input.

use crate::commands::{instant_project, project_with_proofs};
use crate::measure::{Row, medians, time};
use crate::support::github::{OUTSIDER, READ_TOKEN};
use crate::support::hosted::{APPROVE, Hosted, ISSUE};
use crate::support::*;

fn tenfold(
    line: &str,
    things: &str,
    few: usize,
    mut with: impl FnMut(usize) -> Project,
) -> Vec<Row> {
    let projects = [with(10 * few), with(few)];
    let times = medians(7, |_| {
        projects
            .each_ref()
            .map(|project| time(project.command(line)))
    });
    vec![Row::ratio(
        format!("`caf {line}`, {} / {few} {things}", 10 * few),
        times,
        12.0,
        0.0,
    )]
}

pub fn criteria() -> Vec<Row> {
    tenfold("validate T-1", "criteria", 20, |count| {
        project_with_proofs(
            &(0..count)
                .map(|number| format!("true {number}"))
                .collect::<Vec<_>>(),
        )
    })
}

pub fn changed_files() -> Vec<Row> {
    let write = |project: &Project, count: usize, text: &str| {
        (0..count).for_each(|file| {
            project.write(
                &format!("data/file-{file}.txt"),
                &format!("{text} {file}\n"),
            )
        });
    };
    tenfold(
        "validate T-1",
        "changed files in one folder",
        800,
        |count| {
            let project = project_with_proofs(&["grep -q new data/file-0.txt".into()]);
            let project = project.with_config("agents.validator.baseline", Value::Null);
            write(&project, count, "old");
            project.commit("Add files");
            project.push();
            write(&project, count, "new");
            project
        },
    )
}

pub fn tickets() -> Vec<Row> {
    tenfold("status --all", "tickets", 30, |count| {
        let project = instant_project();
        for number in 0..count {
            project
                .caf(&format!("plan T-{number} --title Greet"))
                .exits(0);
            project.git(&["switch", "main"]);
        }
        project
    })
}

/// Every tenth comment is a command that caf must weigh, and refuse.
pub fn comments() -> Vec<Row> {
    let mut forges = Vec::new();
    tenfold("event", "comments", 30, |count| {
        let hosted = Hosted::waiting_for_approval(Project::new());
        let body = |number| {
            if number % 10 == 0 {
                APPROVE
            } else {
                "I would like this too."
            }
        };
        let events: Vec<_> = (1..=count)
            .map(|number| hosted.github.comment(OUTSIDER, ISSUE, body(number)))
            .collect();
        let checkout = hosted.actions().checkout(&events[count - 1], READ_TOKEN);
        checkout
            .caf("event")
            .exits(0)
            .says("This needs write access");
        forges.push(hosted);
        checkout
    })
}
