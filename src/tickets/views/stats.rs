//! `stats`: what caf has done here, from the task folders on the base and on open branches. It fetches nothing.

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use crate::sys::config::TASKS_DIR;
use crate::sys::context::Context;
use crate::tickets::opening::base::base_and_tip;
use crate::tickets::opening::migration::state_at;
use crate::tickets::pipeline::{Decision, Gate, Key, Outcome, Route, State, Status};
use crate::tickets::remote::settings::Settings;
use crate::tickets::report::Spending;
use crate::tickets::store::ticket_keys;

spelled!(Standing { Merged = "merged", Ready = "ready", Running = "running", Waiting = "waiting", Escalated = "escalated", Halted = "halted" });

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Stats {
    pub since: Option<Timestamp>,
    pub outcomes: BTreeMap<Standing, usize>,
    /// Of the `finished` tickets, which passed every gate or stopped, those that no gate or person sent back.
    pub passed_first_time: usize,
    pub finished: usize,
    /// How often each gate sent work back or stopped it.
    pub caught: BTreeMap<Gate, usize>,
    pub agent_failures: usize,
    pub reworks: usize,
    pub resumes: u32,
    pub review_rounds: u32,
    pub cost_usd: Option<f64>,
    pub seconds: f64,
    pub tickets: Vec<Counted>,
    pub unreadable: Vec<Key>,
    #[serde(skip)]
    pub spending: Spending,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Counted {
    pub ticket: Key,
    pub title: String,
    pub outcome: Standing,
    pub passed_first_time: bool,
    pub reworks: usize,
    pub cost_usd: Option<f64>,
    pub seconds: f64,
    pub last_step_at: Option<Timestamp>,
    pub pull_request: Option<String>,
    #[serde(skip)]
    pub spending: Spending,
}

/// Counts the tickets that took a step at or after `since`.
pub fn stats(context: &Context, since: Option<Timestamp>) -> Result<Stats> {
    let (repo, (name, _)) = (
        &context.repo,
        base_and_tip(context, &Settings::of_work_tree(context)?)?,
    );
    let mut places = BTreeMap::new();
    places.extend(
        ticket_keys(repo)
            .into_iter()
            .filter_map(|key| Some((repo.branches.newest_tip(&key.branch())?, key)))
            .map(|(tip, key)| (key, (tip, false))),
    );
    for base in [
        repo.branches.local_tip(&name),
        repo.branches.remote_tip(&name),
    ]
    .into_iter()
    .flatten()
    {
        let Some(Ok(tasks)) = repo
            .trees
            .id_at(base, TASKS_DIR)
            .map(|id| repo.trees.tree(id))
        else {
            continue;
        };
        let keys = tasks
            .iter()
            .filter_map(|folder| Key::parse(&String::from_utf8_lossy(folder.name_bytes())).ok());
        places.extend(
            keys.filter(|key| crate::tickets::store::state_file::exists(repo, base, key))
                .map(|key| (key, (base, true))),
        );
    }
    let caught = [
        Gate::Spec,
        Gate::Implementation,
        Gate::Validate,
        Gate::Reviewer,
    ]
    .map(|gate| (gate, 0))
    .into();
    let (mut stats, mut states) = (
        Stats {
            since,
            caught,
            ..Stats::default()
        },
        Vec::new(),
    );
    for (key, (commit, is_on_base)) in places {
        match state_at(context, commit, &key) {
            Ok(Some(state))
                if since.is_none_or(|since| last_step_at(&state).is_none_or(|at| at >= since)) =>
            {
                // Its folder may have been deleted since.
                let base = repo.branches.newest_tip(&state.base.branch);
                stats.add(
                    &state,
                    is_on_base || base.is_some_and(|base| repo.commits.contains(base, commit)),
                );
                states.push(state);
            }
            Ok(_) => {}
            Err(_) => stats.unreadable.push(key),
        }
    }
    stats.spending = states.iter().flat_map(State::usages).collect();
    stats.cost_usd = states
        .iter()
        .filter_map(State::cost_usd)
        .reduce(|sum, cost| ((sum + cost) * 1e6).round() / 1e6);
    stats
        .tickets
        .sort_by_key(|ticket| std::cmp::Reverse(ticket.last_step_at));
    Ok(stats)
}

fn last_step_at(state: &State) -> Option<Timestamp> {
    state.history.last().map(|decision| decision.stamp.at)
}

impl Stats {
    fn add(&mut self, state: &State, is_merged: bool) {
        let outcome = match state.status() {
            _ if is_merged => Standing::Merged,
            _ if state.is_ready() => Standing::Ready,
            Status::Running | Status::Done => Standing::Running,
            Status::Waiting => Standing::Waiting,
            Status::Escalated => Standing::Escalated,
            Status::Halted => Standing::Halted,
        };
        let setbacks = state
            .history
            .iter()
            .filter(|past| past.outcome.is_some_and(|outcome| outcome != Outcome::Pass));
        // An agent's exit is the only decision that has its usage, and no gate's verdict is FAIL.
        let (failures, catches): (Vec<_>, Vec<_>) = setbacks
            .partition(|past| past.stamp.usage.is_some() || past.outcome == Some(Outcome::Fail));
        catches
            .iter()
            .for_each(|past| *self.caught.entry(past.step.gate()).or_default() += 1);
        let reworks = catches
            .iter()
            .filter(|past| past.route == Some(Route::Rework))
            .count();
        let passed_first_time = state.is_ready() && catches.is_empty() && state.review_rounds == 0;
        let seconds = (Decision::seconds(&state.history) * 1e3).round() / 1e3;

        *self.outcomes.entry(outcome).or_default() += 1;
        self.finished += usize::from(!matches!(outcome, Standing::Running | Standing::Waiting));
        self.passed_first_time += usize::from(passed_first_time);
        self.agent_failures += failures
            .iter()
            .filter(|past| past.stamp.usage.is_some())
            .count();
        self.reworks += reworks;
        self.resumes += state.resumes;
        self.review_rounds += state.review_rounds;
        self.seconds = ((self.seconds + seconds) * 1e3).round() / 1e3;
        self.tickets.push(Counted {
            ticket: state.ticket.key.clone(),
            title: state.ticket.title.clone(),
            outcome,
            passed_first_time,
            reworks,
            cost_usd: state.cost_usd(),
            seconds,
            last_step_at: last_step_at(state),
            pull_request: state
                .pull_request
                .as_ref()
                .and_then(|link| link.url.clone()),
            spending: state.usages().collect(),
        });
    }
}
