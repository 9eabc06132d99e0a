//! Takes a change, and says what its tests show. It reports and never fixes, and knows of no ticket.
//!
//! An [`inquiry`] has [`scenario`]s run, and keeps a record of them. One pure function turns that into the [`verdict`].

pub mod audit;
pub mod change;
pub mod check;
mod contents;
mod evidence;
pub mod guess;
mod inquiry;
pub mod languages;
mod mutants;
mod outside_tests;
mod preview;
mod question;
pub mod quotes;
mod reach;
pub mod sandboxing;
mod scenario;
mod signatures;
mod verdict;
pub mod warning;
pub mod wording;

pub use self::evidence::{
    CommandRun, CriterionResult, CriterionStatus, EvidenceKind, Explanation, FileEvidence, FileRow,
    MutantResult, Mutants, OldTest, OnNewCode, OutsideTest, Purpose, Quote, ReportStatus, Survivor,
    TestRow, Validation, WithoutChange,
};
pub use self::inquiry::Inquiry;
pub use self::outside_tests::run_outside_tests;
pub use self::preview::{Readiness, command_for, missing_test_files, preview, readiness};
pub use self::question::Question;
pub use self::scenario::allowlist::{allowed_commands, allows, commands_to_offer};
pub use self::scenario::{
    Budget, ChangeLab, Criterion, Expectation, OutOfTime, OutputCheck, Proof, ServiceFault,
    Services, SetUp, TestRef, set_up_change,
};
pub use self::signatures::new_signatures;
pub use self::verdict::{Conclusion, FileFinding, Findings, Kind, Obstacle};
