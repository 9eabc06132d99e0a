use super::Limits;
use crate::sys::config::Config;

#[test]
fn each_ceiling_reaches_the_limits() {
    let limits = Limits::of(
        &Config::parse(
            "caf.yaml",
            "spec: {maxRework: 0}\n\
         agents: {implementer: {maxVerifyAttempts: 4}, qa: {maxRetries: 5}, reviewer: {maxRetries: 6}}\n\
         orchestration: {jobAttempts: 7, maxOrchestrationRetries: 8, restartFrom: step, maxCostUsd: 9}",
        )
        .unwrap(),
    );
    assert_eq!(
        [
            limits.spec_reworks,
            limits.verify_attempts,
            limits.validate_reworks
        ],
        [0, 4, 5]
    );
    assert_eq!(
        [limits.review_reworks, limits.job_attempts, limits.resumes],
        [6, 7, 8]
    );
    assert_eq!((limits.restart_at_step, limits.cost_usd), (true, Some(9.0)));
}
