//! The tests of a file, and the classes, modules and functions around them.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::iter::successors;

use super::capture::{Capture, Kind, Role, Span, outermost};
use super::code::Code;

/// A name is copied for everything under it, so a long one would take quadratic time and memory.
const LONGEST_NAME: usize = 200;

pub struct Item {
    pub kind: Kind,
    pub name: String,
    pub name_span: Span,
    /// The line of its name.
    pub line: usize,
    /// With its decorators or attributes.
    pub span: Span,
    /// What follows its name.
    pub body: Span,
    is_definition: bool,
    parent: Option<usize>,
}

pub struct Outline {
    /// In order.
    pub items: Vec<Item>,
    /// The tests and what is built only for them, in order. In a file of tests the rest is test code too.
    pub test_code: Vec<Span>,
}

impl Outline {
    /// The captures must be in order.
    pub(super) fn new(captures: &[Capture], code: &Code) -> Self {
        let with = |role| captures.iter().filter(move |capture| capture.role == role);
        // By their starts: the node that each attribute belongs to, and the first attribute of each node.
        let (mut owners, mut firsts) = (HashMap::<usize, Span>::new(), HashMap::new());
        for (at, next) in with(Role::Attribute)
            .rev()
            .filter_map(|one| Some((one.span.start, one.next.as_ref()?)))
        {
            let owner = owners.get(&next.start).unwrap_or(next).clone();
            firsts.insert(owner.start, at);
            owners.insert(at, owner);
        }
        let whole = |span: &Span| *firsts.get(&span.start).unwrap_or(&span.start)..span.end;
        let definitions: HashSet<_> = with(Role::Definition).map(|one| one.span.start).collect();

        let mut outline = Self {
            items: Vec::new(),
            test_code: Vec::new(),
        };
        for capture in captures {
            let (Role::Item(kind), span) = (capture.role, whole(&capture.span)) else {
                continue;
            };
            if outline
                .items
                .last()
                .is_none_or(|last| last.span.start < span.start)
            {
                let name = code.of(&capture.name).trim_start_matches('"');
                let parent = outline.around(span.start).next();
                outline.items.push(Item {
                    kind,
                    name: name[..name.floor_char_boundary(LONGEST_NAME)].to_owned(),
                    name_span: capture.name.clone(),
                    line: code.line(capture.name.start),
                    body: capture.name.end..span.end,
                    is_definition: definitions.contains(&capture.span.start),
                    parent,
                    span,
                });
            }
        }
        for capture in with(Role::MakesTest).chain(with(Role::MakesHelper)) {
            let owner = outline.around(capture.span.start).next();
            if let Some(item) = owner
                .map(|at| &mut outline.items[at])
                .filter(|it| capture.span.end < it.body.start)
            {
                item.kind = if capture.role == Role::MakesTest {
                    Kind::Test
                } else {
                    Kind::Helper
                };
            }
        }
        outline.demote_definitions_that_never_run();

        let test_only =
            with(Role::TestOnly).map(|one| whole(owners.get(&one.span.start).unwrap_or(&one.span)));
        let tests = outline
            .items
            .iter()
            .filter(|item| item.kind == Kind::Test)
            .map(|item| item.span.clone());
        let mut spans: Vec<_> = test_only.chain(tests).collect();
        spans.sort_by_key(|span| (span.start, Reverse(span.end)));
        Self {
            test_code: outermost(spans.into_iter()),
            ..outline
        }
    }

    fn demote_definitions_that_never_run(&mut self) {
        let latest: HashMap<_, _> = self
            .items
            .iter()
            .enumerate()
            .map(|(at, item)| ((item.parent, item.name.clone()), at))
            .collect();
        for at in 0..self.items.len() {
            let item = &self.items[at];
            let parent = item
                .parent
                .map_or(Kind::Group, |parent| self.items[parent].kind);
            if parent == Kind::Redefined
                || (item.is_definition && latest[&(item.parent, item.name.clone())] != at)
            {
                self.items[at].kind = Kind::Redefined;
            } else if item.is_definition && parent != Kind::Group {
                self.items[at].kind = Kind::Helper;
            }
        }
    }

    /// The indices of the items that hold a byte, innermost first.
    pub fn around(&self, at: usize) -> impl Iterator<Item = usize> {
        let last = self
            .items
            .partition_point(|item| item.span.start <= at)
            .checked_sub(1);
        successors(last, |&index| self.items[index].parent)
            .filter(move |&index| self.items[index].span.contains(&at))
    }

    pub fn is_test_code(&self, at: usize) -> bool {
        let next = self.test_code.partition_point(|span| span.end <= at);
        self.test_code
            .get(next)
            .is_some_and(|span| span.contains(&at))
    }
}
