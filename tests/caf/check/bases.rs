//! Finding the change and its base.

use super::*;

#[test]
fn a_revision_is_judged_against_its_merge_base_whatever_is_checked_out() {
    let project = Project::new();
    let fork = project.head();
    let project = project.with_proved_change();
    let head = project.head();
    project.as_the_person("git tag -a v1 -m v1; git switch -q main");
    project.commit_file("other.txt", "later\n");
    project.write("greeting.txt", "not committed\n");
    for revision in [
        "feature",
        "v1",
        &head,
        "feature --base origin/main",
        "feature --base feature^",
    ] {
        project
            .concludes(revision, "PROVED", "")
            .has(json!({"base": fork, "head": head}));
    }
    project.concludes("origin/main", "NO_CODE_CHANGE", "is already part of main");
    project
        .caf("check nothing")
        .refuses("`nothing` is no commit");
    project.caf("check 57").refuses("--pr 57");
}

#[test]
fn on_the_base_the_change_is_what_is_not_pushed_or_committed() {
    let project = Project::new();
    project.write(TEST, WANTS_THE_WORLD);
    project.commit_file("greeting.txt", "hello, world\n");
    ["", "HEAD"]
        .iter()
        .for_each(|revision| drop(project.concludes(revision, "PROVED", "")));
    project.concludes("--base HEAD", "NO_CODE_CHANGE", "");
    project.git(&["remote", "remove", "origin"]);
    project.concludes("", "NO_CODE_CHANGE", "");
    project.write("greeting.txt", "hello, world\nand more\n");
    project.concludes("", "UNPROVED", "");
}

#[test]
fn a_base_that_is_unknown_or_unrelated_is_an_error() {
    let project = Project::new().with_proved_change();
    project
        .caf("check --base develop")
        .refuses("there is no base `develop`");
    project.as_the_person("git checkout -q --orphan island; git commit -qm Island");
    project
        .caf("check")
        .refuses("no history in common with `main`");
    project.as_the_person("git remote remove origin; git branch -D main");
    project.caf("check").refuses("caf cannot tell the base");
}

#[test]
fn a_shallow_clone_is_deepened_or_called_too_shallow() {
    let project = Project::new().with_proved_change();
    project.commit("One more");
    project.push();
    project.as_the_person("git switch -q main; git commit -q --allow-empty -m Later; git push -q");
    let url = format!("file://{}", project.remote().display());
    let shallow = |more: &[&str]| {
        project.cloned_by(&[&["clone", "--depth=1", "--branch=feature", &url], more].concat())
    };
    for arguments in ["", "--base origin/main", "--base HEAD~2"] {
        shallow(&[]).concludes(arguments, "PROVED", "");
    }
    shallow(&["--no-single-branch"]).concludes("", "PROVED", "");

    let cut_off = shallow(&["--no-single-branch"]);
    cut_off.git(&["remote", "set-url", "origin", "/nowhere"]);
    cut_off
        .caf("check --base main")
        .refuses("is cut short in this shallow clone");
    cut_off.as_the_person("git branch --no-track main origin/main; git remote remove origin");
    cut_off.caf("check").refuses("too shallow");
}
