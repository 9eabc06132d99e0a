//! The tester: what it sees, what it may write, and what comes of its tests.

use crate::support::*;

const TAGS: &str = "def remove(tags, query):\n    return tags\n";
const SPEC: &str = "write_criteria '- AC-1: The tags that a search finds are removed. Verify: automated test `tests/test_tags.py::test_removes`'";
/// It removes every unused tag, and tests just that.
const MISREAD: &str = r#"
printf 'def remove_found(tags, query):\n    """All unused."""\n    return [tag for tag in tags if tag[1]]\n' >tags.py
mkdir -p tests
printf 'import tags\n\ndef test_removes():\n    assert tags.remove_found([("old", 0)], "old") == []\n' >tests/test_tags.py"#;
const RIGHT: &str = r"printf 'def remove_found(tags, query):\n    return [tag for tag in tags if query not in tag[0]]\n' >tags.py";
const BLIND: &str = r#"mkdir -p tests
cat >tests/test_found.py <<'END'
import tags

def test_found_goes():
    assert tags.remove_found([("old", 0)], "old") == []

def test_others_stay():
    assert tags.remove_found([("new", 0)], "old") == [("new", 0)]

def test_gives_a_tuple():
    assert tags.remove_found([], "old") == ()
END
printf 'import guessed\n\ndef test_guess():\n    assert guessed.it()\n' >tests/test_guess.py"#;
const FAILS: &str =
    "mkdir -p tests; echo 'grep -q moon greeting.txt || { echo no moon; exit 1; }' >tests/moon.sh";

fn with_tester() -> Project {
    Project::new().with_config("agents.tester.enabled", true)
}

#[test]
#[ignore = "needs pytest"]
fn a_misread_ticket_ends_in_a_rework_and_then_in_right_code() {
    let project = with_tester()
        .with_tool("python3")
        .with_tool("pytest")
        .with_config("checks", json!(["python3 -m pytest"]))
        .with_config("agents.validator.mutants", "off")
        .with_files(&[("tags.py", TAGS), ("conftest.py", "")])
        .with_agent(Planner, SPEC)
        .with_call(Implementer, 1, MISREAD)
        .with_call(Implementer, 2, RIGHT)
        .with_agent(Tester, BLIND)
        .with_call(Reviewer, 1, "write_review APPROVE '- BT-1: CODE_WRONG - new is not found' '- BT-2: TEST_WRONG'")
        .with_call(Reviewer, 2, "write_review APPROVE '- BT-1: TEST_WRONG - nobody asks for a tuple' '- AC-1: DOES_NOT_ASSERT - one tag only'");
    let run = project
        .run()
        .exits(0)
        .warns("blind-test-fails")
        .warns("proof-doubted")
        .has(json!({
            "counters": {"reviewer": 1},
            "blindTests": [
                {"name": "test_gives_a_tuple", "status": "FAIL", "ruling": {"word": "TEST_WRONG"}},
                {"status": "PASS", "withoutChange": "errors"},
                {"name": "test_others_stay", "status": "PASS"},
                {"path": "tests/test_guess.py", "status": "UNVERIFIED"},
            ],
        }));
    assert_eq!(
        project.calls(),
        [
            Planner,
            Implementer,
            Tester,
            Reviewer,
            Implementer,
            Reviewer
        ]
    );
    let prompt = project.prompt(Tester, 1);
    assert_contains(&prompt, "tags.py\n    def remove_found(tags, query)\n");
    assert_lacks(&prompt, "unused");
    assert_contains(
        &project.prompt(Reviewer, 1),
        "BT-1: tests/test_found.py::test_others_stay",
    );
    let joined = project.read("tests/test_found.py");
    assert!(
        joined.contains("test_others_stay")
            && !joined.contains("tuple")
            && !project.exists("tests/test_guess.py")
    );
    let trailers = project.git(&["log", "--format=%(trailers)", "--", "tests/test_found.py"]);
    assert_eq!(trailers, "Assisted-by: command as tester");
    for part in [
        "**2 of 3 passed**",
        "An earlier version of the code failed the tester's `tests/test_found.py::test_others_stay`",
        "the test is wrong.**\n\n> **Reviewer:** nobody asks for a tuple\n\n```text\ndef test_gives_a_tuple",
        "| AC-1 | PASS | The tags that a search finds are removed. | ⚠️ **The reviewer finds that the test does not assert this.** one tag only",
        "`tests/test_tags.py:3`",
        "```text\nassert tags.remove_found([(\"old\", 0)], \"old\") == []\n```",
    ] {
        assert_contains(&run.body(), part);
    }
}

