//! The base's version of each test that a change edits or deletes.

use std::collections::HashSet;

use super::listed_test::{Edit, ListedTest, TestsOfFile};
use super::test_code::{BothEnds, TestCode};
use crate::judge::languages::syntax::Item;

/// The files as the base has them, in which such a test is `Edited`. One that only moves is not.
/// `now` are the change's test files, which know the tests whose table, helper or snapshot was edited.
pub fn find(parsed: &[BothEnds], now: &[TestsOfFile]) -> Vec<TestsOfFile> {
    let print = |code: &TestCode, test: &Item| code.source.code.fingerprint(&test.span);
    let mut kept = HashSet::new();
    for code in parsed.iter().filter_map(BothEnds::after) {
        kept.extend(code.tests().map(|(_, test)| print(code, test)));
    }
    let mut affected = HashSet::new();
    for file in now {
        let tests = file.tests.iter().filter(|test| test.edit == Edit::Fixture);
        affected.extend(tests.map(|test| (&file.path, &test.name)));
    }
    // A new fixture has no old version.
    let has_old_version = parsed
        .iter()
        .any(|ends| ends.file.is_test() && !ends.file.is_new);
    let is_untouched = |file: &&TestsOfFile| {
        has_old_version && parsed.iter().all(|ends| ends.file.path != file.path)
    };
    let mut files = Vec::from_iter(now.iter().filter(is_untouched).cloned());
    for code in parsed
        .iter()
        .filter_map(BothEnds::before)
        .filter(|code| code.is_collected)
    {
        let tests = code.tests().map(|(index, test)| {
            let edit = match kept.contains(&print(code, test)) {
                false => Edit::Edited,
                true if affected.contains(&(&code.path, &test.name)) => Edit::Fixture,
                true => Edit::Unchanged,
            };
            ListedTest::new(code, index, edit)
        });
        files.push(TestsOfFile {
            path: code.path.clone(),
            is_new: false,
            tests: tests.collect(),
            may_have_more: false,
        });
    }
    files.retain(|file| file.tests.iter().any(|test| test.edit != Edit::Unchanged));
    files
}
