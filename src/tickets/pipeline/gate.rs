//! The gate core: a verifier brings an [`Outcome`], and [`route`] alone decides where it leads.

spelled!(Outcome { Pass = "PASS", Rework = "REWORK", Fail = "FAIL", Escalate = "ESCALATE" });
spelled!(Route { Proceed = "proceed", Rework = "rework", Halt = "halt", Escalate = "escalate" });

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
