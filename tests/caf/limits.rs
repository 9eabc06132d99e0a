//! Input past a limit is refused by name, and a link or special file in the task folder is never followed.

use std::fs;
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;
use std::path::Path;

use crate::support::*;

const SPEC: &str = "- AC-1: It greets. Verify: command: grep hello greeting.txt\n";

#[test]
fn a_ticket_past_the_limit_is_not_read_whole() {
    let project = Project::new();
    let before = project.snapshot();
    project
        .caf("run T-1 --ticket /dev/zero")
        .refuses("limit of 1 MiB");
    Run::of(
        project.command("run T-1 --ticket -"),
        &"a\n".repeat(1 << 20),
    )
    .refuses("limit of 1 MiB");
    assert_eq!(project.snapshot(), before);
}

#[test]
fn a_spec_past_a_limit_is_refused() {
    let project = Project::new();
    let criteria = |count| {
        (1..=count)
            .map(|number| format!("- AC-{number}: x\n"))
            .collect::<String>()
    };
    let spec = task_file("requirements.md");
    project.write(&spec, &criteria(1000));
    project.caf("status T-1").exits(0);
    project.write(&spec, &criteria(1001));
    project
        .caf("validate T-1")
        .refuses("line 1001: there are more criteria than the limit of 1000");
    project.caf("gate T-1 --dry-run").says("limit of 1000");
    fs::File::create(project.root().join(&spec))
        .unwrap()
        .set_len(1 << 36)
        .unwrap();
    for command in ["validate T-1", "gate T-1 --dry-run", "status T-1"] {
        project.caf(command).refuses("limit of 1 MiB");
    }
}

#[test]
fn notes_that_would_take_the_spec_past_the_limit_are_refused() {
    let project = Project::new().waiting_for_approval();
    let spec = task_file("requirements.md");
    project.commit_file(
        &spec,
        &format!(
            "{}\n```\n{}\n```\n",
            project.read(&spec),
            "x".repeat((1 << 20) - 2000)
        ),
    );
    let before = project.snapshot();
    project
        .caf(&format!("reject T-1 -m {}", "no".repeat(2000)))
        .refuses("limit of 1 MiB");
    assert_eq!(project.snapshot(), before);
}

#[test]
fn a_configuration_past_a_limit_is_refused() {
    let project = Project::new();
    let doubling: String = (1..40)
        .map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1))
        .collect();
    for (text, limit) in [
        ("# a comment\n".repeat(6000), "limit of 64 KiB"),
        (
            format!("checks: {}{}", "[".repeat(500), "]".repeat(500)),
            "limit of 32",
        ),
        ("checks: &a [*a]".to_owned(), "limit of 32"),
        (format!("a0: &a0 x\n{doubling}"), "aliases"),
        (
            format!(
                "checks: !a [&a {}{}]",
                "x".repeat(30_000),
                ", *a".repeat(5000)
            ),
            "aliases",
        ),
    ] {
        project.write("caf.yaml", &text);
        project
            .caf("run T-1 --title Greet")
            .refuses("caf.yaml")
            .says(limit);
    }
}

#[test]
#[ignore = "slow"]
fn the_report_of_many_loud_failures_stays_readable() {
    let loud = |number| format!("- AC-{number}: x Verify: command: sh loud.sh {number}\n");
    let project =
        Project::new().with_file("loud.sh", "yes $(printf %0200d 0) | head -n 100; exit 1\n");
    let project = project.with_config("agents.validator.allowedCommands", json!(["sh *"]));
    project.write(
        &task_file("requirements.md"),
        &(1..=150).map(loud).collect::<String>(),
    );
    project.caf("validate T-1");
    let report = project.read(&task_file("validate-report.md"));
    assert!(
        report.len() < 1 << 20 && report.contains("`sh loud.sh 150` failed"),
        "{}",
        report.len()
    );
}

fn listing(folder: &Path) -> Vec<(String, Vec<u8>)> {
    let mut paths: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    let each = |path: &Path| {
        if path.is_dir() {
            listing(path)
        } else {
            vec![(path.display().to_string(), fs::read(path).unwrap())]
        }
    };
    paths.iter().flat_map(|path| each(path)).collect()
}

/// Puts each kind of thing at each place in turn. A link leads to a copy of a task folder that says `OUTSIDE`.
fn assert_nothing_is_followed(project: &Project, places: &[&str], commands: &[&str]) {
    let (outside, aside) = (
        project.machine.path("outside"),
        project.machine.path("aside"),
    );
    for place in places {
        let (path, target) = (project.root().join(place), outside.join(place));
        let file = if path.is_dir() {
            task_file("requirements.md")
        } else {
            place.to_string()
        };
        project.write(
            &format!("../outside/{file}"),
            "- AC-1: OUTSIDE. Verify: manual: OUTSIDE\n",
        );
        let (before, existed) = (listing(&outside), fs::rename(&path, &aside).is_ok());
        for (kind, command) in ["link", "fifo", "socket"]
            .iter()
            .flat_map(|kind| commands.iter().map(move |command| (*kind, command)))
        {
            match kind {
                "link" => symlink(&target, &path).unwrap(),
                "fifo" => assert!(
                    project
                        .machine
                        .command("mkfifo")
                        .arg(&path)
                        .status()
                        .unwrap()
                        .success()
                ),
                _ => drop(UnixListener::bind(&path).unwrap()),
            }
            let run = project.caf(command);
            assert!(
                matches!(run.code, Some(0..=10)),
                "a {kind} at {place}\n{run}"
            );
            assert!(
                !run.to_string().contains("OUTSIDE"),
                "a {kind} at {place}\n{run}"
            );
            assert_eq!(listing(&outside), before, "a {kind} at {place}\n{run}");
            let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        }
        if existed {
            fs::rename(&aside, &path).unwrap();
        }
    }
}

