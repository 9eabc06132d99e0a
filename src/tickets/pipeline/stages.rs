//! The stages of a ticket, and the ceiling of each loop.

use crate::sys::config::{Config, RestartFrom};

spelled!(Gate { Spec = "spec", Implementation = "implementation", Validate = "validate", Reviewer = "reviewer" });
spelled!(Step { Plan = "plan", Gate = "gate", Implement = "implement", Validate = "validate", Review = "review", OpenPr = "open-pr" });

pub struct Stage {
    pub step: Step,
    /// The gate that judges its work.
    gate: Gate,
    pub calls_agent: bool,
    /// Where a rework starts. If that is this step, its agent is simply called again.
    pub rework_at: Step,
    pub max_rework: fn(Limits) -> u32,
}

/// In order: a pass leads to the next row.
#[rustfmt::skip]
pub const STAGES: [Stage; 6] = [
    Stage { step: Step::Plan,      gate: Gate::Spec,           calls_agent: true,  rework_at: Step::Plan,      max_rework: |_| 1 },
    Stage { step: Step::Gate,      gate: Gate::Spec,           calls_agent: false, rework_at: Step::Plan,      max_rework: |limits| limits.spec_reworks },
    Stage { step: Step::Implement, gate: Gate::Implementation, calls_agent: true,  rework_at: Step::Implement, max_rework: |limits| limits.verify_attempts.saturating_sub(1) },
    Stage { step: Step::Validate,  gate: Gate::Validate,       calls_agent: false, rework_at: Step::Implement, max_rework: |limits| limits.validate_reworks },
    Stage { step: Step::Review,    gate: Gate::Reviewer,       calls_agent: true,  rework_at: Step::Implement, max_rework: |limits| limits.review_reworks },
    Stage { step: Step::OpenPr,    gate: Gate::Reviewer,       calls_agent: false, rework_at: Step::OpenPr,    max_rework: |_| 0 },
];

impl Step {
    pub(super) fn stage(self) -> &'static Stage {
        &STAGES[self as usize]
    }

    /// The step that a pass leads to.
    pub(super) fn next(self) -> Self {
        STAGES
            .get(self as usize + 1)
            .map_or(self, |stage| stage.step)
    }

    pub fn gate(self) -> Gate {
        self.stage().gate
    }

    pub fn calls_agent(self) -> bool {
        self.stage().calls_agent
    }
}

impl Gate {
    /// The step in which this gate decides: the last of its steps before publishing.
    pub fn step(self) -> Step {
        STAGES
            .iter()
            .rfind(|stage| stage.gate == self && stage.step != Step::OpenPr)
            .expect("every gate has a stage")
            .step
    }
}

/// Every ceiling of the pipeline.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub spec_reworks: u32,
    pub verify_attempts: u32,
    pub validate_reworks: u32,
    pub review_reworks: u32,
    pub job_attempts: u32,
    /// `restartFrom: step`.
    pub restart_at_step: bool,
    pub resumes: u32,
    pub review_rounds: u32,
    pub cost_usd: Option<f64>,
    pub tokens: Option<u64>,
}

impl Limits {
    pub fn of(config: &Config) -> Self {
        Self {
            spec_reworks: config.spec.max_rework,
            verify_attempts: config.agents.implementer.max_verify_attempts,
            validate_reworks: config.agents.qa.max_retries,
            review_reworks: config.agents.reviewer.max_retries,
            job_attempts: config.orchestration.job_attempts,
            restart_at_step: config.orchestration.restart_from == RestartFrom::Step,
            resumes: config.orchestration.max_orchestration_retries,
            review_rounds: config.orchestration.max_review_rounds,
            cost_usd: config.orchestration.max_cost_usd,
            tokens: config.orchestration.max_tokens.map(u64::from),
        }
    }
}
