//! A file's functions and statements, and where a probe can go.
//!
//! The query captures each `statement`, of which a `declaration` does nothing when it is passed. An `owner` takes its
//! probe around its `head`, and a statement that stands `alone` needs braces. What is `inert` is no code, and nothing in
//! what is `opaque` can take a probe. A `lead` must stay with the statement after it. A language with a switch
//! captures each function's `body`, with its `result`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::capture::Span;
use super::dialect::Topic;
use super::parse;
use super::source::Source;
use crate::judge::languages::dialects::{dialect, grammars};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Before(usize),
    /// An expression.
    Around(Span),
    /// A statement that is no part of a list.
    Alone(Span),
}

/// Each print is the same for the same words, whatever their layout.
#[derive(Default)]
pub struct Statements {
    /// In the order of the text.
    pub all: Vec<Statement>,
    /// Those that lie in no other.
    pub functions: Vec<Function>,
    /// Of what lies in no statement or function, such as the head of a class.
    pub loose_print: u64,
    /// Where imports can be added.
    pub imports: Option<usize>,
    /// The body of each function, with the text of its result, where the language has a switch.
    pub bodies: Vec<(Span, Option<Span>)>,
}

pub struct Statement {
    pub span: Span,
    /// Where it ends, or the first statement in it starts.
    pub own_end: usize,
    pub place: Place,
    pub function: Option<usize>,
    /// Without the statements in it.
    pub print: u64,
}

pub struct Function {
    pub span: Span,
    /// Its first statement.
    pub entry: Option<usize>,
    pub print: u64,
}

/// What the query has said of one span.
#[derive(Default)]
struct Part {
    is_statement: bool,
    is_declaration: bool,
    is_function: bool,
    is_inert: bool,
    is_opaque: bool,
    is_lead: bool,
    place: Option<Place>,
}

type Parts = BTreeMap<(usize, Reverse<usize>), Part>;

impl Statements {
    /// `None` if no grammar can read the text. `renames` are new names for its words.
    pub fn of(path: &str, text: &str, renames: &HashMap<&str, &str>) -> Option<Self> {
        let matches =
            grammars(path).find_map(|grammar| parse::matches(grammar, Topic::Statements, text))?;
        let mut parts = parts(&matches);
        if dialect(path).inline_tests {
            for tests in Source::read(path, text).ok()?.outline.test_code {
                part(&mut parts, &tests).is_inert = true;
            }
        }
        let mut reader = Reader {
            text,
            renames,
            runs_at_load: dialect(path).probe.runs_at_load,
            found: Self::default(),
            open: Vec::new(),
            done: 0,
            lead: None,
            function: None,
            loose: DefaultHasher::new(),
        };
        for ((start, Reverse(end)), part) in parts {
            reader.enter(start..end, part);
        }
        reader.go_to(text.len());
        let imports = matches
            .iter()
            .flatten()
            .find(|(name, _)| *name == "imports");
        let mut bodies = Vec::new();
        for found in &matches {
            let named = |wanted| {
                found
                    .iter()
                    .find(|(name, _)| *name == wanted)
                    .map(|(_, span)| span.clone())
            };
            bodies.extend(named("body").map(|body| (body, named("result"))));
        }
        Some(Self {
            bodies,
            loose_print: reader.loose.finish(),
            imports: imports.map(|(_, span)| span.end),
            ..reader.found
        })
    }
}

fn part<'p>(parts: &'p mut Parts, span: &Span) -> &'p mut Part {
    parts.entry((span.start, Reverse(span.end))).or_default()
}

fn parts(matches: &[Vec<(&str, Span)>]) -> Parts {
    let mut parts = Parts::new();
    for found in matches {
        let head = found.iter().find(|(name, _)| *name == "head");
        for (name, span) in found {
            match *name {
                "statement" => part(&mut parts, span).is_statement = true,
                "declaration" => part(&mut parts, span).is_declaration = true,
                "function" => part(&mut parts, span).is_function = true,
                "inert" => part(&mut parts, span).is_inert = true,
                "opaque" => part(&mut parts, span).is_opaque = true,
                "lead" => part(&mut parts, span).is_lead = true,
                "alone" => part(&mut parts, span).place = Some(Place::Alone(span.clone())),
                "owner" => {
                    part(&mut parts, span).place = head.map(|(_, head)| Place::Around(head.clone()))
                }
                _ => {}
            }
        }
    }
    parts
}

