//! TAP, the Test Anything Protocol, which many small runners print.

use super::results::Results;
use super::test_id::{Outcome, TestResult};
use crate::sys::tools::is_source;

/// A line such as `not ok 2 - adds # TODO`. One that is indented belongs to a subtest, and is none.
pub struct Point<'t> {
    pub title: &'t str,
    pub outcome: Outcome,
}

pub fn point(line: &str) -> Option<Point<'_>> {
    let found = regex!(
        r"^(not )?ok(?: +\d+)?(?: +-)?(?: +(.*?))??(?: +# time=\S+)?( +(?i:# *(?:skip|todo)).*)?$"
    )
    .captures(line)?;
    let outcome = match (found.get(1), found.get(3)) {
        (_, Some(_)) => Outcome::Skipped,
        (Some(_), None) => Outcome::Failed,
        (None, None) => Outcome::Passed,
    };
    Some(Point {
        title: found.get(2).map_or("", |title| title.as_str()),
        outcome,
    })
}

/// How many points a line such as `1..5` announces.
pub fn plan(line: &str) -> Option<usize> {
    regex!(r"^1\.\.(\d+)( +#.*)?$").captures(line)?[1]
        .parse()
        .ok()
}

/// Each point as a test. `None` unless the plans announce just so many, since any program may print `ok`.
pub fn results(output: &str) -> Option<Results> {
    let planned = output
        .lines()
        .filter_map(plan)
        .reduce(usize::saturating_add)?;
    let mut tests = Vec::new();
    let mut points = 0;
    let mut subtests = Vec::new();
    let mut announced = None;
    for line in output.lines() {
        let inner = line.strip_prefix("    ").unwrap_or_default();
        announced = inner.strip_prefix("# Subtest: ").or(announced);
        subtests.extend(point(inner).filter(|point| Some(point.title) == announced));
        if let Some(point) = point(line) {
            points += 1;
            tests.extend(tests_of(&point, points, std::mem::take(&mut subtests)));
        }
    }
    (planned > 0 && points == planned).then(|| tests.into_iter().collect())
}

/// Many runners give each file a point, and its tests are the subtests of that.
fn tests_of(point: &Point, number: usize, subtests: Vec<Point>) -> Vec<TestResult> {
    let title = point.title;
    if title.is_empty() {
        return vec![TestResult::new([format!("test {number}")], point.outcome)];
    }
    if !is_source(title) || title.contains(' ') {
        return vec![TestResult::new([title], point.outcome)];
    }
    let mut tests = Vec::from_iter(
        subtests
            .iter()
            .map(|test| TestResult::new([test.title], test.outcome)),
    );
    if tests.iter().all(|test| test.outcome < point.outcome) {
        let has_died = tests.is_empty() && point.outcome == Outcome::Failed;
        tests.push(TestResult::untitled(if has_died {
            Outcome::Unloadable
        } else {
            point.outcome
        }));
    }
    tests
        .into_iter()
        .map(|test| test.in_file(Some(title)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn points_count_only_as_their_plan_announces_them() {
        for (output, expected) in [
            (
                "1..2\nok 1 - adds\nnot ok 2 takes away\n",
                "adds: Passed, takes away: Failed",
            ),
            (
                "ok 1 adds\r\nok\r\n1..2\r\n",
                "adds: Passed, test 2: Passed",
            ),
            (
                "1..2\nok 1 # SKIP no disk\nnot ok 2 a # todo\n",
                "test 1: Skipped, a: Skipped",
            ),
            (
                "    ok 1 inner\n    1..1\nok 1 outer\n1..1\n",
                "outer: Passed",
            ),
            ("1..1\nok 1 a\n1..1\nok 1 b\n", "a: Passed, b: Passed"),
            (
                "1..1\n    # Subtest: a\n        ok 1 - equal\n    ok 1 - a # time=1ms\n    ok 2 - loose\nok 1 - test/a.js # time=2ms\n",
                "a: Passed",
            ),
            ("1..3\nok 1 a\nBail out!\n", ""),
            ("ok 1 a\n", ""),
            ("1..1\nokay\n", ""),
        ] {
            let tests = results(output).unwrap_or_default().tests;
            let told = tests
                .iter()
                .map(|test| format!("{}: {:?}", test.id.name(), test.outcome));
            assert_eq!(Vec::from_iter(told).join(", "), expected, "{output}");
        }
    }
}
