//! The gate core: a verifier brings an [`Outcome`], and [`route`] alone decides where it leads.

use crate::config::{Config, RestartFrom, Role};

spelled!(Outcome { Pass = "PASS", Rework = "REWORK", Fail = "FAIL", Escalate = "ESCALATE" });
spelled!(Route { Proceed = "proceed", Rework = "rework", Halt = "halt", Escalate = "escalate" });
spelled!(Gate { Spec = "spec", Implementation = "implementation", Validate = "validate", Reviewer = "reviewer" });
spelled!(Step { Plan = "plan", Gate = "gate", Implement = "implement", Validate = "validate", Review = "review", OpenPr = "open-pr" });

#[derive(Clone, Copy, Debug)]
pub struct GateSpec {
    pub max_rework: u32,
}

pub fn route(gate: GateSpec, outcome: Outcome, rework_count: u32) -> Route {
    match outcome {
        Outcome::Pass => Route::Proceed,
        Outcome::Rework if rework_count < gate.max_rework => Route::Rework,
        Outcome::Rework | Outcome::Escalate => Route::Escalate,
        Outcome::Fail => Route::Halt,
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
    pub cost_usd: Option<f64>,
}

impl Gate {
    /// The step in which this gate decides.
    pub fn step(self) -> Step {
        match self {
            Self::Spec => Step::Gate,
            Self::Implementation => Step::Implement,
            Self::Validate => Step::Validate,
            Self::Reviewer => Step::Review,
        }
    }
}

impl Step {
    pub fn gate(self) -> Gate {
        match self {
            Self::Plan | Self::Gate => Gate::Spec,
            Self::Implement => Gate::Implementation,
            Self::Validate => Gate::Validate,
            Self::Review | Self::OpenPr => Gate::Reviewer,
        }
    }

    pub fn of(role: Role) -> Self {
        match role {
            Role::Planner => Self::Plan,
            Role::Implementer => Self::Implement,
            Role::Reviewer => Self::Review,
        }
    }

    pub fn role(self) -> Option<Role> {
        match self {
            Self::Plan => Some(Role::Planner),
            Self::Implement => Some(Role::Implementer),
            Self::Review => Some(Role::Reviewer),
            Self::Gate | Self::Validate | Self::OpenPr => None,
        }
    }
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
            cost_usd: config.orchestration.max_cost_usd,
        }
    }
}
