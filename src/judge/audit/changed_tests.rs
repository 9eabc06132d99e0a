//! The tests that a change adds or edits: in their own text, or in a helper, table, fixture or snapshot that they use.

use std::collections::{BTreeSet, HashSet};

use super::asserts_nothing::hollow_tests;
use super::fixtures::{self, Fixture};
use super::listed_test::{Edit, ListedTest, TestsOfFile, groups};
use super::test_code::{BothEnds, Search, TestCode};
use super::weakened::surplus;
use crate::judge::change::is_named_like_test;
use crate::judge::languages::syntax::{Binding, Item, Kind, Span, starting_in};

/// What the changed files held before, as fingerprints. A test that only moves to another file is unchanged.
#[derive(Default)]
struct Earlier {
    tests: HashSet<u64>,
    bodies: HashSet<u64>,
    definitions: HashSet<u64>,
    helpers: HashSet<u64>,
    loops: HashSet<u64>,
}

pub fn find(parsed: &[BothEnds], search: Search) -> Vec<TestsOfFile> {
    let mut earlier = Earlier::default();
    for old in parsed.iter().filter_map(BothEnds::before) {
        let print = |span: &Span| old.source.code.fingerprint(span);
        earlier
            .tests
            .extend(old.tests().map(|(_, test)| print(&test.span)));
        earlier
            .bodies
            .extend(old.tests().map(|(_, test)| print(&test.body)));
        earlier
            .definitions
            .extend(old.definitions.iter().map(|one| print(&one.span)));
        earlier.helpers.extend(
            old.source
                .outline
                .items
                .iter()
                .map(|item| print(&item.span)),
        );
        earlier
            .loops
            .extend(loop_heads(old).map(|(_, head)| print(&head)));
    }
    let (fixtures, users) = fixtures::with_users(parsed, search);
    let mut files = Vec::new();
    // What looks like a helper there may be a test, which only the runner can tell.
    let mut for_the_runner = BTreeSet::new();
    for ends @ BothEnds { file, .. } in parsed {
        let is_new = file.is_new;
        let is_edited = !file.is_deleted && (file.before != file.after || file.unread.is_some());
        let is_test_file =
            file.is_test() && (is_named_like_test(&file.path) || !file.reported_tests.is_empty());
        match ends
            .after()
            .filter(|code| code.is_collected && (is_test_file || code.tests().next().is_some()))
        {
            Some(code) => {
                let tests = listed(code, &edits(code, ends.before(), Some(&earlier), &fixtures));
                let may_have_more = is_edited && gains_loose_code(ends.before(), code);
                if is_test_file && is_edited && has_new_method(code, &earlier) {
                    for_the_runner.insert(&file.path);
                }
                files.push((
                    TestsOfFile {
                        path: file.path.clone(),
                        is_new,
                        tests,
                        may_have_more,
                    },
                    Some(code),
                ));
            }
            None if is_test_file && is_edited && ends.after().is_none() => {
                files.push((
                    TestsOfFile {
                        path: file.path.clone(),
                        is_new,
                        tests: Vec::new(),
                        may_have_more: true,
                    },
                    None,
                ));
            }
            None => {}
        }
    }
    for code in &users {
        let tests = listed(code, &edits(code, None, None, &fixtures));
        files.push((
            TestsOfFile {
                path: code.path.clone(),
                is_new: false,
                tests,
                may_have_more: false,
            },
            Some(code),
        ));
    }
    files.retain(|(file, _)| {
        file.may_have_more
            || for_the_runner.contains(&file.path)
            || file.tests.iter().any(|test| test.edit != Edit::Unchanged)
    });
    for (file, code) in files
        .iter_mut()
        .filter_map(|(file, code)| Some((file, (*code)?)))
    {
        let is_changed: Vec<_> = file
            .tests
            .iter()
            .map(|test| test.edit != Edit::Unchanged)
            .collect();
        hollow_tests(code, &is_changed, parsed, search)
            .into_iter()
            .for_each(|at| file.tests[at].asserts_nothing = true);
    }
    files.into_iter().map(|(file, _)| file).collect()
}

