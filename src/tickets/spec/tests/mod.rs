mod criteria;
mod edits;
mod fields;
mod proofs;
mod properties;
mod questions;
mod tasks;

use super::*;
use crate::judge::TestRef;

const SPEC: &str = "\
# Limit coupon length
Status: DRAFT

## 4. Decisions Already Made
- Q-1: the limit is a constant.

## 5. Open Questions
- Q-1 [BLOCKING] Is the limit 16 or 32? — Answer:
- Q-2 [NON-BLOCKING] Trim spaces first?

## 6. Acceptance Criteria
- AC-1: When a code is long, then it is refused. Verify: automated test `tests/test_coupon.py`
- AC-2: When lint runs, then it is clean. Verify: command: npm run lint | expect: exit 0
- AC-3: When the form shows the error, then it is readable. Verify: manual: open the checkout page
";

/// Parses the text, and checks that every way of saving it reads the same.
fn read<T: PartialEq + std::fmt::Debug>(parse: fn(&str) -> T, text: &str) -> T {
    let clean = parse(text);
    for saved in [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        format!("\u{feff}{text}"),
    ] {
        assert_eq!(parse(&saved), clean, "{saved:?}");
    }
    clean
}

fn readable(text: &str) -> Requirements {
    let spec = read(Requirements::parse, text);
    assert_eq!(spec.problems, [], "{text:?}");
    spec
}

fn problem_lines(text: &str) -> Vec<usize> {
    read(Requirements::parse, text)
        .problems
        .iter()
        .map(|problem| problem.line)
        .collect()
}

fn test(path: &str, name: Option<&str>) -> TestRef {
    TestRef {
        path: path.to_owned(),
        name: name.map(str::to_owned),
    }
}
