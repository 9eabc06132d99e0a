//! Tables of proofs, judged by `caf validate` with no pipeline.

use super::*;

pub const PASS: &str = "PASS";
pub const FAIL: &str = "FAIL";
pub const UNVERIFIED: &str = "UNVERIFIED";

impl Project {
    /// Validates a spec with a criterion for each row: its proof, the status that it must get, and a part of the reason.
    #[track_caller]
    pub fn judges(&self, rows: &[(&str, &str, &str)]) -> Run {
        let criteria = rows
            .iter()
            .zip(1..)
            .map(|((proof, ..), id)| format!("- AC-{id}: It works. Verify: {proof}\n"));
        self.write(
            SPEC,
            &format!(
                "# Proofs\n\n## Acceptance Criteria\n{}",
                criteria.collect::<String>()
            ),
        );
        let run = self.json(&format!("validate {KEY}"));
        let criteria = run.json()["criteria"].clone();
        assert_eq!(criteria.as_array().map(Vec::len), Some(rows.len()), "{run}");
        let mut wrong = String::new();
        for (index, (proof, status, reason)) in rows.iter().enumerate() {
            let found = &criteria[index];
            if found["status"] != *status || !found["reason"].as_str().unwrap().contains(reason) {
                wrong +=
                    &format!("{proof}\n  expected {status} with {reason:?}\n  found {found}\n");
            }
        }
        assert!(wrong.is_empty(), "{wrong}\n{}", self.validate_report());
        run
    }

    pub fn validate_report(&self) -> String {
        self.read(&task_file("validate-report.md"))
    }
}