/// Goes through the text once, and gives each word to the statement and the function around it.
struct Reader<'t> {
    text: &'t str,
    renames: &'t HashMap<&'t str, &'t str>,
    runs_at_load: bool,
    found: Statements,
    /// The statements around the present place, each with its words so far.
    open: Vec<(usize, DefaultHasher)>,
    done: usize,
    /// The leads just before the present place.
    lead: Option<Span>,
    function: Option<DefaultHasher>,
    loose: DefaultHasher,
}

impl Reader<'_> {
    fn enter(&mut self, span: Span, part: Part) {
        if span.start < self.done {
            return;
        }
        self.go_to(span.start);
        let lead = self.lead.take().filter(|lead| {
            self.text[lead.end.min(span.start)..span.start]
                .trim()
                .is_empty()
        });
        let start = lead.as_ref().map_or(span.start, |lead| lead.start);
        if part.is_lead || (part.is_inert && lead.is_some()) {
            self.lead = Some(start..span.end);
        }
        if part.is_inert {
            self.done = span.end;
            return;
        }
        if part.is_opaque {
            return self.go_to(span.end);
        }
        let is_plain = part.is_statement && !part.is_declaration;
        let place = part.place.or(is_plain.then_some(Place::Before(start)));
        if let Some(place) = place.filter(|_| self.runs_at_load || self.function.is_some()) {
            self.open_statement(span.clone(), place);
        }
        if part.is_function && self.function.is_none() {
            self.function = Some(DefaultHasher::new());
            self.found.functions.push(Function {
                span,
                entry: None,
                print: 0,
            });
        }
    }

    fn open_statement(&mut self, span: Span, place: Place) {
        let at = self.found.all.len();
        if let Some((outer, _)) = self.open.last() {
            let outer = &mut self.found.all[*outer];
            outer.own_end = outer.own_end.min(span.start);
        }
        let mut function = None;
        if let (Some(words), Some(last)) = (&mut self.function, self.found.functions.last_mut()) {
            // Where indentation makes the blocks, no word shows them.
            self.open.len().hash(words);
            last.entry.get_or_insert(at);
            function = Some(self.found.functions.len() - 1);
        }
        self.open.push((at, DefaultHasher::new()));
        self.found.all.push(Statement {
            own_end: span.end,
            span,
            place,
            function,
            print: 0,
        });
    }

    /// Reads up to `goal`, and closes what ends on the way.
    fn go_to(&mut self, goal: usize) {
        loop {
            let statement = self.open.last().map(|(at, _)| self.found.all[*at].span.end);
            let function = self
                .function
                .as_ref()
                .and(self.found.functions.last())
                .map(|last| last.span.end);
            let Some(end) = statement
                .into_iter()
                .chain(function)
                .min()
                .filter(|end| *end <= goal)
            else {
                return self.read(goal);
            };
            self.read(end);
            if let Some((at, words)) = self.open.pop_if(|_| statement == Some(end)) {
                self.found.all[at].print = words.finish();
            } else if let (Some(words), Some(last)) =
                (self.function.take(), self.found.functions.last_mut())
            {
                last.print = words.finish();
            }
        }
    }

    fn read(&mut self, end: usize) {
        let words = regex!(r#""((?:\\.|[^"\\\n])*)"|'((?:\\.|[^'\\\n])*)'|([[:word:]]+|[^\s,;])"#);
        for found in words.captures_iter(&self.text[self.done.min(end)..end]) {
            let [word] = found.extract().1;
            let word = match found.get(3) {
                Some(_) => (false, self.renames.get(word).copied().unwrap_or(word)),
                None => (true, word),
            };
            match (self.open.last_mut(), &mut self.function) {
                (None, None) => word.hash(&mut self.loose),
                (statement, function) => {
                    let owners = statement
                        .map(|(_, words)| words)
                        .into_iter()
                        .chain(function);
                    owners.for_each(|words| word.hash(words));
                }
            }
        }
        self.done = self.done.max(end);
    }
}
