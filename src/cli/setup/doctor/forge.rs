//! The forge, the token and the base branch's protection. Only reads.

use super::finding::{Finding, Health, Topic};
use super::sample;
use crate::tickets::remote::host::{Inspect, Protection};
use crate::tickets::remote::settings::Settings;

pub fn examine(settings: &Settings, base: Option<&str>) -> Vec<Finding> {
    let Some(hosted) = settings.host.inspect() else {
        return vec![Topic::Forge.ok(
            "local: a pull request is printed, not opened; `forge.kind` names a server of your own",
        )];
    };
    let token = token(settings, base.unwrap_or("main"));
    let protection = base.map(|base| protection(hosted, base));
    [Topic::Forge.ok(hosted.description()), token]
        .into_iter()
        .chain(protection)
        .collect()
}

fn token(settings: &Settings, base: &str) -> Finding {
    Topic::Token.tried(|| {
        settings.host.require_token()?;
        settings.host.pull_request(&sample::key().branch(), base)?;
        Ok(match settings.forge_issues.try_issues() {
            Ok(()) => Topic::Token
                .ok("it may read issues and pull requests; the right to write them was not tried"),
            // A ticket can also come from a file.
            Err(error) => Finding {
                status: Health::Warning,
                ..Topic::Token.failure(&error)
            },
        })
    })
}

fn protection(hosted: &dyn Inspect, base: &str) -> Finding {
    let protect = format!(
        "in the repository's settings, make {base} take only pull requests with an approving review"
    );
    match hosted.protection(base) {
        Ok(Protection::NeedsReview) => Topic::Protection.ok(format!("a merge into {base} needs an approving review")),
        Ok(Protection::NeedsMaintainer) => Topic::Protection.ok(format!("only a Maintainer can merge into {base}")),
        Ok(Protection::Open) => Topic::Protection.warning(format!("{base} can be changed without a review"), protect),
        Err(error) => Topic::Protection.warning(
            format!("whether {base} is protected could not be read: {error:#}"),
            "look in the repository's settings, or repeat `caf doctor` with an administrator's token",
        ),
    }
}
