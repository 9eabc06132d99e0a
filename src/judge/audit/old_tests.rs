//! The base's version of each test that a change edits or deletes.

use std::collections::HashSet;

use super::listed_test::{Edit, ListedTest, TestsOfFile};
use super::test_code::{BothEnds, TestCode};
use crate::judge::languages::syntax::Item;

/// The files as the base has them, in which such a test is `Edited`. One that only moves is not.
pub fn find(parsed: &[BothEnds]) -> Vec<TestsOfFile> {
    let print = |code: &TestCode, test: &Item| code.source.code.fingerprint(&test.span);
    let mut kept = HashSet::new();
    for code in parsed.iter().filter_map(BothEnds::after) {
        kept.extend(code.tests().map(|(_, test)| print(code, test)));
    }
    let mut files = Vec::new();
    for code in parsed
        .iter()
        .filter_map(BothEnds::before)
        .filter(|code| code.is_collected)
    {
        let tests = code.tests().map(|(index, test)| {
            let edit = if kept.contains(&print(code, test)) {
                Edit::Unchanged
            } else {
                Edit::Edited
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
    files.retain(|file| file.tests.iter().any(ListedTest::is_own));
    files
}
