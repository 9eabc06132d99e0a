//! What a maintainer reads, and what becomes of their own edits.

use regex::Regex;

use crate::support::github::MAINTAINER;
use crate::support::hosted::*;
use crate::support::*;

const SPEC_WITH_DOUBTS: &str = "write_spec '## Outcome' 'Everyone is greeted,' 'not only the reader.' \
    '## 3. Constraints and Assumptions' '- The rate is 20 percent.' '## Open Questions' \
    '- Q-1 [BLOCKING] May the old greeting go? — Answer:' '- Q-2 [NON-BLOCKING] A full stop? Assumed: no. — Answer:'";

#[test]
#[ignore = "slow"]
fn a_ready_pull_request_has_the_guesses_and_says_whose_word_each_is() {
    let implementer = "write_code; echo 'left-pad==2.0' >requirements.txt
        write_report SUCCESS '## Summary' 'The greeting names the world. Callers that match it exactly break.'";
    let review = "write_review APPROVE 'The rate is a guess; confirm it before merging.' '## Must fix' 'None.' '## Suggestions' '- Name it.'";
    let project = Project::new()
        .with_file("requirements.txt", "left-pad==1.0\n")
        .with_config("checks", json!(["test -f greeting.txt"]))
        .with_call(Planner, 1, SPEC_WITH_DOUBTS)
        .with_agent(Planner, "set_status DRAFT")
        .with_agent(Implementer, implementer)
        .with_agent(Reviewer, review);
    let hosted = Hosted::started(project, "waiting");
    hosted.obeys(
        MAINTAINER,
        ISSUE,
        "/caf-answer Q-1: Yes, though that breaks callers.",
    );
    insta::assert_snapshot!(
        Regex::new(r"[0-9a-f]{12,}|127\.0\.0\.1:\d+")
            .unwrap()
            .replace_all(&hosted.body(), "…")
    );
}

#[test]
fn a_long_account_is_folded() {
    let many = |text: &str| format!("$(seq 60 | sed 's/.*/- {text}/')");
    let project = Project::new()
        .with_agent(
            Planner,
            &format!(
                "write_spec \"{}\"",
                many("AC-1&: It holds. Verify: automated test tests\\/greeting.sh")
            ),
        )
        .with_agent(
            Reviewer,
            &format!(
                "write_review APPROVE \"{}\"",
                many("Suggestion &, which is not at all a short one.")
            ),
        );
    project.machine.add_system_program("seq");
    let body = project.run().exits(0).body();
    let shown = Regex::new("(?s)<details>.*?</details>")
        .unwrap()
        .replace_all(&body, "");
    assert!(
        shown.lines().filter(|line| !line.is_empty()).count() < 25
            && shown.contains("Suggestion 1,"),
        "{shown}"
    );
    assert!(
        body.contains("Suggestion 20,") && body.contains("| AC-160 | PASS"),
        "{body}"
    );
}

#[test]
#[ignore = "slow"]
fn a_draft_leads_with_the_cause_and_the_way_on_and_has_one_table() {
    for (role, script, cause) in [
        (Implementer, WRONG_CODE, "wrong greeting: goodbye"),
        (Planner, MANUAL_SPEC, "Nothing was proved"),
        (
            Reviewer,
            ASK_FOR_CHANGES,
            "> **Reviewer:** Explain the comma.",
        ),
    ] {
        let body = Project::new()
            .with_agent(role, script)
            .run()
            .exits(5)
            .body();
        let blocks: Vec<_> = body.split("\n\n").collect();
        assert!(
            blocks[1].starts_with("⛔") && blocks[2].starts_with("**How to go on:**"),
            "{body}"
        );
        assert_contains(body.split_once("| AC | Status").unwrap().0, cause);
        assert_eq!(
            (
                body.matches("| AC-1 |").count(),
                body.matches(cause).count()
            ),
            (1, 1),
            "{body}"
        );
    }
}

#[test]
fn notes_on_earlier_code_are_not_shown() {
    let project = Project::new()
        .with_agent(Reviewer, "write_review APPROVE 'All is well.'")
        .done();
    project.commit_file("other.txt", "x\n");
    assert_lacks(&project.json("open-pr").exits(3).body(), "All is well.");
}

#[test]
#[ignore = "slow"]
fn a_persons_edits_to_the_title_and_the_body_survive() {
    for has_drafts in [true, false] {
        let hosted = Hosted::new(
            Project::new()
                .with_call(Implementer, 1, WRONG_CODE)
                .with_call(Implementer, 2, WRONG_CODE),
        );
        hosted.github.hub().has_drafts = has_drafts;
        hosted.run(&hosted.label());
        let body = hosted
            .whole_body()
            .replace("Closes #42", "Part of #42")
            .replace("| FAIL |", "| FAIL, sadly |");
        let body = format!("{body}\n\n- [x] Deploy after Friday").replace('\n', "\r\n");
        {
            let pull = &mut hosted.github.hub().pulls[0];
            let title = pull["title"]
                .as_str()
                .unwrap()
                .replace(TITLE, "feat: greet everyone");
            (pull["title"], pull["body"]) = (title.into(), body.into());
        }
        hosted.obeys(MAINTAINER, PULL, "/caf-retry-pipeline");
        let body = hosted.body();
        assert!(
            body.starts_with("## AC Summary\nPASS: 1 · FAIL: 0") && !body.contains("Closes"),
            "{body}"
        );
        for kept in [
            "Part of #42",
            "- [x] Deploy after Friday",
            "since rewritten:**\n\n| AC-1 | FAIL, sadly |",
        ] {
            assert_contains(&body, kept);
        }
        assert_eq!(hosted.github.pull()["title"], "GH-42: feat: greet everyone");
        let writes = hosted.github.writes();
        hosted.local().caf("open-pr GH-42").exits(0);
        assert_eq!(hosted.github.writes(), writes);
    }
}

#[test]
#[ignore = "slow"]
fn cafs_own_text_gives_way_to_a_persons_at_the_size_limit() {
    let noisy = "write_code goodbye; sed -i '1i yes | head -n 30000' tests/greeting.sh";
    let project = Project::new()
        .with_call(Implementer, 2, noisy)
        .with_call(Implementer, 3, noisy);
    ["yes", "head"]
        .into_iter()
        .for_each(|name| project.machine.add_system_program(name));
    let hosted = Hosted::started(
        project.with_agent(
            Reviewer,
            "write_review APPROVE \"$(yes 'A remark.' | head -n 900 | sed G)\"",
        ),
        "done",
    );
    let mine = "Mine. ".repeat(10_200);
    hosted.github.hub().pulls[0]["body"] = format!("{}\n\n{mine}", hosted.whole_body()).into();
    hosted.obeys(MAINTAINER, PULL, "/caf-fix-review Again.");
    assert!(
        hosted
            .body()
            .starts_with("## AC Summary\nPASS: 0 · FAIL: 1")
            && hosted.body().contains(mine.trim())
    );
}

#[test]
fn a_draft_that_a_person_made_of_a_finished_pull_request_stays_one() {
    let hosted = Hosted::started(Project::new(), "done");
    hosted.github.hub().pulls[0]["draft"] = true.into();
    hosted.local().caf("open-pr GH-42").exits(0);
    assert_eq!(hosted.github.pull()["draft"], true);
}
