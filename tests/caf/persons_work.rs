//! caf keeps a person's files, settings and history, and says so when it has to stop.

use crate::support::*;

const START: &str = "run T-1 --title Greet";

fn colleague_on_the_branch(project: &Project) -> Project {
    let colleague = project.fresh_clone();
    colleague.git(&["switch", BRANCH]);
    colleague
}

#[test]
fn a_switch_overwrites_no_ignored_file() {
    for (tracked, mine) in
        [("conf.local", "conf.local"), ("conf.local/a", "conf.local"), ("conf.local", "conf.local/a")]
    {
        let project = Project::new().with_file(tracked, "shared\n");
        project.git(&["switch", "--create", "mine"]);
        project.git(&["rm", "-r", "conf.local"]);
        project.commit_file(".gitignore", "conf.local\n");
        project.git(&["remote", "set-head", "origin", "main"]);
        project.write(mine, "mine\n");
        project.caf(START).refuses("conf.local");
        assert_eq!((project.read(mine).as_str(), project.branch().as_str()), ("mine\n", "mine"));
    }
}

#[test]
fn a_fast_forward_overwrites_no_ignored_file() {
    let project = Project::new().with_file(".gitignore", "conf.local\n").waiting_for_approval();
    let colleague = colleague_on_the_branch(&project);
    colleague.write("conf.local", "shared\n");
    colleague.git(&["add", "--force", "conf.local"]);
    colleague.commit("Share the settings");
    colleague.push();
    project.write("conf.local", "mine\n");
    project.caf("run T-1").refuses("conf.local");
    assert_eq!(project.read("conf.local"), "mine\n");
}

#[test]
fn starting_a_job_over_overwrites_no_ignored_file() {
    let script = format!("rm -f conf; mkdir -p conf; echo mine >conf/a.local; {CRASH}");
    let project = Project::new().with_files(&[(".gitignore", "*.local\n"), ("conf", "shared\n")]);
    let project = project.with_agent(Implementer, &script);
    project.caf(START).refuses("conf/a.local");
    assert_eq!(project.read("conf/a.local"), "mine\n");

    std::fs::remove_file(project.root().join("conf/a.local")).unwrap();
    project.script(Implementer, "write_code");
    project.carry_on().exits(0).stands("done", None);
    assert_eq!(project.read("conf"), "shared\n");
}

#[test]
fn a_saved_copy_is_exact_and_only_the_log_is_redacted() {
    const SECRET: &str = "dummy-secret-0123456789";
    const PATCH: &str = ".git/caf/saved/T-1/002-undone.patch";
    let script = format!(
        "write_review APPROVE; echo {SECRET} >idea.txt; printf 'a\\r\\nb\\n' >mixed.txt
        git config my.token {SECRET}; git init -q inner; echo {SECRET} >inner/file"
    );
    let project = Project::new().with_file(".gitattributes", "*.txt text\n").with_agent(Reviewer, &script);
    let project = project.with_variable("SHOP_TOKEN", SECRET);
    project.git(&["config", "core.safecrlf", "true"]);
    assert_lacks(&project.run().exits(0).warns(PATCH).warns("saved/T-1/001-undone-git").to_string(), SECRET);

    project.git(&["apply", PATCH]);
    assert_eq!(project.read("idea.txt"), format!("{SECRET}\n"));
    assert_contains(&project.read(PATCH), "Kept whole: .git/caf/saved/T-1/002-undone/mixed.txt\n");
    assert_eq!(project.read(".git/caf/saved/T-1/002-undone/mixed.txt"), "a\r\nb\n");
    assert_contains(&project.read(".git/caf/saved/T-1/002-undone/inner/file"), SECRET);
    assert_contains(&project.read(".git/caf/saved/T-1/001-undone-git/config"), SECRET);

    project.caf("log --step undone").exits(0).says("+[redacted]");
    let mut search = project.machine.command("grep");
    search.args(["-r", SECRET]).arg(project.root().join(".git/caf/logs"));
    Run::of(search, "").exits(1);
}

#[test]
fn a_folder_that_became_a_link_is_committed_or_undone() {
    let project = Project::new().with_files(&[("d/x", "x\n"), ("other/y", "y\n")]);
    let project = project.with_agent(Implementer, "write_code; mv d e; ln -s e d");
    let project = project.with_agent(Reviewer, "write_review APPROVE; mv other f; ln -s f other").done();
    let files = project.git(&["ls-tree", "-r", "--name-only", "HEAD", "d", "e", "f", "other"]);
    assert_eq!((files.as_str(), project.uncommitted().as_str()), ("d\ne/x\nother/y", ""));
}

#[test]
fn the_setting_that_lets_a_failed_commit_through_is_kept() {
    let project = Project::new().with_file(".gitattributes", "*.txt text\n");
    let project = project.with_agent(Implementer, r"write_code; printf 'a\r\n' >dos.txt; git config core.editor evil");
    project.git(&["config", "core.safecrlf", "true"]);
    project.caf(START).refuses("dos.txt");
    project.git(&["config", "core.safecrlf", "false"]);
    project.carry_on().exits(0).stands("done", None).warns(".git/config");
    assert_contains(&project.read(".git/config"), "safecrlf = false");
    assert_lacks(&project.read(".git/config"), "evil");
    assert_eq!((project.git(&["show", "HEAD:dos.txt"]).as_str(), project.calls_of(Implementer)), ("a", 1));
}
