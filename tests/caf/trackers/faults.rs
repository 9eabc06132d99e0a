use super::*;
use crate::support::http::{Fault, Reply};

/// In the request that posts a comment.
fn posting(kind: Kind) -> &'static str {
    if kind == Kind::Linear {
        "commentCreate"
    } else {
        "POST /rest/api/3/issue/ENG-12/comment"
    }
}

fn rate_limit(kind: Kind, seconds: i64) -> Fault {
    let reset = jiff::Timestamp::now().as_millisecond() + seconds * 1000;
    Fault::Instead(match kind {
        Kind::Linear => Reply::json(
            400,
            json!({"errors": [{"message": "Slow down", "extensions": {"code": "RATELIMITED"}}]}),
        )
        .with("X-RateLimit-Requests-Reset", &reset.to_string()),
        Kind::Jira => Reply::json(429, json!({})).with("Retry-After", &seconds.to_string()),
    })
}

#[test]
#[ignore = "slow"]
fn limits_and_lost_replies_post_nothing_twice() {
    with_each_tracker(Project::new, |team| {
        let (tracker, laptop, kind) = (&team.tracker, team.laptop(), team.tracker.kind);
        tracker.inject(posting(kind), rate_limit(kind, 1200));
        laptop
            .caf("run --issue ENG-12")
            .refuses("rate limit; repeat the command in 2");
        assert_eq!(
            (tracker.signs().as_str(), &team.github.pull()["draft"]),
            ("", &json!(false))
        );

        tracker.inject(posting(kind), rate_limit(kind, 0));
        tracker.inject(
            posting(kind),
            Fault::Instead(Reply::error(502, "Bad gateway")),
        );
        tracker.inject(posting(kind), Fault::LostReply);
        laptop.json("run ENG-12").exits(0).stands("done", None);
        assert_eq!((tracker.signs().as_str(), laptop.calls().len()), ("✅", 3));
    });
}

#[test]
fn a_link_that_linear_refuses_stops_nothing() {
    let team = Team::new(Kind::Linear, Project::new());
    let errors = json!({"errors": [{"message": "Forbidden", "extensions": {"userPresentableMessage": "It needs the scope write."}}]});
    let refusal = Reply::json(403, errors).with("X-RateLimit-Requests-Reset", "99999999999999");
    team.tracker
        .inject("attachmentCreate", Fault::Instead(refusal));
    team.laptop()
        .caf("run --issue ENG-12")
        .exits(0)
        .says("It needs the scope write.");
    assert_eq!(team.tracker.signs(), "✅");
}

#[test]
fn jira_names_a_missing_scope_and_shows_no_comment_of_cafs_to_a_customer() {
    let team = Team::new(Kind::Jira, Project::new());
    let (laptop, refusal) = (
        team.laptop(),
        Reply::error(401, "Unauthorized; scope does not match"),
    );
    team.tracker
        .inject(posting(Kind::Jira), Fault::Instead(refusal));
    laptop.caf("run --issue ENG-12").refuses("write:jira-work");
    laptop.caf("run ENG-12").exits(0);
    assert!(team.tracker.board().ticket(TICKET).comments[0].internal);
}

#[test]
#[ignore = "slow"]
fn a_schedule_posts_what_a_rate_limit_put_off() {
    let team = Team::new(Kind::Jira, Project::new().with_agent(Planner, ASK_QUESTION));
    let given = team.given(TICKET);
    team.tracker.make_ready(TICKET, Who::Member);
    let bundle = team.actions(&given).agent_job(&schedule()).bundle;
    // The questions, and then both tries to tell of the failure.
    (0..3).for_each(|_| {
        team.tracker
            .inject(posting(Kind::Jira), rate_limit(Kind::Jira, 1200))
    });
    team.actions(&given)
        .publishing_job(&schedule(), &bundle)
        .exits(1);
    team.poll(&[TICKET]);
    assert_eq!(
        (team.tracker.signs().as_str(), team.project.calls()),
        ("❓", vec![Planner])
    );
    team.poll(&[]);
}

#[test]
fn a_wrong_token_or_a_missing_ticket_is_named_before_any_agent_runs() {
    with_each_tracker(Project::new, |team| {
        let (name, _) = team.tracker.login().last().unwrap();
        team.laptop()
            .with_variable(name, "")
            .caf("run --issue ENG-12")
            .refuses(name);
        let run = team
            .laptop()
            .with_variable(name, "dummy-wrong-token")
            .caf("-v run --issue ENG-12")
            .refuses("wrong");
        assert_lacks(&run.stderr, "dummy-wrong-token");
        team.laptop()
            .caf("run --issue ENG-99")
            .refuses("has no issue ENG-99");
        let gone = if team.tracker.kind == Kind::Linear {
            "Trash"
        } else {
            "Done"
        };
        team.tracker
            .change(TICKET, Who::Member, Change::State(gone.into()));
        team.laptop()
            .caf("run --issue ENG-12")
            .refuses("closed, archived or deleted");
        assert_eq!(team.project.calls(), []);
    });
}

#[test]
fn a_ticket_that_is_deleted_under_way_costs_no_work() {
    with_each_tracker(Project::new, |team| {
        team.laptop()
            .caf("run --issue ENG-12 --until open-pr")
            .exits(0);
        team.tracker.board().tickets.clear();
        team.laptop()
            .caf("run ENG-12")
            .refuses("has no issue ENG-12");
        assert_contains(team.github.pull()["body"].as_str().unwrap(), "PASS: 1");
    });
}

#[test]
#[ignore = "slow"]
fn only_the_team_can_make_a_command_look_answered() {
    with_each_tracker(
        || Project::new().with_config("spec.approval", "always"),
        |team| {
            team.laptop().caf("run --issue ENG-12").exits(4);
            team.tracker.comment(Who::Member, "/caf-approve-spec");
            let id = team
                .tracker
                .board()
                .ticket(TICKET)
                .comments
                .last()
                .unwrap()
                .id
                .clone();
            for mark in [format!("reply-{id}"), format!("reply-jira-{id}")] {
                team.tracker
                    .comment(Who::Guest, &format!("Done.\n\n`caf:{mark}`"));
            }
            team.laptop().json("run ENG-12").stands("done", None);
        },
    );
}
