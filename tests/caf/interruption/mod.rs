//! caf is struck at any point, and the same command again ends as an undisturbed one does.
#![cfg(target_os = "linux")]
#![allow(
    clippy::disallowed_methods,
    reason = "it mounts a disk and reads its own environment"
)]

mod leftovers;
mod people;
mod story;
mod trap;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;
use std::time::Duration;
use std::{env, thread};

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use rustix::process::Signal;
use story::{Place, begin};
use trap::{Blow, Point};

use crate::support::hosted::Hosted;
use crate::support::*;

const SIGNALS: [Blow; 6] = [
    Blow::ToCaf(Signal::KILL),
    Blow::ToGroup(Signal::KILL),
    Blow::ToGroup(Signal::INT),
    Blow::ToCaf(Signal::KILL),
    Blow::ToGroup(Signal::KILL),
    Blow::ToCaf(Signal::TERM),
];

/// One command of the undisturbed story.
struct Reference {
    moments: usize,
    requests: usize,
    calls: usize,
    outcome: String,
}

fn undisturbed(place: Place) -> [Reference; 3] {
    let hosted = begin();
    place.commands().map(|(line, code)| {
        let requests = || hosted.github.hub().requests.len();
        let (earlier, calls) = (requests(), hosted.project.calls().len());
        assert_eq!(
            trap::start(&hosted.project, line, trap::NEVER)
                .wait()
                .unwrap()
                .code(),
            Some(code),
            "{line}"
        );
        let (moments, requests) = (trap::moments(&hosted.project), requests() - earlier);
        let outcome = story::outcome(&hosted, place);
        story::leave(&hosted);
        Reference {
            moments,
            requests,
            calls: hosted.project.calls().len() - calls,
            outcome,
        }
    })
}

/// Strikes each command once, and repeats it. Returns how many blows came in time.
fn disturbed(
    hosted: &Hosted,
    place: Place,
    references: &[Reference],
    strikes: &[(Point, Blow)],
) -> usize {
    let (project, mut hits) = (&hosted.project, 0);
    for (((line, code), reference), &(point, blow)) in
        place.commands().into_iter().zip(references).zip(strikes)
    {
        let (calls, wanted) = (project.calls().len(), reference.calls);
        if trap::strike(hosted, line, point, blow) {
            hits += 1;
            // A real forge's git does not die with caf's process group.
            let mut unlock = project.machine.command("find");
            unlock
                .arg(project.remote())
                .args(["-name", "*.lock", "-delete"])
                .output()
                .unwrap();
            project.caf(line).exits(code);
        }
        let outcome = story::outcome(hosted, place);
        let differing = outcome
            .lines()
            .zip(reference.outcome.lines())
            .skip_while(|(found, wanted)| found == wanted);
        assert!(
            outcome == reference.outcome,
            "`{line}` at {point:?}: {:?}",
            differing.take(6).collect::<Vec<_>>()
        );
        assert!(
            project.calls().len() - calls <= wanted + 1,
            "more than the struck call was repeated"
        );
        assert_eq!(project.processes_in(""), 0, "processes are left");
        story::leave(hosted);
    }
    hits
}