const FOLDERS: [&str; 3] = [".caf", ".caf/tasks", ".caf/tasks/T-1"];

#[test]
#[ignore = "slow"]
fn nothing_is_followed_around_a_hand_written_spec() {
    let project = Project::new();
    project.machine.add_system_program("mkfifo");
    project.write(&task_file("requirements.md"), SPEC);
    let commands = [
        "validate T-1",
        "gate T-1 --dry-run",
        "status T-1",
        "log T-1",
        "init --spec T-1",
    ];
    assert_nothing_is_followed(
        &project,
        &FOLDERS,
        &[&commands[..], &["run T-1 --title Greet"]].concat(),
    );
    assert_nothing_is_followed(
        &project,
        &[&task_file("requirements.md"), &task_file("tasks.md")],
        &commands,
    );
    let reports = [
        "verify-report.md",
        "validate-report.md",
        "validate-report.partial",
    ]
    .map(task_file);
    assert_nothing_is_followed(
        &project,
        &reports.each_ref().map(String::as_str),
        &["validate T-1"],
    );
}

#[test]
#[ignore = "slow"]
fn nothing_is_followed_around_a_ticket_under_way() {
    let project = Project::new().waiting_for_approval();
    project.machine.add_system_program("mkfifo");
    let commands = [
        "run T-1",
        "gate T-1 --dry-run",
        "status T-1",
        "log T-1",
        "approve T-1",
    ];
    assert_nothing_is_followed(
        &project,
        &[".caf", FOLDERS[2], &task_file("requirements.md"), STATE],
        &commands,
    );
    assert_nothing_is_followed(
        &project,
        &[&task_file("verify-report.md")],
        &["approve T-1", "run T-1"],
    );
}

#[test]
fn a_check_that_puts_a_link_in_place_of_the_folder_gets_no_report_written_through_it() {
    let swap = "mv .caf/tasks/T-1 elsewhere && ln -s ../../elsewhere .caf/tasks/T-1";
    let project = Project::new().with_config("checks", json!([swap]));
    project.write(&task_file("requirements.md"), SPEC);
    let run = project.caf("validate T-1");
    assert!(!project.exists("elsewhere/validate-report.md"), "{run}");
}

#[test]
#[ignore = "slow"]
fn nothing_is_followed_that_an_agent_leaves_or_the_base_holds() {
    for role in [Role::Planner, Role::Implementer] {
        let file = task_file(if role == Role::Planner {
            "requirements.md"
        } else {
            "verify-report.md"
        });
        for make in ["ln -s \"$PWD/../outside.md\"", "mkfifo"] {
            let script = format!(
                "rm -f {file}\n{}\nrm -f {file}; {make} {file}",
                role.good_work()
            );
            let project = Project::new().with_agent(role, &script);
            project.machine.add_system_program("mkfifo");
            project.write("../outside.md", "Status: SUCCESS\n- AC-1: OUTSIDE\n");
            let run = project.run();
            assert!(matches!(run.code, Some(0..=10)), "{run}");
            assert_eq!(
                project.read("../outside.md"),
                "Status: SUCCESS\n- AC-1: OUTSIDE\n"
            );
            assert_lacks(
                &format!("{run}{}", project.git(&["log", "--all", "-p"])),
                "OUTSIDE",
            );
        }
    }
    let project = Project::new();
    project.write("../outside/tasks/kept", "");
    symlink("../outside", project.root().join(".caf")).unwrap();
    project.commit("Link the folder");
    project.push();
    let run = project.run().refuses(".caf");
    assert!(!project.exists("../outside/tasks/T-1"), "{run}");
}

#[test]
fn a_fifo_makes_neither_the_next_agent_nor_caf_wait() {
    let project = Project::new().with_call(Planner, 1, r#"mkfifo "$CAF_TASK_DIR/requirements.md""#);
    project.machine.add_system_program("mkfifo");
    let project = project.with_config("agents.timeout", "60s").done();
    assert_eq!(project.calls_of(Planner), 2);
    project
        .json("status")
        .has(json!({"counters": {"jobRetries": 0}}));

    let mut replace = project.machine.command("sh");
    replace
        .current_dir(project.root())
        .args(["-c", "rm caf.yaml && mkfifo caf.yaml"]);
    Run::of(replace, "").exits(0);
    project
        .caf("status")
        .refuses("caf.yaml is not a plain file");
}
