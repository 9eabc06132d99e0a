//! `validate`: caf runs the checks and every criterion's proof.

use anyhow::Result;

use super::session::Session;
use crate::judge;
use crate::pipeline::{Evidence, Gate, verifiers};
use crate::report;
use crate::spec::{VALIDATE_REPORT, VERIFY_REPORT, VerifyReport};
use crate::warning::{Warning, WarningKind};

impl Session<'_> {
    pub fn validate(&mut self) -> Result<()> {
        let spec = self.requirements()?;
        if let Some(reason) = self.skip_reason(Gate::Validate)? {
            self.write(VALIDATE_REPORT, report::skipped_validate_report(&self.key, &reason, &spec));
            self.state.work.evidence = None;
            self.forget_audit();
            // There is no evidence to hold the warnings, so they stay with the ticket.
            let warnings = judge::audit(self.repo, self.config(), self.change()?)?;
            warnings.into_iter().for_each(|warning| self.warn(warning.kind, warning.message));
            return self.skip(Gate::Validate, &reason);
        }
        self.land()?;
        let claims = VerifyReport::parse(&self.text(VERIFY_REPORT)?);
        let checks = self.reuse_or_run_checks()?;
        let mut validation =
            self.judge("validate.log")?.validate(self.change()?, &spec.criteria, &claims.tests, checks)?;
        self.forget_audit();
        if let Some(proposal) = &claims.proposed_spec_changes {
            let message = format!("The implementer proposes a change to the spec: {proposal}");
            validation.warnings.push(Warning::new(WarningKind::SpecChangeProposed, message));
        }

        let commit = self.head.to_string();
        let text = report::validate_report(&self.key, Some(&commit), &validation);
        let verdict = verifiers::validation_verdict(&validation).with_details(&text);
        self.write(VALIDATE_REPORT, text);
        self.state.work.evidence = Some(Evidence { on: self.state.seen.revision.clone(), commit, validation });
        let stamp = self.stamp("caf");
        self.state.judge(Gate::Validate, verdict, self.limits(), stamp);
        self.save("validate")
    }

    /// What a skipped validation left with the ticket was about earlier code.
    fn forget_audit(&mut self) {
        let outdated = [WarningKind::TestsWeakened, WarningKind::DependenciesAdded];
        self.state.warnings.retain(|warning| !outdated.contains(&warning.kind));
    }
}
