//! caf commits only on the ticket's branch, and leaves a person's files alone.

use crate::support::*;

#[test]
fn only_the_ticket_branch_is_committed_to_and_pushed() {
    let project = Project::new();
    let pushed = project.head();
    project.commit_file(".gitignore", "target/\n");
    project.git(&["tag", "--annotate", "v1", "--message", "v1"]);
    project.git(&["config", "push.followTags", "true"]);
    let main = project.head();
    let project = project.done();
    assert_eq!(project.branch(), BRANCH);
    assert_eq!(project.git(&["rev-parse", "main"]), main);
    assert_eq!(project.remote_git(&["rev-parse", "main"]), pushed);
    assert_eq!(
        project.remote_git(&["for-each-ref", "--format=%(refname:short)"]),
        format!("{BRANCH}\nmain")
    );
}

#[test]
fn a_step_switches_to_the_ticket_branch_and_stays() {
    let project = Project::new().at("implement");
    project.git(&["switch", "main"]);
    project
        .json("implement T-1")
        .exits(0)
        .stands("running", "validate");
    assert_eq!(project.branch(), BRANCH);
}

#[test]
fn a_second_ticket_is_cut_from_the_base_and_not_from_the_first() {
    let project = Project::new().done();
    project.caf("plan T-2 --title Wave").exits(0);
    assert_eq!(project.read("greeting.txt"), "hello\n");
    assert!(!project.exists(STATE));
}

#[test]
fn the_base_branch_can_be_configured() {
    let project = Project::new().with_config("baseBranch", "develop");
    project.git(&["switch", "--create", "develop"]);
    let project = project.with_file("develop.txt", "only here\n");
    project.git(&["switch", "main"]);
    assert!(project.done().exists("develop.txt"));
}

#[test]
fn the_base_defaults_to_the_default_branch_of_the_remote() {
    let clone = Project::new().fresh_clone();
    clone.git(&["switch", "--create", "experiment"]);
    clone.commit_file("experiment.txt", "unrelated\n");
    assert!(!clone.at("gate").exists("experiment.txt"));
}

#[test]
fn the_reviewer_sees_the_diff_from_the_present_merge_base() {
    let project = Project::new().at("validate");
    project.git(&["switch", "main"]);
    let project = project.with_file("other.txt", "a colleague's line\n");
    project.git(&["switch", BRANCH]);
    project.git(&["merge", "--no-edit", "main"]);
    project.carry_on().exits(0);
    assert_contains(&project.prompt(Reviewer, 1), "+hello, world");
    assert_lacks(&project.prompt(Reviewer, 1), "a colleague's line");
}

#[test]
fn uncommitted_changes_are_refused_by_name() {
    let project = Project::new();
    for step in ["gate", "implement", "validate", "review"] {
        project.run_until(step);
        project.write("greeting.txt", "unsaved\n");
        let before = project.snapshot();
        project.caf(step).refuses("greeting.txt");
        assert_eq!(project.snapshot(), before);
        project.git(&["restore", "greeting.txt"]);
    }
}

#[test]
fn untracked_files_are_never_committed_changed_or_removed() {
    let project = Project::new()
        .with_call(Reviewer, 1, CRASH)
        .with_config("checks", ["touch litter.txt"].as_slice());
    let files = ["notes.txt", "tests/my scratch.sh"];
    files.iter().for_each(|file| project.write(file, "mine\n"));
    let project = project.done();
    for file in files {
        assert_eq!(project.read(file), "mine\n");
        assert_eq!(project.git(&["log", "--all", "--oneline", "--", file]), "");
    }
}

#[test]
fn an_untracked_configuration_is_read_and_stays_untracked() {
    let project = Project::new();
    project.git(&["rm", "--cached", "caf.yaml"]);
    project.git(&["commit", "--message", "Keep the configuration private"]);
    project.push();
    assert_eq!(project.done().uncommitted(), "?? caf.yaml");
}

#[test]
fn run_first_fetches_what_others_pushed() {
    let project = Project::new().waiting_for_approval();
    let colleague = project.fresh_clone();
    colleague.caf("approve T-1").exits(0);
    colleague.push();
    project.carry_on().exits(0).stands("done", None);
}

#[test]
fn a_merged_task_folder_is_history() {
    let project = Project::new().failed_validation();
    project.git(&["switch", "main"]);
    project.git(&["merge", "--no-ff", "--no-edit", BRANCH]);
    project.push();
    project.git(&["branch", "--delete", "--force", BRANCH]);
    project.git(&["push", "origin", "--delete", BRANCH]);
    let before = project.snapshot();
    project.caf("resume T-1 --run").refuses(KEY);
    assert_eq!(project.snapshot(), before);
}

