//! Schedules and dispatches, through the workflow's jobs.

use super::*;
use crate::support::github::MAINTAINER;
use crate::support::hosted::{PULL, READY};

#[test]
#[ignore = "slow"]
fn a_schedule_takes_a_ticket_through_with_no_token_in_the_agents_steps() {
    // The planner's second spec is unusable too, so that the gate runs again in the step for rework.
    let project = || {
        Project::new()
            .with_call(Planner, 1, "true")
            .with_call(Planner, 2, "write_criteria ''")
    };
    with_each_tracker(project, |team| {
        let tracker = &team.tracker;
        team.poll(&[]);
        tracker.comment(Who::Member, "Use a comma.");
        tracker.change(TICKET, Who::Member, Change::Label("spec-approval".into()));
        tracker.make_ready(TICKET, Who::Member);
        team.poll(&[TICKET]);
        assert_eq!(
            (tracker.signs().as_str(), team.project.calls()),
            ("T", vec![Planner; 3])
        );
        assert_contains(&team.project.prompt(Planner, 3), "Use a comma.");
        tracker.comment(Who::Member, "Nice spec.");
        team.poll(&[]);

        tracker.comment(Who::Guest, "/caf-approve-spec");
        team.poll(&[TICKET]);
        tracker.board().ticket(TICKET).labels.clear();
        team.poll(&[TICKET]);
        assert_eq!(
            (tracker.signs().as_str(), &team.github.pull()["draft"]),
            ("T⛔✅", &json!(false))
        );
        assert_contains(&team.project.prompt(Reviewer, 1), "Nice spec.");
        assert_lacks(
            &team.project.remote_git(&[
                "show",
                "ai-agent/ENG-12:.caf/tasks/ENG-12/orchestration-state.json",
            ]),
            "Nice",
        );
        team.poll(&[]);

        team.project
            .script(Implementer, "echo more >notes.txt; write_report SUCCESS");
        team.run(
            &team
                .github
                .comment(MAINTAINER, PULL, "/caf-fix-review Add notes."),
            &[TICKET],
        );
        assert_eq!(
            (
                tracker.signs().as_str(),
                tracker.board().ticket(TICKET).links.len()
            ),
            ("T⛔✅✅", 1)
        );
        team.github.close(PULL);
        team.poll(&[]);
    });
}

#[test]
#[ignore = "slow"]
fn only_a_member_makes_a_ticket_ready_and_a_dispatch_only_says_where_to_look() {
    with_each_tracker(Project::new, |team| {
        let tracker = &team.tracker;
        team.run(&dispatch("eng-12"), &[TICKET]);
        for name in ["OPS-1", "$(id)", "../ENG-12"] {
            team.run(&dispatch(name), &[]);
        }
        for (key, creator) in [
            ("ENG-1", Who::Guest),
            ("ENG-2", Who::Member),
            ("ENG-3", Who::Member),
            ("OPS-1", Who::Member),
        ] {
            tracker.create(key, creator);
            tracker.board().ticket(key).labels.push(READY.into());
        }
        tracker.change("ENG-2", Who::Guest, Change::Edit);
        tracker.change("ENG-3", Who::App, Change::State(READY_STATE.into()));
        team.poll(&["ENG-1", "ENG-2", "ENG-3"]);
        team.poll(&[]);
        assert_eq!(
            (team.project.calls(), tracker.signs()),
            (vec![], String::new())
        );
        assert_contains(&tracker.said_on("ENG-2").concat(), "has edited it");

        tracker.change("ENG-2", Who::Member, Change::Label(READY.into()));
        let event = Event {
            name: "repository_dispatch".into(),
            payload: json!({"client_payload": {"ticket": "ENG-2"}}),
        };
        team.run(&event, &["ENG-2"]);
        assert_eq!(team.github.pull()["head"]["ref"], "ai-agent/ENG-2");
    });
}

#[test]
#[ignore = "slow"]
fn a_run_that_fails_is_not_repeated_until_someone_asks() {
    let team = Team::new(Kind::Linear, Project::new());
    let (tracker, given) = (&team.tracker, team.given(TICKET));
    tracker.make_ready(TICKET, Who::Member);
    team.actions(&given)
        .publishing_job(&schedule(), "/no/bundle".as_ref())
        .exits(0);
    assert_contains(&tracker.last_said(), "runner was lost");
    team.poll(&[]);

    tracker.comment(Who::Member, "/caf-retry-pipeline");
    team.find(&schedule()).has(json!({"tickets": [TICKET]}));
    let actions = team.actions(&given);
    let bundle = actions.agent_job(&schedule()).bundle;
    let expired = actions
        .logged_in(actions.checkout(&schedule(), TOKEN))
        .with_variable("GITHUB_TOKEN", "dummy-expired");
    expired
        .caf(&format!("open-pr --bundle {}", bundle.display()))
        .exits(1);
    assert_contains(&tracker.last_said(), "could not be published");
    team.poll(&[]);

    tracker.comment(Who::Member, "/caf-retry-pipeline");
    team.poll(&[TICKET]);
    assert_eq!(team.github.pull()["draft"], false);
    team.poll(&[]);
}

#[test]
fn a_deleted_ticket_holds_up_no_other() {
    let team = Team::new(
        Kind::Jira,
        Project::new().with_config("spec.approval", "always"),
    );
    team.tracker.make_ready(TICKET, Who::Member);
    // With no name, both jobs take the first ticket.
    team.actions(&team.project)
        .run(&schedule())
        .publishing
        .has(json!({"ticket": TICKET, "status": "waiting"}));
    team.tracker.board().tickets.clear();
    team.tracker.create("ENG-13", Who::Member);
    team.tracker.make_ready("ENG-13", Who::Member);
    team.find(&schedule())
        .exits(0)
        .has(json!({"tickets": ["ENG-13"]}))
        .says("Jira has no issue ENG-12");
}

#[test]
#[ignore = "slow"]
fn the_parent_and_the_criteria_in_a_field_reach_the_planner_unless_an_outsider_has_edited_them_since()
 {
    with_each_tracker(Project::new, |team| {
        let tracker = &team.tracker;
        tracker.create("ENG-1", Who::Member);
        {
            let mut board = tracker.board();
            board.ticket("ENG-1").description = board.text("All greetings are in English.");
            let fields = [
                ("Done when", board.text("It has a comma.")),
                ("Acceptance Criteria", json!("It is short.")),
                ("Internal notes", board.text("A hidden word.")),
                ("Rank", json!("0|hidden")),
            ];
            board.ticket(TICKET).fields = fields.into();
            board.ticket(TICKET).parent = Some("ENG-1");
        }
        tracker.make_ready(TICKET, Who::Member);
        tracker.change("ENG-1", Who::Guest, Change::Edit);
        team.poll(&[TICKET]);
        assert_contains(&tracker.last_said(), "outside the team has edited it");
        tracker.make_ready(TICKET, Who::Member);
        team.poll(&[TICKET]);
        let prompt = team.project.prompt(Planner, 1);
        assert_contains(&prompt, "All greetings are in English.");
        assert_lacks(&prompt, "hidden");
        for part in [
            "## Done when\n\nIt has a comma.",
            "## Acceptance Criteria\n\nIt is short.",
        ] {
            assert_eq!(
                prompt.contains(part),
                tracker.kind == Kind::Jira,
                "{prompt}"
            );
        }
    });
}
