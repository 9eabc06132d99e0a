//! The tests of a file, and the classes, modules and functions around them.

use std::collections::HashSet;

use super::paths::Language;
use super::tokens::{Source, Span};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Test,
    /// Rust's `mod name;`, without which the tests of that file do not run.
    Module,
    /// A later definition has taken its name, so nothing in it runs.
    Redefined,
    Other,
}

pub struct Item {
    pub kind: Kind,
    pub name: String,
    /// The token that names it.
    pub name_at: usize,
    /// With its decorators or attributes.
    pub span: Span,
    /// The index of the item that it starts in.
    parent: Option<usize>,
}

/// The indices of the items that hold the token, innermost first.
pub fn around(items: &[Item], at: usize) -> impl Iterator<Item = usize> {
    let last = items.partition_point(|item| item.span.start <= at).checked_sub(1);
    std::iter::successors(last, |&index| items[index].parent).filter(move |&index| items[index].span.contains(&at))
}

pub fn items(source: &Source) -> Vec<Item> {
    let item = match source.language {
        Language::Python => python,
        Language::JavaScript => javascript,
        Language::Rust => rust,
        Language::Go => go,
        Language::Shell | Language::Ruby | Language::Other => return Vec::new(),
    };
    let mut items: Vec<Item> = Vec::new();
    for at in source.all().take_while(|_| !source.is_past_limit()) {
        // An item with several decorators is met once at each of them.
        let is_known = items.last().is_some_and(|last| at <= last.name_at);
        if !is_known {
            items.extend(item(source, at, &items).map(|item| Item { parent: around(&items, at).next(), ..item }));
        }
    }
    if source.language == Language::Python {
        forget_redefined(&mut items);
    }
    items
}

/// Of two definitions of a name in one scope, Python keeps the later.
fn forget_redefined(items: &mut [Item]) {
    let mut defined = HashSet::new();
    for at in (0..items.len()).rev() {
        if !defined.insert((items[at].parent, items[at].name.clone())) {
            let span = items[at].span.clone();
            let inside = items[at..].iter_mut().take_while(|item| span.contains(&item.name_at));
            inside.for_each(|item| item.kind = Kind::Redefined);
        }
    }
}

fn item(source: &Source, is_test: bool, name_at: usize, span: Span) -> Item {
    let kind = if is_test { Kind::Test } else { Kind::Other };
    Item { kind, name: source.word(name_at).trim_start_matches('"').to_owned(), name_at, span, parent: None }
}

fn python(source: &Source, at: usize, earlier: &[Item]) -> Option<Item> {
    source.indent(at).filter(|_| ["@", "async", "def", "class"].contains(&source.word(at)))?;
    let mut keyword = at;
    while source.word(keyword) == "@" {
        keyword = source.statement(keyword).end;
    }
    keyword += usize::from(source.word(keyword) == "async");
    let collects = |outer: &Item| {
        source.word(outer.name_at - 1) == "class"
            && (outer.name.starts_with("Test") || source.word(outer.name_at + 1) == "(")
    };
    let is_test = source.word(keyword) == "def"
        && source.word(keyword + 1).starts_with("test")
        && !(at..keyword).any(|at| source.word(at) == "fixture")
        && around(earlier, at).all(|outer| collects(&earlier[outer]));
    ["def", "class"]
        .contains(&source.word(keyword))
        .then(|| item(source, is_test, keyword + 1, at..source.block(keyword).end))
}

fn javascript(source: &Source, at: usize, _: &[Item]) -> Option<Item> {
    let is_test = ["it", "test", "xit", "xtest", "fit"].contains(&source.word(at));
    let is_group = ["describe", "suite", "context", "xdescribe", "fdescribe"].contains(&source.word(at));
    if !(is_test || is_group) || (source.word_before(at, 1) == "." && source.word_before(at, 2) != "t") {
        return None;
    }
    let span = source.statement(at);
    let calls = source.siblings(at).take_while(|next| span.contains(next)).filter(|&next| source.word(next) == "(");
    let call = calls.last().filter(|_| ["(", "."].contains(&source.word(at + 1)))?;
    Some(item(source, is_test && !source.reads(at + 1, ". describe"), call + 1, span))
}

fn rust(source: &Source, at: usize, _: &[Item]) -> Option<Item> {
    let (mut keyword, mut is_test) = (at, false);
    while source.reads(keyword, "# [") {
        let name = source.siblings(keyword + 2).take_while(|&at| source.word(at) != "(").last();
        is_test |= name.is_some_and(|at| ["test", "rstest", "test_case"].contains(&source.word(at)));
        keyword = source.after(keyword + 1);
    }
    let modifiers = source.siblings(keyword).take_while(|&at| ["pub", "(", "async"].contains(&source.word(at)));
    keyword = modifiers.last().map_or(keyword, |last| source.after(last));
    if !["fn", "mod"].contains(&source.word(keyword)) {
        return None;
    }
    let found = item(source, is_test, keyword + 1, at..source.block(keyword).end);
    Some(if source.word(keyword) == "mod" && source.word(keyword + 2) == ";" {
        Item { kind: Kind::Module, ..found }
    } else {
        found
    })
}

fn go(source: &Source, at: usize, _: &[Item]) -> Option<Item> {
    source.indent(at).filter(|&indent| indent == 0 && source.word(at) == "func")?;
    let name = source.word(at + 1);
    let rest = ["Test", "Fuzz", "Example"].iter().find_map(|prefix| name.strip_prefix(prefix));
    let is_test = name != "TestMain" && rest.is_some_and(|rest| !rest.starts_with(char::is_lowercase));
    Some(item(source, is_test, at + 1, source.block(at)))
}
