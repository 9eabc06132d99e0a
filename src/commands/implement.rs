//! `implement`: the implementer works, caf verifies, and the implementer is called again with what failed.

use anyhow::Result;

use super::checking;
use super::session::Session;
use crate::config::Role;
use crate::pipeline::verifiers::{self, Verdict};
use crate::pipeline::{Outcome, Route};
use crate::spec::{VERIFY_REPORT, VerifyReport, VerifyStatus};
use crate::{judge, report};

impl Session<'_> {
    pub fn implement(&mut self) -> Result<()> {
        while self.call_agent(Role::Implementer)? {
            let written = self.read(VERIFY_REPORT)?;
            let claimed = written.as_deref().and_then(|text| VerifyReport::parse(text).status);
            let verdict = match claimed {
                Some(VerifyStatus::NeedsHuman) => Verdict::new(Outcome::Escalate, "The implementer asked for a person")
                    .with_details(self.text(VERIFY_REPORT)?),
                _ => self.verify()?,
            };
            let (failure, stamp) = (verdict.details.clone(), self.stamp("caf"));
            let routed = self.state.judge_implementation(verdict, self.limits(), stamp);
            match routed {
                Route::Proceed if claimed.is_none() => {
                    self.write(VERIFY_REPORT, report::verify_report(None, written.as_deref()))
                }
                Route::Halt | Route::Escalate if claimed != Some(VerifyStatus::NeedsHuman) => {
                    self.write(VERIFY_REPORT, report::verify_report(Some(&failure), written.as_deref()));
                }
                _ => {}
            }
            self.save("implement")?;
            if routed != Route::Rework {
                break;
            }
            self.note(&self.state.reason);
        }
        Ok(())
    }

    fn verify(&mut self) -> Result<Verdict> {
        let (mut faults, mut outputs) = (Vec::new(), String::new());
        if self.code_is_the_bases()? {
            faults.push("the code does not differ from the base".to_owned());
        } else if !(self.config().setup.is_empty() && self.config().checks.is_empty()) {
            self.save("the implementer's work")?;
            let mut checks = self.run_checks()?;
            if !checking::passed(&checks) {
                self.judge("base.log")?.blame_base(self.change()?, &self.requirements()?.criteria, &mut checks)?;
            }
            if let Some(verdict) = verifiers::broken_base_verdict(&checks.commands) {
                return Ok(verdict.with_details(report::failures(&checks.commands)));
            }
            let failed = checks.commands.iter().filter(|run| run.failed);
            faults.extend(failed.map(|run| format!("`{}` failed ({})", run.command, run.ending)));
            outputs = report::failures(&checks.commands);
        }
        let missing = judge::missing_test_files(self.repo.root(), &self.requirements()?.criteria);
        faults.extend(missing.into_iter().map(|(id, path)| format!("{path}, the test file of {id}, does not exist")));
        let Some(first) = faults.first() else {
            return Ok(Verdict::new(Outcome::Pass, "The change is ready to be validated"));
        };
        let listed: String = faults.iter().map(|fault| format!("- {fault}\n")).collect();
        Ok(Verdict::new(Outcome::Rework, format!("Verifying failed: {first}"))
            .with_details(format!("{listed}\n{outputs}").trim_end()))
    }
}
