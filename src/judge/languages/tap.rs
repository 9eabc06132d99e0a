//! TAP, the Test Anything Protocol, which many small runners print.

use super::results::Results;
use super::test_id::{Outcome, TestResult};

/// A line such as `not ok 2 - adds # TODO`. One that is indented belongs to a subtest, and is none.
pub struct Point<'t> {
    pub title: &'t str,
    pub outcome: Outcome,
}

pub fn point(line: &str) -> Option<Point<'_>> {
    let found = regex!(r"^(not )?ok(?: +\d+)?(?: +-)?(?: +(.*?))??( +(?i:# *(?:skip|todo)).*)?$")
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
    let tests = output
        .lines()
        .filter_map(point)
        .zip(1..)
        .map(|(point, number)| match point.title {
            "" => TestResult::new([format!("test {number}")], point.outcome),
            title => TestResult::new([title], point.outcome),
        });
    Some(Results::from_iter(tests)).filter(|results| planned > 0 && results.tests.len() == planned)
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
