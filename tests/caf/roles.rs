//! What each agent is given, and what it may write.

use crate::support::*;

/// Runs a ticket in which `role` does its job and then `extra`.
fn run_with(project: &Project, role: Role, extra: &str) -> Run {
    project.script(role, &format!("{}\n{extra}", role.good_work()));
    project.run().exits(0).stands("done", None)
}

#[test]
#[ignore = "slow"]
fn a_write_beyond_the_role_is_undone_and_said_in_the_pull_request() {
    for (role, files) in [
        (
            Planner,
            &[
                "README.md",
                "new.txt",
                ".caf/tasks/T-1/review-notes.md",
                ".caf/tasks/T-2/requirements.md",
            ][..],
        ),
        (
            Implementer,
            &[
                SPEC,
                STATE,
                "caf.yaml",
                ".caf/prompts/reviewer.md",
                ".github/workflows/ci.yml",
                ".claude/x",
            ],
        ),
        (
            Reviewer,
            &[
                "greeting.txt",
                "new.txt",
                SPEC,
                ".caf/tasks/T-1/validate-report.md",
            ],
        ),
    ] {
        let project = Project::new().with_file("README.md", "A greeter.\n");
        let write = |file: &&str| {
            let folder = file.rsplit_once('/').map_or(".", |(folder, _)| folder);
            format!("mkdir -p {folder}; echo '# trespass' >>{file}\n")
        };
        let mut run = run_with(&project, role, &files.iter().map(write).collect::<String>());
        for file in files {
            run = run.warns(file.rsplit('/').next().unwrap());
            assert!(
                !project.exists(file) || !project.read(file).contains("# trespass"),
                "{role:?} wrote {file}"
            );
        }
        assert_contains(&run.body(), files[0].rsplit('/').next().unwrap());
        assert_eq!(project.uncommitted(), "");
    }
}

#[test]
fn deleting_and_renaming_are_writes_too() {
    for script in [
        "rm README.md",
        "mv README.md other.md",
        "git mv README.md other.md || mv README.md other.md",
    ] {
        let project = Project::new().with_file("README.md", "A greeter.\n");
        run_with(&project, Reviewer, script).warns("README.md");
        assert_eq!(project.read("README.md"), "A greeter.\n");
        assert!(!project.exists("other.md"));
    }
}

#[test]
fn what_is_undone_is_first_saved_as_a_patch() {
    let project = Project::new();
    run_with(&project, Reviewer, "echo 'a better idea' >idea.txt");
    let mut search = project.machine.command("grep");
    search.args(["-r", "^+a better idea"]).arg(project.root());
    Run::of(search, "").exits(0);
}

#[test]
fn writes_within_the_role_are_kept_without_a_warning() {
    let project = Project::new().with_agent(
        Planner,
        "write_spec; cd \"$CAF_TASK_DIR\"; touch design.md breakdown.md",
    );
    let run = run_with(
        &project,
        Implementer,
        "mkdir -p src/deep; echo code >src/deep/new.txt",
    );
    assert_lacks(&run.json()["warnings"].to_string(), "write-undone");
    for file in [
        task_file("design.md"),
        task_file("breakdown.md"),
        "src/deep/new.txt".into(),
    ] {
        assert_eq!(project.git(&["ls-files", &file]), file);
    }
}

#[test]
fn the_owner_chooses_the_protected_paths() {
    let project = Project::new().with_config("protectedPaths", json!(["vendor/**"]));
    run_with(
        &project,
        Implementer,
        "mkdir -p vendor/lib; echo patched >vendor/lib/a.txt",
    )
    .warns("vendor/lib/a.txt");
    assert!(!project.exists("vendor/lib/a.txt"));
}

#[test]
fn an_agent_cannot_hide_a_write_in_a_commit_or_on_another_branch() {
    for git in [
        "git commit -qam Mine",
        "git switch -qc other && git commit -qam Mine",
    ] {
        let project = Project::new();
        // A sandbox may keep the agent out of `.git`; the result must be the same.
        run_with(
            &project,
            Reviewer,
            &format!("echo goodbye >greeting.txt; {git} || true"),
        )
        .warns("greeting.txt");
        assert_eq!(project.branch(), BRANCH);
        assert_eq!(
            project.remote_git(&["show", &format!("{BRANCH}:greeting.txt")]),
            "hello, world"
        );
        assert_lacks(&project.git(&["log", "--format=%s"]), "Mine");
    }
}

#[test]
fn the_limit_holds_when_the_agent_crashes() {
    let project = Project::new().with_agent(Planner, "echo goodbye >greeting.txt; exit 1");
    project.run().exits(6).warns("greeting.txt");
    assert_eq!(project.read("greeting.txt"), "hello\n");
}

#[test]
fn an_agent_gets_its_role_and_ticket_and_no_forge_token() {
    let tokens = ["GITHUB_TOKEN", "GH_TOKEN", "GITEA_TOKEN"];
    let project = Project::new().with_config("forge.kind", "local");
    let project = tokens
        .iter()
        .fold(project, |project, name| {
            project.with_variable(name, "dummy-forge-token")
        })
        .done();
    for role in Role::ALL {
        let variables = project.agent_variables(role, 1);
        for (name, value) in [
            ("CAF_ROLE", role.name()),
            ("CAF_TICKET", KEY),
            ("CAF_HEADLESS", "1"),
        ] {
            assert_eq!(variables[name], value);
        }
        assert_lacks(&format!("{variables:?}"), "dummy-forge-token");
    }
}

#[test]
fn each_prompt_has_the_ticket_the_format_and_the_honest_way_out() {
    let project = Project::new()
        .with_config("agents.validator.allowedCommands", json!(["just test *"]))
        .with_file(".caf/prompts/reviewer.md", "We spell it colour.\n")
        .done();
    for (role, parts) in [
        (
            Planner,
            &["requirements.md", "Verify:", "just test *", "NEEDS_HUMAN"][..],
        ),
        (
            Implementer,
            &[
                "verify-report.md",
                "NEEDS_HUMAN",
                "## Proposed Spec Changes",
            ],
        ),
        (
            Reviewer,
            &[
                "review-notes.md",
                "DEFER",
                "+hello, world",
                "Status: PASS",
                "We spell it colour.",
            ],
        ),
    ] {
        let prompt = project.prompt(role, 1);
        parts
            .iter()
            .chain([&TITLE])
            .for_each(|part| assert_contains(&prompt, part));
    }
    assert_lacks(&project.prompt(Implementer, 1), "We spell it colour.");
}

#[test]
fn a_role_can_have_its_own_program() {
    let own = json!([
        "sh",
        "-c",
        "echo 'Verdict: DEFER' >\"$CAF_TASK_DIR/review-notes.md\""
    ]);
    let project = Project::new().with_config("agents.reviewer.command", own);
    project
        .run()
        .exits(5)
        .has(json!({"lastFailedGate": "reviewer"}));
    assert_eq!(project.calls(), [Planner, Implementer]);
}