#[test]
#[ignore = "needs go"]
fn one_file_does_not_void_its_folder_and_a_cut_that_breaks_a_file_is_left_to_the_implementer() {
    let test = |name: &str, imports: &str, body: &str| {
        format!(
            "printf 'package shop\\nimport (\\n\"testing\"\\n{imports})\\n{body}\\n' >{name}_test.go\n"
        )
    };
    let double = |of: u8| {
        format!(
            "func TestDouble(t *testing.T) {{\\n\\tif Double({of}) != {} {{ t.Fail() }}\\n}}",
            2 * of
        )
    };
    let code = |how: &str| {
        format!("printf 'package shop\\nfunc Double(n int) int {{ return {how} }}\\n' >shop.go\n")
    };
    let wrong = "\\nfunc TestType(t *testing.T) {\\n\\tt.Error(reflect.TypeOf(Double(1)))\\n}";
    let tester = test("three", "\"reflect\"\\n", &(double(3) + wrong))
        + &test("guess", "", "func TestGuess(t *testing.T) { Guess() }");
    let project = with_tester()
        .with_tool("go")
        .with_config("agents.validator.mutants", "off")
        .with_files(&[("go.mod", "module shop\n"), ("shop.go", "package shop\n")])
        .with_agent(
            Planner,
            "write_criteria '- AC-1: It doubles. Verify: automated test `two_test.go::TestDouble`'",
        )
        .with_call(
            Implementer,
            1,
            &(code("n * n") + &test("two", "", &double(2))),
        )
        .with_call(
            Implementer,
            2,
            &(code("n + n") + "grep -q TestType three_test.go; rm three_test.go"),
        )
        .with_agent(Tester, &tester)
        .with_call(
            Reviewer,
            1,
            "write_review APPROVE '- BT-1: CODE_WRONG' '- BT-2: TEST_WRONG'",
        )
        .with_call(Reviewer, 2, "write_review APPROVE '- BT-1: TEST_WRONG'");
    project
        .run()
        .exits(0)
        .has(json!({"counters": {"reviewer": 1}}));
    assert_contains(
        &project.prompt(Implementer, 2),
        "remove any that is in those files: three_test.go::TestType",
    );
}

#[test]
fn a_disputed_test_goes_with_a_persons_note_and_joining_replaces_nobodys_file() {
    let tester = format!("{FAILS}; echo 'the tester' >tests/data.txt");
    let project = with_tester()
        .with_agent(Tester, &tester)
        .with_call(Reviewer, 1, "write_review APPROVE '- BT-1: NEEDS_HUMAN'")
        .with_call(Reviewer, 2, "write_review APPROVE '- BT-1: CODE_WRONG'")
        .with_call(Implementer, 2, "echo mine >tests/data.txt")
        .with_call(Implementer, 3, "echo moon >>greeting.txt");
    project.run().exits(5);
    project.json("resume -m 'The test is right' --run").exits(0);
    assert_contains(&project.prompt(Implementer, 2), "grep -q moon greeting.txt");
    assert!(project.exists("tests/moon.sh"));
    assert_eq!(project.read("tests/data.txt"), "mine\n");
}

#[test]
#[ignore = "slow"]
fn the_time_of_its_tests_is_part_of_the_tickets() {
    let project = with_tester().with_agent(Tester, "mkdir -p tests; echo 'sleep 1' >tests/slow.sh");
    project.machine.add_system_program("sleep");
    let state: Value = serde_json::from_str(&project.done().read(STATE)).unwrap();
    let of_review = state["history"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|decision| decision["step"] == "review");
    assert!(
        of_review
            .filter_map(|decision| decision["seconds"].as_f64())
            .any(|seconds| seconds >= 2.0),
        "{state}"
    );
}

