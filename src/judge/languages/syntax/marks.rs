//! Skips, focuses and the like, and which tests each one reaches.

use std::collections::HashMap;

use super::capture::{Capture, Effect, Kind, Role, Span, starting_in};
use super::code::Code;
use super::outline::Outline;

/// A test takes this many marks from the code around it. Without a bound, many tests take quadratic time.
const MOST_INHERITED: usize = 32;

#[derive(Clone, Copy)]
pub struct Mark {
    pub effect: Effect,
    pub line: usize,
    /// The fingerprint of the condition under which it applies.
    pub condition: u64,
    /// Where that condition starts and ends.
    pub condition_at: (usize, usize),
    at: usize,
}

/// By the index of the item that they are in, or `None` for the file.
pub struct Marks(HashMap<Option<usize>, Vec<Mark>>);

impl Marks {
    /// The captures and the assertions must be in order.
    pub fn new(captures: &[Capture], code: &Code, outline: &Outline, assertions: &[Span]) -> Self {
        let (mut marks, mut aliases) = (HashMap::<_, Vec<Mark>>::new(), HashMap::new());
        let (mut alias, mut attribute_end) = (None::<&Capture>, 0);
        for capture @ Capture { role, span, .. } in captures {
            let effect = match *role {
                Role::Alias => {
                    alias = Some(capture);
                    continue;
                }
                Role::Attribute => {
                    attribute_end = span.end;
                    let name = code.of(span).split(' ').nth(1);
                    let Some(&effect) = name.and_then(|name| aliases.get(name)) else {
                        continue;
                    };
                    effect
                }
                Role::Mark(effect) => effect,
                _ => continue,
            };
            if let Some(alias) = alias.filter(|alias| alias.span.contains(&span.start)) {
                aliases.entry(code.of(&alias.name)).or_insert(effect);
                continue;
            }
            let owner = outline
                .around(span.start)
                .next()
                .filter(|_| effect != Effect::Focuses);
            // An attribute on an import or a field says nothing about the module around it.
            let is_stray = span.start < attribute_end
                && !owner
                    .map(|at| &outline.items[at])
                    .is_some_and(|it| span.end < it.body.start || it.kind == Kind::Test);
            if !is_stray
                && capture
                    .guarded
                    .as_ref()
                    .is_none_or(|guarded| asserts_in(assertions, guarded))
            {
                let condition = code.fingerprint(&capture.condition);
                marks.entry(owner).or_default().push(Mark {
                    effect,
                    line: code.line(span.start),
                    condition,
                    condition_at: (capture.condition.start, capture.condition.end),
                    at: span.start,
                });
            }
        }
        Self(marks)
    }

    /// Those that reach the item with this index, or with `None` the whole file.
    pub fn on(&self, item: Option<usize>, outline: &Outline, assertions: &[Span]) -> Vec<Mark> {
        let span = item.map_or(0..usize::MAX, |at| outline.items[at].span.clone());
        let of = |owner| self.0.get(&owner).into_iter().flatten();
        let outer = outline
            .around(span.start)
            .map(Some)
            .chain([None])
            .filter(|&owner| owner != item);
        // Unlike a return, an exit also ends the tests within its scope.
        let inherited = outer
            .flat_map(of)
            .take(MOST_INHERITED)
            .filter(|mark| mark.effect != Effect::Returns);
        let matters = |mark: &&Mark| {
            !matches!(mark.effect, Effect::Returns | Effect::Exits)
                || asserts_in(assertions, &(mark.at..span.end))
        };
        let mut marks: Vec<_> = of(item).chain(inherited).filter(matters).copied().collect();
        marks.sort_by_key(|mark| mark.at);
        marks
    }
}

fn asserts_in(assertions: &[Span], span: &Span) -> bool {
    !starting_in(assertions, span, |assertion| assertion.start).is_empty()
}
