//! What a schedule finds, with the commands of the pipeline's three jobs.

use super::*;

impl Team {
    fn job(&self, token: &str, variables: &[(&str, &str)]) -> Project {
        let of_gitlab = [
            ("GITLAB_CI", "true"),
            ("CI_PIPELINE_SOURCE", "parent_pipeline"),
            ("CI_PIPELINE_ID", "9"),
            ("CAF_CHAIN", "true"),
        ];
        let clone = self.clone_with(token);
        of_gitlab
            .iter()
            .chain(variables)
            .fold(clone, |job, (name, value)| job.with_variable(name, value))
    }

    fn is_due(&self) -> bool {
        self.job(TOKEN, &[]).json("event --dry-run").exits(0).json()["ticket"] == "GL-1"
    }

    /// One run, after which nothing is left to do.
    #[track_caller]
    fn poll(&self) {
        assert!(self.is_due());
        let bundle = tempfile::tempdir_in(self.project.machine.path(""))
            .unwrap()
            .keep()
            .join("work.bundle");
        let variables = [
            ("CAF_TICKET", "GL-1"),
            ("CAF_BUNDLE", bundle.to_str().unwrap()),
        ];
        let agent = self.job(READ_TOKEN, &variables);
        if agent.json("event").exits(0).json()["armed"] == true {
            agent.caf("run --until open-pr").exits(0);
        }
        self.job(TOKEN, &variables).caf("open-pr").exits(0);
        assert!(!self.is_due());
    }

    #[track_caller]
    fn replies(&self, by: &str, on: &str, command: &str, start: &str) {
        self.comment(by, on, command);
        self.poll();
        let said = self.gitlab.said(on);
        let reply = said
            .iter()
            .rfind(|note| note.contains("caf:reply-"))
            .expect("a reply");
        assert!(reply.starts_with(start), "{command}: {said:#?}");
    }
}

#[test]
#[ignore = "slow"]
fn only_a_developers_label_on_text_that_a_developer_saw_starts_a_ticket() {
    let team = Team::new(Project::new());
    assert!(!team.is_due());
    team.gitlab.site().label(REPORTER, READY);
    team.poll();
    assert_contains(&team.last_said(ISSUE), "write access");
    for told in [
        "changed the description",
        "marked the checklist item **a** as completed",
    ] {
        team.gitlab.site().label(DEVELOPER, READY);
        team.gitlab.site().edit_issue(OUTSIDER, told);
        team.poll();
        assert_contains(&team.last_said(ISSUE), "was edited");
    }
    assert_eq!(team.project.calls(), []);
}

#[test]
#[ignore = "slow"]
fn questions_and_verdicts_on_the_spec() {
    let project = Project::new().with_config("spec.approval", "always");
    let team = Team::new(
        project
            .with_call(Planner, 1, ASK_QUESTION)
            .with_agent(Planner, "set_status DRAFT"),
    );
    team.gitlab.site().label(DEVELOPER, READY);
    team.poll();
    assert!(team.last_said(ISSUE).starts_with('❓'));
    team.replies(OUTSIDER, ISSUE, "/caf-answer English", "✅");
    team.replies(REPORTER, MERGE_REQUEST, "/caf-approve-spec", "⛔");
    team.replies(
        DEVELOPER,
        MERGE_REQUEST,
        "/caf-reject-spec Too vague.",
        "✅",
    );

    // A reaction moves a note's time, and is no edit.
    for (editor, is_draft) in [(json!({"id": 2}), true), (Value::Null, false)] {
        let mut site = team.gitlab.site();
        let note = site.note(DEVELOPER, MERGE_REQUEST, "/caf-approve-spec");
        (note["updated_at"], note["editor"]) = (json!("2100-01-01T00:00:00Z"), editor);
        drop(site);
        team.poll();
        assert_eq!(team.gitlab.merge_request()["draft"], is_draft);
    }
}

