//! Linear or Jira: the login, the projects and the ready state. Only reads.

use std::collections::BTreeSet;

use super::finding::{Finding, Topic};
use crate::sys::config::TrackerSettings;
use crate::sys::text::list;
use crate::tickets::remote::settings::Settings;
use crate::tickets::remote::tracker::same_name;

pub fn examine(settings: &Settings) -> Option<Finding> {
    let config = &settings.config;
    let Some(tracker) = &settings.tracker else {
        let unused = || {
            Topic::Tracker.warning(
                "`tracker` has no effect",
                "set `tracker.kind` to `linear` or `jira`",
            )
        };
        return (config.tracker != TrackerSettings::default()).then(unused);
    };
    Some(Topic::Tracker.tried(|| {
        tracker.try_issues()?;
        let (name, projects) = (tracker.description(), config.tracker.project_keys());
        if projects.is_empty() {
            let message = format!(
                "{name} takes the login, but a schedule will not know which tickets to look at"
            );
            return Ok(Topic::Tracker.warning(
                message,
                "name your teams or projects under `tracker.projects`",
            ));
        }
        let mut states = BTreeSet::new();
        for project in &projects {
            states.extend(tracker.states(project)?);
        }
        if let Some(ready) = &config.tracker.ready_state
            && !states.iter().any(|state| same_name(state, ready))
        {
            let fix = format!(
                "set `tracker.readyState` to one of {}",
                list(&Vec::from_iter(states))
            );
            return Ok(Topic::Tracker.error(
                format!("there is no state {ready:?} in {}", list(&projects)),
                fix,
            ));
        }
        let ready = tracker.ready_issues(&config.forge.ready_label)?.len();
        Ok(Topic::Tracker.ok(format!(
            "{name}, with {ready} ready in {}; writing was not tried",
            list(&projects)
        )))
    }))
}
