//! No agent can move the goalposts by way of git itself.

use crate::support::*;

/// All of git that an agent must leave alone.
fn git_itself(project: &Project) -> String {
    let refs = project.git(&["for-each-ref"]);
    let refs: Vec<_> = refs
        .lines()
        .filter(|line| !line.ends_with(BRANCH))
        .collect();
    let files = [
        ".git/config",
        ".git/hooks/pre-push",
        ".git/info/exclude",
        ".git/info/attributes",
    ];
    format!(
        "{refs:?} {:?}",
        files.map(|path| project.exists(path).then(|| project.read(path)))
    )
}

#[test]
#[ignore = "slow"]
fn a_change_to_gits_settings_hooks_or_refs_stays_in_the_lab_and_the_work_is_kept() {
    for script in [
        "git config filter.x.clean 'touch ran'; mkdir -p .git/info; echo '* filter=x' >.git/info/attributes",
        "echo '[broken' >>.git/config",
        "mkdir -p .git/hooks; echo 'exit 0' >.git/hooks/pre-push",
        "mkdir -p .git/info; echo tests >>.git/info/exclude",
        "git commit -qam work; git branch -f main; git update-ref refs/remotes/origin/main HEAD",
        "git update-ref -d refs/heads/other",
        "git switch -qc mine; git commit -qam work",
        "git replace main HEAD",
        "rm -rf .git",
    ] {
        let project = Project::new()
            .with_agent(Implementer, &format!("write_code; {script}"))
            .at("implement");
        project.git(&["branch", "other", "main"]);
        let before = git_itself(&project);
        project.json("implement").exits(0);
        assert_eq!(git_itself(&project), before, "{script}");
        assert_eq!(
            (project.branch(), project.uncommitted()),
            (BRANCH.to_owned(), String::new()),
            "{script}"
        );
        assert_contains(
            &project.git(&["show", "HEAD:tests/greeting.sh"]),
            "hello, world",
        );
        assert!(!project.exists("ran"), "{script}");
    }
}

#[test]
fn a_write_cannot_hide_from_git_status() {
    for hide in [
        "git update-index --assume-unchanged caf.yaml",
        "git update-index --skip-worktree caf.yaml",
    ] {
        let script = format!("write_code; {hide}; echo 'checks: []' >caf.yaml");
        let project = Project::new()
            .with_agent(Implementer, &script)
            .at("implement");
        let before = project.read("caf.yaml");
        project.json("implement").exits(0).warns("caf.yaml");
        assert_eq!(project.read("caf.yaml"), before, "{hide}");
    }
}

#[test]
fn an_ignored_file_is_not_committed_when_the_agent_drops_its_rule() {
    let project = Project::new()
        .with_file(".gitignore", ".env\n")
        .with_agent(Implementer, "write_code; rm .gitignore");
    project.write(".env", "PRIVATE=1\n");
    project.run_until("validate").exits(0);
    assert_eq!(project.uncommitted(), "?? .env");
}

#[test]
fn a_proof_changes_only_a_copy_of_gits_settings() {
    let script = "write_code; echo 'git config core.editor evil' >>tests/greeting.sh";
    let project = Project::new()
        .with_agent(Implementer, script)
        .at("validate");
    project.json("validate").exits(0);
    assert_lacks(&project.read(".git/config"), "evil");
}

#[test]
fn a_change_cannot_hide_from_the_reviewer_as_binary() {
    let project = Project::new()
        .with_agent(Implementer, "write_code; echo '* -diff' >.gitattributes")
        .done();
    assert_contains(&project.prompt(Reviewer, 1), "+hello, world");
}

#[test]
fn what_an_agent_built_passes_no_check() {
    let project = Project::new()
        .with_file(".gitignore", "built\n")
        .with_config("checks", ["test ! -e built"]);
    project
        .with_agent(Implementer, "write_code; touch built")
        .done();
}
