//! Tickets in the states that many tests start from.

use super::*;

pub const SPEC: &str = ".caf/tasks/T-1/requirements.md";
pub const STATE: &str = ".caf/tasks/T-1/orchestration-state.json";

pub const CRASH: &str = "echo 'out of cheese' >&2; exit 7";
pub const HANG: &str = "sleep 300";
pub const WRONG_CODE: &str = "write_code goodbye";
pub const ASK_FOR_CHANGES: &str = "write_review CHANGES_REQUESTED '- Explain the comma.'";
pub const MANUAL_SPEC: &str =
    "write_criteria '- AC-1: It sounds friendly. Verify: manual: read it aloud'";
pub const ASK_QUESTION: &str =
    "write_spec '## 5. Open Questions' '- Q-1 [BLOCKING] Which language? — Answer:'
set_status NEEDS_CLARIFICATION";

impl Project {
    #[track_caller]
    pub fn at(self, step: &str) -> Self {
        self.run_until(step).exits(0);
        self
    }

    #[track_caller]
    pub fn done(self) -> Self {
        self.run().exits(0).stands("done", None);
        self
    }

    #[track_caller]
    pub fn waiting_for_approval(self) -> Self {
        let project = self.with_config("spec.approval", "always");
        project
            .run()
            .exits(4)
            .has(json!({"status": "waiting", "waitingFor": "spec-approval"}));
        project
    }

    /// The planner has asked Q-1, and will go on with its draft.
    #[track_caller]
    pub fn waiting_for_answer(self) -> Self {
        let project =
            self.with_call(Planner, 1, ASK_QUESTION)
                .with_call(Planner, 2, "set_status DRAFT");
        project
            .run()
            .exits(4)
            .has(json!({"status": "waiting", "waitingFor": "clarify"}));
        project
    }

    /// The implementer got it wrong twice, and gets it right if it is called again.
    #[track_caller]
    pub fn failed_validation(self) -> Self {
        let project =
            self.with_call(Implementer, 1, WRONG_CODE)
                .with_call(Implementer, 2, WRONG_CODE);
        project
            .run()
            .exits(5)
            .has(json!({"status": "escalated", "lastFailedGate": "validate"}));
        project
    }

    /// A person adds a criterion to the spec, without committing.
    pub fn edit_spec(&self) {
        self.replace(
            SPEC,
            "- AC-1:",
            "- AC-9: It is polite. Verify: manual: ask a friend\n- AC-1:",
        );
    }

    /// A person commits what a good implementer would have written.
    pub fn implement_by_hand(&self) {
        self.write(
            "tests/greeting.sh",
            "grep -qx 'hello, world' greeting.txt\n",
        );
        self.commit_file("greeting.txt", "hello, world\n");
    }

    /// Someone else pushes to `main` what a shell line changes. This clone has not fetched it.
    pub fn move_base(&self, line: &str) {
        let clone = self.fresh_clone();
        clone.as_the_person(line);
        clone.commit("Move on");
        clone.push();
    }

    /// `run` for a ticket that exists.
    pub fn carry_on(&self) -> Run {
        self.json(&format!("run {KEY}"))
    }
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "did not expect {part:?} in:\n{text}");
}
