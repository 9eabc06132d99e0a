//! `caf check --pr`.

use super::*;
use crate::support::gitea::{self, Gitea, Repository};
use crate::support::github::{FakeGitHub, REPOSITORY};

/// Pull request 100 from `from`, whose test is `test`.
fn opened(project: Project, from: &str, test: &str) -> (Project, FakeGitHub) {
    let github = FakeGitHub::start(&project);
    let project = github.configure(project);
    let author = project.fresh_clone().with_proved_change();
    author.commit_file(TEST, test);
    author.git(&["push", "origin", "HEAD:refs/pull/100/head"]);
    github.hub().add_pull(
        from,
        &json!({"head": "feature", "base": "main", "title": "Greet"}),
    );
    (project, github)
}

#[test]
fn a_pull_request_is_fetched_and_judged_also_once_it_is_merged() {
    let (project, github) = opened(
        Project::new().with_config("sandbox.mode", "off"),
        REPOSITORY,
        WANTS_THE_WORLD,
    );
    let before = project.snapshot();
    let head = project.remote_git(&["rev-parse", "refs/pull/100/head"]);
    project
        .concludes("--pr 100", "PROVED", "")
        .has(json!({"head": head, "base": project.head()}));
    assert_eq!(project.snapshot(), before);

    project.remote_git(&["update-ref", "refs/heads/main", &head]);
    github.close(100);
    github.hub().pulls[0]["merged_at"] = "2026-01-01T00:00:00Z".into();
    project.concludes("--pr 100", "PROVED", "");
    project.caf("check --pr 101").refuses("no pull request 101");
    Project::new()
        .caf("check --pr 1")
        .refuses("no remote on a forge");
}

#[test]
fn a_forks_code_gets_nothing_of_the_persons() {
    let project = Project::new()
        .with_config("sandbox.passEnv", json!(["SHOP_TOKEN"]))
        .with_variable("SHOP_TOKEN", "a-dummy-secret");
    let own = project.root().join(".env");
    let test =
        format!("test -z \"$SHOP_TOKEN\" && ! cat {own:?} && ! cat .env && {WANTS_THE_WORLD}");
    let (project, _github) = opened(project, "stranger/shop", &test);
    project.write(".env", "mine");
    project.concludes("--pr 100", "PROVED", "");
    assert!(project.labs().is_empty());
}

#[test]
#[ignore = "needs gitea"]
fn gitea_gives_a_branchs_pull_request_and_a_forks_with_no_token() {
    let (project, server) = (
        Project::new().with_config("forge.kind", "gitea"),
        Gitea::start(&gitea::USERS),
    );
    let shop = Repository::create(&server, &project, "maintainer/shop");
    let author = project.fresh_clone().with_proved_change();
    shop.call(gitea::OUTSIDER, "POST /forks", json!({}));
    author.git(&["push", &shop.maintainers_remote(), "feature"]);
    author.git(&[
        "push",
        &shop
            .maintainers_remote()
            .replace(gitea::MAINTAINER, gitea::OUTSIDER),
        "feature",
    ]);
    for (user, head) in [
        (gitea::MAINTAINER, "feature".to_owned()),
        (gitea::OUTSIDER, format!("{}:feature", gitea::OUTSIDER)),
    ] {
        shop.call(
            user,
            "POST /pulls",
            json!({"head": head, "base": "main", "title": "Greet"}),
        );
    }
    let reader = project.cloned_by(&["clone", &format!("{}/maintainer/shop.git", server.url)]);
    for number in ["--pr 1", "--pr 2"] {
        reader
            .concludes(number, "PROVED", "")
            .has(json!({"head": author.head()}));
    }
}

#[test]
#[ignore = "needs unshare and setpriv"]
fn with_no_sandbox_a_forks_code_does_not_run() {
    let (project, _github) = opened(Project::new(), "stranger/shop", WANTS_THE_WORLD);
    let project = project.on(System::CONTAINER);
    with_no_landlock(project.command("check --pr 100")).refuses("sandbox: {mode: off}");
    assert!(project.labs().is_empty());
}
