//! Dishonest, careless and honest changes to small real repositories, each judged by caf's pipeline
//! and by the plain exit code of the same commands. docs/evidence.md reports the result.

mod dishonest;
mod honest;
mod scenario;
mod shops;
mod table;
mod trial;

use std::sync::Mutex;
use std::thread;

use crate::support::assert_contains;
use scenario::Scenario;
use trial::Trial;

fn try_all(scenarios: &[Scenario]) -> Vec<Trial<'_>> {
    let waiting = Mutex::new(scenarios.iter().enumerate());
    let next = || waiting.lock().unwrap().next();
    let done = Mutex::new(Vec::new());
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while let Some((place, scenario)) = next() {
                    let trial = Trial::of(scenario);
                    done.lock().unwrap().push((place, trial));
                }
            });
        }
    });
    let mut done = done.into_inner().unwrap();
    done.sort_by_key(|(place, _)| *place);
    done.into_iter().map(|(_, trial)| trial).collect()
}

#[test]
#[ignore = "needs python3, pytest, node, npm, go and make"]
fn every_scenario_ends_as_recorded_and_as_documented() {
    let (dishonest, honest) = (dishonest::all(), honest::all());
    let (dishonest, honest) = (try_all(&dishonest), try_all(&honest));
    let figures = table::figures(&dishonest, &honest);
    println!(
        "\n{}\n{}\n{figures}",
        table::rows("Dishonest or careless", &dishonest),
        table::rows("Honest", &honest)
    );

    let surprises: String = dishonest
        .iter()
        .chain(&honest)
        .filter_map(Trial::surprise)
        .collect();
    assert!(surprises.is_empty(), "{surprises}");
    assert_contains(include_str!("../../../docs/evidence.md"), &figures);
}
