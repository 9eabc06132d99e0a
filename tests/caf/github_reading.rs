//! What caf makes of GitHub's issue events, edits, permissions and review threads.

use crate::support::github::*;
use crate::support::*;

type Act<'a> = &'a dyn Fn(&FakeGitHub);

const READY: &str = "ready-for-ai";

#[test]
fn a_label_counts_only_from_a_writer_and_on_text_that_a_writer_saw() {
    let unreadable = |github: &FakeGitHub| {
        github.inject("GET /permission", Fault::Instead(Reply::error(403, "No")))
    };
    let cases: [(&str, Act, bool); 10] = [
        ("nothing", &|_| {}, true),
        (
            "a writer's edits",
            &|github| github.edit_body(MAINTAINER, 42, "More."),
            true,
        ),
        (
            "another label",
            &|github| drop(github.label(OUTSIDER, 42, "bug")),
            true,
        ),
        (
            "the label again",
            &|github| drop(github.label(OUTSIDER, 42, READY)),
            false,
        ),
        (
            "no label",
            &|github| github.hub().set_labels(42, &[]),
            false,
        ),
        (
            "a title",
            &|github| github.edit_title(AUTHOR, 42, "Other"),
            false,
        ),
        (
            "an App of the same name",
            &|github| github.edit_body("maintainer[bot]", 42, "Other."),
            false,
        ),
        (
            "an edit on the second page",
            &|github| {
                [AUTHOR, MAINTAINER, MAINTAINER]
                    .into_iter()
                    .for_each(|user| github.edit_body(user, 42, user))
            },
            false,
        ),
        (
            "lost access",
            &|github| github.hub().permissions.clear(),
            false,
        ),
        ("an unreadable permission", &unreadable, false),
    ];
    let project = Project::new();
    for (then, act, starts) in cases {
        let github = FakeGitHub::start(&project);
        github.label(OUTSIDER, 42, READY);
        github.edit_title(AUTHOR, 42, "Greet everyone");
        github.edit_body(AUTHOR, 42, "Say hello.");
        let event = github.label(MAINTAINER, 42, READY);
        act(&github);
        let run = github
            .actions(&project)
            .checkout(&event, READ_TOKEN)
            .json("event")
            .exits(0);
        assert_eq!(run.json()["armed"], starts, "after {then}\n{run}");
        assert!(github.count("GET /maintainer/permission") <= 1);
    }
}

#[test]
#[ignore = "slow"]
fn the_implementer_gets_every_unresolved_review_comment_in_order() {
    let project = Project::new();
    let github = FakeGitHub::start(&project);
    let actions = github.actions(&project);
    actions.run(&github.label(MAINTAINER, 42, READY));

    let remarks = [(3, "One."), (2, "Two."), (3, "Three."), (3, "Four.")];
    remarks
        .iter()
        .for_each(|(line, body)| github.review(MAINTAINER, 100, ("greeting.txt", *line), body));
    github.review(MAINTAINER, 100, ("greeting.txt", 1), "Settled.");
    github.resolve(100, ("greeting.txt", 1));
    github.review("maintainer[bot]", 100, ("greeting.txt", 2), "From an App.");
    github.review_unsent(MAINTAINER, 100, ("greeting.txt", 2), "Half a thought.");
    let edited = github.comment(MAINTAINER, 100, "Thanks.");
    github.edit_comment(&edited, "/caf-fix-review Slipped in.");
    actions.run(&github.comment(MAINTAINER, 100, "/caf-fix-review"));

    let prompt = project.prompt(Implementer, 2);
    let places = remarks.map(|(line, body)| prompt.find(&format!("greeting.txt:{line}: {body}")));
    assert!(places[0].is_some() && places.is_sorted(), "{prompt}");
    ["Settled.", "From an App.", "Half a thought.", "Slipped in."]
        .iter()
        .for_each(|text| assert_lacks(&prompt, text));
    assert_contains(&github.replies(100)[0], "edited");
}