/// Tells the story `stories` times. Each command is cut into that many stretches, and struck once in each.
fn survey(
    place: Place,
    stories: usize,
    blows: &[Blow],
    prepare: fn(&Project) -> Option<Disk>,
) -> usize {
    let references = undisturbed(place);
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let mut below = |limit: usize| random.next_u32() as usize % limit;
    let mut strike = |story: usize, reference: &Reference| {
        let moment = 1 + (story * reference.moments + below(reference.moments)) / stories;
        let point = match below(10) {
            0 => Point::Request(1 + below(reference.requests)),
            1..=3 => Point::After(moment, Duration::from_micros(below(25_000) as u64)),
            _ => Point::Moment(moment),
        };
        (point, blows[below(blows.len())])
    };
    let plans: Vec<_> = (0..stories)
        .map(|story| references.each_ref().map(|it| strike(story, it)))
        .collect();
    let tell = |strikes: &[(Point, Blow); 3]| {
        let told = catch_unwind(AssertUnwindSafe(|| {
            let hosted = begin();
            let _disk = prepare(&hosted.project);
            disturbed(&hosted, place, &references, strikes)
        }));
        told.inspect_err(|_| println!("That was {place:?} with {strikes:?}\n"))
            .ok()
    };
    let hits: Vec<_> = thread::scope(|scope| {
        let shares = plans.chunks(stories.div_ceil(4));
        let tellers: Vec<_> = shares
            .map(|share| scope.spawn(|| share.iter().map(tell).collect::<Vec<_>>()))
            .collect();
        tellers
            .into_iter()
            .flat_map(|teller| teller.join().unwrap())
            .collect()
    });
    let hits = hits
        .into_iter()
        .sum::<Option<usize>>()
        .expect("every story ends as the undisturbed one");
    println!("{place:?}: caf was cut short at {hits} points");
    hits
}

#[test]
fn a_sample_of_points() {
    assert!(survey(Place::Checkout, 3, &SIGNALS, |_| None) >= 6);
}

/// `CAF_TEST_EVERY_POINT=1` makes it ten times as thorough.
#[test]
#[ignore = "slow"]
fn many_points() {
    let scale = if env::var_os("CAF_TEST_EVERY_POINT").is_some() {
        10
    } else {
        1
    };
    let hits = [(Place::Checkout, 6), (Place::WorkTree, 3)]
        .map(|(place, stories)| survey(place, stories * scale, &SIGNALS, |_| None));
    assert!(hits.iter().sum::<usize>() >= 20 * scale);
}

#[test]
#[ignore = "slow"]
fn a_resume_is_killed_before_it_reaches_the_branch() {
    let (references, kill) = (undisturbed(Place::Checkout), Blow::ToCaf(Signal::KILL));
    for moment in (5..=13).step_by(2) {
        let strikes = [
            (Point::Moment(usize::MAX), kill),
            (Point::Moment(moment), kill),
        ];
        assert_eq!(
            disturbed(&begin(), Place::Checkout, &references, &strikes),
            1
        );
    }
}

/// A small tmpfs in place of the project's checkout.
struct Disk(std::path::PathBuf);

impl Disk {
    fn mount(project: &Project) -> Option<Self> {
        let script = r#"mv "$0" "$0.old"; mkdir "$0"; mount -t tmpfs -o "size=$1" tmpfs "$0"; cp -a "$0.old/." "$0""#;
        let mut mount = Command::new("sh");
        mount
            .args(["-ec", script])
            .arg(project.root())
            .arg(trap::DISK_BYTES.to_string());
        Run::of(mount, "").exits(0);
        Some(Self(project.root().to_owned()))
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("--lazy").arg(&self.0).status();
    }
}

#[test]
#[ignore = "needs unshare and mount"]
fn a_full_disk() {
    offline(|| assert!(survey(Place::Checkout, 8, &[Blow::FullDisk], Disk::mount) >= 12));
}

#[test]
#[ignore = "needs unshare and mount"]
fn a_disk_that_fills_before_an_agents_work_is_committed() {
    offline(|| {
        for label in ["agent", "write-tree"] {
            let implementer = leftovers::in_agent("write_code");
            let project = leftovers::watched(Project::new().with_agent(Implementer, &implementer))
                .at("implement");
            let (_disk, filler) = (Disk::mount(&project), project.root().join(".git/filler"));
            let fill = || assert!(std::fs::write(&filler, vec![1; trap::DISK_BYTES]).is_err());
            trap::run_with_pause(&project, "implement", label, fill).exits(1);
            std::fs::remove_file(&filler).unwrap();
            project.run().exits(0).stands("done", None);
        }
    });
}