#[test]
fn neither_the_tester_nor_the_implementer_can_reach_the_others_work() {
    let search = |word: &str| {
        format!(
            r#"git log --all --patch >"$TMPDIR/seen"; git cat-file --batch-all-objects --batch >>"$TMPDIR/seen"
            grep -q hello "$TMPDIR/seen"; git diff HEAD >>"$TMPDIR/seen"
            git --git-dir="$agent/../work/.git" log --all --patch >>"$TMPDIR/seen" 2>&1 || true
            if grep -rqs '{word}' "$TMPDIR/seen" . "$agent/../home/caf-labs" "$agent/calls/$CAF_ROLE.$call.prompt"; then exit 9; fi
            "#
        )
    };
    let project = with_tester()
        .with_config("orchestration.jobAttempts", 1)
        .with_call(Implementer, 1, "write_code; echo 'a secret way' >way.txt")
        .with_agent(
            Tester,
            &(search("secret wa[y]")
                + "mkdir tests; echo 'grep -q world greeting.txt # hidden test' >tests/world.sh"),
        )
        .with_call(
            Implementer,
            2,
            &(search("hidden tes[t]") + "echo more >way.txt"),
        )
        .done();
    project.commit_file(".caf/tasks/T-1/design.md", "Nothing.\n");
    project.push();
    let clone = project.fresh_clone();
    let run = clone.json("resume T-1 -m More --run").exits(0);
    assert_contains(
        &run.body(),
        "**1 of 1 passed**. Without the change, 1 of those would not.",
    );
    assert_eq!(
        (project.calls_of(Tester), clone.exists("tests/world.sh")),
        (1, false)
    );
}

#[test]
#[ignore = "slow"]
fn a_failure_needs_a_ruling_and_only_a_wrong_test_lets_the_ticket_through() {
    for (review, code, reviews, said) in [
        ("write_review APPROVE", 5, 2, "No reviewer has ruled on it."),
        (
            "write_review APPROVE '- BT-1: NEEDS_HUMAN'",
            5,
            1,
            "leaves it to you",
        ),
        (
            "write_review APPROVE '- BT-1: TEST_WRONG'",
            0,
            1,
            "the test is wrong",
        ),
    ] {
        let project = with_tester()
            .with_agent(Tester, FAILS)
            .with_agent(Reviewer, review);
        let run = project.run().exits(code).warns("blind-test-fails");
        assert_contains(&run.body(), said);
        assert_contains(&project.prompt(Reviewer, 1), "no moon");
        assert_eq!(
            (project.calls_of(Reviewer), project.calls_of(Implementer)),
            (reviews, 1)
        );
    }
}

#[test]
fn a_test_that_the_implementer_weakens_is_run_as_the_tester_wrote_it() {
    let project = with_tester()
        .with_agent(Tester, FAILS)
        .with_call(
            Implementer,
            2,
            "grep -q moon tests/moon.sh; echo 'grep -q world greeting.txt' >tests/moon.sh",
        )
        .with_agent(Reviewer, "write_review APPROVE '- BT-1: CODE_WRONG'");
    let run = project.run().exits(5).warns("blind-test-fails");
    assert_contains(&run.body(), "the code is wrong");
}

#[test]
fn the_tester_may_write_only_new_tests_and_is_asked_once_more() {
    let project = with_tester()
        .with_file("tests/old.sh", "true\n")
        .with_call(Tester, 1, "echo x >greeting.txt; echo x >code.py; echo false >tests/old.sh; echo false >tests/greeting.sh");
    project
        .run()
        .exits(0)
        .warns("write-undone")
        .has(json!({"blindTests": [{"path": "tests/world.sh"}]}));
    assert_contains(
        &project.prompt(Tester, 2),
        "code.py, greeting.txt, tests/greeting.sh",
    );
    assert_eq!(
        (project.read("tests/old.sh"), project.exists("code.py")),
        ("true\n".into(), false)
    );

    let run = with_tester().with_agent(Tester, "true").run().exits(0);
    assert_contains(&run.body(), "The tester left no test that caf could run");
}

#[test]
#[ignore = "slow"]
fn tests_are_written_once_for_a_spec_and_not_for_a_refactoring() {
    let project = with_tester()
        .with_config("orchestration.restartFrom", "step")
        .with_call(Reviewer, 1, CRASH)
        .done();
    assert_eq!(project.calls()[2..], [Tester, Reviewer, Reviewer]);
    project.edit_spec();
    project.carry_on().exits(0);
    assert_eq!(project.calls_of(Tester), 2);

    let refactoring = "write_spec; set_status 'DRAFT\\nKind: refactor'";
    assert_eq!(
        with_tester()
            .with_agent(Planner, refactoring)
            .done()
            .calls_of(Tester),
        0
    );
}