/// Whether a function that is named like a test, and is none to caf, is new or edited.
fn has_new_method(code: &TestCode, earlier: &Earlier) -> bool {
    let helpers = code
        .source
        .outline
        .items
        .iter()
        .filter(|item| item.kind == Kind::Helper);
    let mut named_so = helpers.filter(|item| item.name.to_lowercase().starts_with("test"));
    named_so.any(|item| {
        !earlier
            .helpers
            .contains(&code.source.code.fingerprint(&item.span))
    })
}

fn listed(code: &TestCode, edits: &[Edit]) -> Vec<ListedTest> {
    code.tests()
        .zip(edits)
        .map(|((index, _), edit)| ListedTest::new(code, index, *edit))
        .collect()
}

/// One for each test. `earlier` is `None` for a file that the change does not touch.
fn edits(
    code: &TestCode,
    before: Option<&TestCode>,
    earlier: Option<&Earlier>,
    fixtures: &[Fixture],
) -> Vec<Edit> {
    let differs = |known: fn(&Earlier) -> &HashSet<u64>, span: &Span| {
        earlier.is_some_and(|earlier| !known(earlier).contains(&code.source.code.fingerprint(span)))
    };
    let fixtures: Vec<_> = fixtures
        .iter()
        .filter(|fixture| fixture.reaches(code))
        .collect();
    let names_fixture = |span: &Span| {
        fixtures
            .iter()
            .any(|fixture| fixture.is_named_in(&code.words(span)))
    };
    let touched = code.names_leading_to(
        |Binding {
             span, is_import, ..
         }| match is_import {
            true => fixtures
                .iter()
                .any(|fixture| fixture.is_imported_by(&code.words(span))),
            false => differs(|known| &known.definitions, span) || names_fixture(span),
        },
    );
    let uses_touched = |span: &Span| {
        names_fixture(span) || code.words(span).iter().any(|word| touched.contains(word))
    };
    let is_touched =
        |(_, head): &(&Span, Span)| differs(|known| &known.loops, head) || uses_touched(head);
    let touched_loops: Vec<_> = loop_heads(code)
        .filter(is_touched)
        .map(|(whole, _)| whole)
        .collect();

    let old_names: BTreeSet<_> = before
        .iter()
        .flat_map(|old| {
            old.tests()
                .map(move |(_, test)| (groups(old, test), &test.name))
        })
        .collect();
    let edit = |(_, test): (usize, &Item)| {
        if differs(|known| &known.tests, &test.span) {
            let existed = old_names.contains(&(groups(code, test), &test.name))
                || !differs(|known| &known.bodies, &test.body);
            return if existed { Edit::Edited } else { Edit::New };
        }
        let has_own_snapshot = fixtures
            .iter()
            .any(|fixture| fixture.is_snapshot_of(&test.name));
        let is_in_table = touched_loops
            .iter()
            .any(|whole| whole.contains(&test.span.start));
        let parts = [test.span.start..test.name_span.start, test.body.clone()];
        if has_own_snapshot || is_in_table || parts.iter().any(uses_touched) {
            Edit::Fixture
        } else {
            Edit::Unchanged
        }
    };
    code.tests().map(edit).collect()
}

/// Each loop or `describe.each` that makes tests, with its part before the first of them.
fn loop_heads(code: &TestCode) -> impl Iterator<Item = (&Span, Span)> {
    let items = &code.source.outline.items;
    let loops = code
        .source
        .loops
        .iter()
        .filter(|whole| !code.is_in_test(whole.start));
    let loops = loops.filter_map(|whole| {
        Some((
            whole,
            whole.start
                ..starting_in(items, whole, |item| item.span.start)
                    .first()?
                    .span
                    .start,
        ))
    });
    let leads = items
        .iter()
        .map(|item| (&item.span, item.span.start..item.name_span.start));
    loops.chain(
        leads.filter(|(_, lead)| {
            regex!(r"^describe\.(each|for)\b").is_match(&code.text[lead.clone()])
        }),
    )
}

/// Whether there are new lines outside its tests and definitions, as when a helper or a macro makes the tests.
fn gains_loose_code(before: Option<&TestCode>, now: &TestCode) -> bool {
    let (old, new) = (
        before.map(TestCode::loose_lines).unwrap_or_default(),
        now.loose_lines(),
    );
    !surplus(&new, &old, |line| *line).is_empty()
}