#[test]
fn a_ticket_takes_along_no_unpushed_commit_but_cafs_set_up() {
    for beside in [false, true] {
        let project = Project::new().with_config("worktree", beside);
        project.commit_file("private.txt", "not pushed\n");
        project.as_the_person("git rm -q private.txt; git commit -qm 'Still in the history'");
        project.write(
            ".caf/tasks/T-2/requirements.md",
            "## Acceptance Criteria\n- AC-1: It greets. Verify: manual\n",
        );
        let before = project.snapshot();
        project.run().refuses("commits that you have not pushed");
        project
            .caf("run T-2")
            .refuses("commits that you have not pushed");
        assert_eq!(project.snapshot(), before);

        project.as_the_person("git reset --hard origin/main; rm -r .caf");
        project.commit_file(".gitignore", "target/\n");
        project.run().exits(0).warns("unpushed-base");
    }
}

#[test]
fn a_start_leaves_gits_own_notes_as_a_switch_would() {
    let project = Project::new();
    project.write(".git/FETCH_HEAD", "the user's\n");
    project.caf("plan T-1 --title Greet").exits(0);
    project.git(&["diff-index", "--exit-code", "HEAD"]);
    project.git(&["switch", "-"]);
    assert_eq!(
        (
            project.branch().as_str(),
            project.read(".git/FETCH_HEAD").as_str()
        ),
        ("main", "the user's\n")
    );
}

#[test]
fn a_branch_in_the_way_of_all_tickets_is_named() {
    for line in [
        &["branch", "ai-agent"][..],
        &["push", "origin", "main:ai-agent"],
    ] {
        let project = Project::new();
        project.git(line);
        let before = project.snapshot();
        project
            .caf("plan T-1 --title Greet")
            .refuses("a branch named ai-agent");
        assert_eq!(project.snapshot(), before);
    }
}

#[test]
#[ignore = "slow"]
fn an_unfinished_operation_of_gits_is_named_and_left_alone() {
    for (operation, script) in [
        ("merge", "git merge --no-commit --strategy ours side"),
        ("merge", "git merge side"),
        (
            "cherry-pick",
            "git cherry-pick side; git reset --quiet -- .; git restore .",
        ),
        ("revert", "git revert --no-commit HEAD"),
        ("rebase", "git rebase --exec false HEAD~1"),
        ("am", "git format-patch --stdout -1 side | git am"),
        ("bisect", "git bisect start"),
    ] {
        let project = Project::new().at("implement");
        project.git(&["switch", "--create", "side", "main"]);
        project.commit_file("notes.txt", "theirs\n");
        project.git(&["switch", BRANCH]);
        project.commit_file("notes.txt", "ours\n");
        project
            .machine
            .command("sh")
            .args(["-c", script])
            .current_dir(project.root())
            .output()
            .unwrap();
        let before = (project.snapshot(), project.git(&["status"]));
        let cause = format!("`git {operation}` is under way");
        for line in ["run T-1", "resume T-1", "run T-2 --title Wave"] {
            project.caf(line).refuses(&cause);
        }
        project.caf("doctor").says(&cause);
        assert_eq!((project.snapshot(), project.git(&["status"])), before);
    }
}

#[test]
fn commits_bear_the_names_that_git_would_give_them() {
    let user = "Test User <user@example.com>";
    let configured = |key, value| {
        let project = Project::new();
        project.git(&["config", key, value]);
        project
    };
    let included = configured("includeIf.gitdir/i:**/WORK/.path", "bot");
    included.write(".git/bot", "[user]\nname = Bot\n");
    let elsewhere = |text| Project::new().with_git_settings_elsewhere(text);
    let through_variables = [
        ("GIT_CONFIG_COUNT", "1"),
        ("GIT_CONFIG_KEY_0", "user.name"),
        ("GIT_CONFIG_VALUE_0", "Bot"),
    ];
    for (project, author, committer) in [
        (Project::new(), user, user),
        (
            configured("user.name", "Zoë"),
            "Zoë <user@example.com>",
            "Zoë <user@example.com>",
        ),
        (
            configured("author.name", "Bot"),
            "Bot <user@example.com>",
            user,
        ),
        (
            configured("committer.email", "bot@example.com"),
            user,
            "Test User <bot@example.com>",
        ),
        (
            configured("user.name", "A <b>"),
            "A b <user@example.com>",
            "A b <user@example.com>",
        ),
        (included, "Bot <user@example.com>", "Bot <user@example.com>"),
        (
            elsewhere("[user]\nname = Bot\n"),
            "Bot <caf@localhost>",
            "Bot <caf@localhost>",
        ),
        (
            Project::new().with_variable("GIT_AUTHOR_NAME", "Bot"),
            "Bot <user@example.com>",
            user,
        ),
        (
            through_variables
                .iter()
                .fold(Project::new(), |project, (name, value)| {
                    project.with_variable(name, value)
                }),
            "Bot <user@example.com>",
            "Bot <user@example.com>",
        ),
    ] {
        project.caf("plan T-1 --title Greet").exits(0);
        let names = project.git(&["log", "--format=%an <%ae>, %cn <%ce>", "main.."]);
        assert_eq!(names, format!("{author}, {committer}"));
    }
}
