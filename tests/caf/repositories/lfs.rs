use super::*;
use crate::support::hosted::Hosted;

/// Its proof needs an old large file, and its implementer writes a new one twice.
fn with_large_files() -> Project {
    let write = |greeting| format!("write_code '{greeting}'; cp greeting.txt new.bin");
    let project = Project::new()
        .with_tool("git-lfs")
        .with_programs(&["dirname"]);
    let project = project
        .after_git("lfs install")
        .after_git("lfs track *.bin")
        .with_file("old.bin", "large\n");
    let project = project.with_config("setup", ["grep -qx large old.bin"].as_slice());
    project
        .with_call(Implementer, 1, &write("goodbye"))
        .with_call(Implementer, 2, &write("hello, world"))
}

/// In a clone whose large files can only have come from the remote.
fn assert_uploaded(project: &Project, branch: &str) {
    let clone = project.cloned_with(&format!("--branch {branch}"));
    assert_eq!(clone.read("new.bin"), "hello, world\n");
    assert_contains(&clone.git(&["show", "HEAD:new.bin"]), "oid sha256:");
    clone.git(&["lfs", "fetch", "--all"]);
}

#[test]
#[ignore = "needs git-lfs"]
fn large_files_are_uploaded_with_the_branch() {
    let project = with_large_files();
    assert_contains(&project.run().exits(0).body(), FAILS_ON_BASE);
    assert_eq!(project.uncommitted(), "");
    assert_uploaded(&project, BRANCH);
}

#[test]
#[ignore = "needs git-lfs"]
fn large_files_travel_in_the_bundle() {
    let project = with_large_files();
    // The fake GitHub is no LFS server.
    let store = format!("[lfs]\nurl = file://{}\n", project.remote().display());
    let hosted = Hosted::new(project.with_file(".lfsconfig", &store));
    let (label, actions) = (hosted.label(), hosted.actions());
    let job = actions.agent_job(&label);
    actions.publishing_job(&label, &job.bundle).exits(0);
    assert_uploaded(&hosted.project, crate::support::hosted::ISSUE_BRANCH);
}

#[test]
#[ignore = "needs git-lfs"]
fn a_clone_without_large_files_gets_those_that_the_ticket_changes() {
    let project = with_large_files().with_file("unrelated.bin", "never needed\n");
    let project = project.with_config("setup", ["grep -q large old.bin"].as_slice());
    let project = project
        .with_call(Implementer, 1, "write_code; echo larger >old.bin")
        .at("validate");
    project.push();
    let clone = project
        .cloned_with("--config lfs.fetchExclude=*")
        .after_git("config --unset lfs.fetchExclude");
    assert_contains(&clone.carry_on().exits(0).body(), FAILS_ON_BASE);
    assert_contains(&clone.read("unrelated.bin"), "oid sha256:");
}