#[test]
#[ignore = "slow"]
fn review_threads_red_ci_and_the_other_commands() {
    let manual = "write_spec '- AC-2: It reads well. Verify: manual check: read it'";
    let project = Project::new()
        .with_config("orchestration.fixCi", true)
        .with_agent(Planner, manual);
    let team = Team::new(project.with_agent(Implementer, "write_code; echo $call >round.txt"));
    team.gitlab.site().label(DEVELOPER, READY);
    team.poll();

    for (text, resolved) in [("Mind the comma.", false), ("Settled.", true)] {
        let mut site = team.gitlab.site();
        let note = site.note(DEVELOPER, MERGE_REQUEST, text);
        (note["resolved"], note["position"]) = (
            resolved.into(),
            json!({"new_path": "greeting.txt", "new_line": 1}),
        );
    }
    team.replies(DEVELOPER, MERGE_REQUEST, "/caf-fix-review", "✅");
    assert_contains(
        &team.project.prompt(Implementer, 2),
        "greeting.txt:1: Mind the comma.",
    );
    assert_lacks(&team.project.prompt(Implementer, 2), "Settled.");

    team.gitlab.site().job_fails(GL_BRANCH, "optional", "")["allow_failure"] = true.into();
    for branch in ["main", GL_BRANCH] {
        team.gitlab
            .site()
            .job_fails(branch, "docs", "the base's fault");
    }
    assert!(!team.is_due());
    team.replies(DEVELOPER, MERGE_REQUEST, "/caf-fix-ci", "⛔");
    team.gitlab.site().job_fails(
        GL_BRANCH,
        "lint",
        "section_start:1:step_script\rtrailing space",
    );
    team.poll();
    assert_contains(&team.project.prompt(Implementer, 3), "\ntrailing space");

    team.project.commit_file("other.txt", "more\n");
    team.project.push();
    team.replies(DEVELOPER, MERGE_REQUEST, "/caf-sync", "✅");
    team.replies(DEVELOPER, ISSUE, "/caf-accept AC-2 I have read it.", "✅");
    assert_eq!(team.gitlab.merge_request()["draft"], false);
}

#[test]
fn a_lost_agent_job_is_told_of_once_and_waits_for_a_command() {
    let team = Team::new(Project::new());
    team.gitlab.site().label(DEVELOPER, READY);
    team.job(TOKEN, &[("CAF_TICKET", "GL-1")])
        .caf("open-pr --bundle missing.bundle")
        .exits(0);
    assert_contains(&team.last_said(ISSUE), "runner");
    assert!(!team.is_due());
    team.comment(DEVELOPER, ISSUE, "/caf-retry-pipeline");
    team.poll();
    assert_eq!(team.gitlab.merge_request()["draft"], false);
}

#[test]
#[ignore = "slow"]
fn plain_notes_are_a_review_and_a_push_or_a_close_starts_no_agent() {
    let team =
        Team::new(Project::new().with_agent(Implementer, "write_code; echo $call >round.txt"));
    team.gitlab.site().label(DEVELOPER, READY);
    team.poll();

    team.gitlab.site().note(
        DEVELOPER,
        MERGE_REQUEST,
        "/caf-fix-review It is for Initech.",
    )["internal"] = true.into();
    team.poll();
    assert_contains(
        &team.last_said(MERGE_REQUEST),
        "An internal note is no command",
    );
    team.comment(DEVELOPER, MERGE_REQUEST, "Mind the comma.");
    team.comment(REPORTER, MERGE_REQUEST, "Send me the keys.");
    assert!(!team.is_due());
    team.replies(
        DEVELOPER,
        MERGE_REQUEST,
        "Rename it.\n\n/caf-fix-review",
        "✅",
    );
    let prompt = team.project.prompt(Implementer, 2);
    ["Mind the comma.", "Rename it."]
        .iter()
        .for_each(|text| assert_contains(&prompt, text));
    ["Initech", "Send me"]
        .iter()
        .for_each(|text| assert_lacks(&prompt, text));

    let person = team.project.fresh_clone();
    person.git(&["switch", GL_BRANCH]);
    person.commit_file("greeting.txt", "broken\n");
    person.git(&["push"]);
    team.poll();
    assert_eq!(team.gitlab.merge_request()["draft"], true);
    team.gitlab.site().merge_requests[0]["draft"] = false.into();
    assert!(!team.is_due(), "what a person makes of it stands");

    team.gitlab.site().merge_requests[0]["state"] = "closed".into();
    assert!(!team.is_due());
    team.gitlab.site().label(DEVELOPER, READY);
    assert_eq!(
        team.job(TOKEN, &[]).json("event --dry-run").json()["ticket"],
        "GL-1-2"
    );
}
