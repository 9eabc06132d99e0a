//! Runs tree-sitter and a language's query, within limits that keep hostile text quick.

use std::cell::Cell;
use std::fmt;
use std::iter::successors;
use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Range, Tree};
use tree_sitter::{Query, QueryCapture, QueryCursor, QueryMatch, StreamingIterator};

use super::capture::{Capture, Role, Span};
use super::dialect::{Grammar, Topic};

const DEEPEST_BRACKETS: usize = 256;
/// Chains of calls or operators nest without brackets, and a query slows with the depth of every node.
const DEEPEST_TREE: usize = 1024;
const MOST_LEVELS_PER_BYTE: usize = 40;
const MOST_OPEN_MATCHES: u32 = 1024;
/// A step is a byte that the lexer reads. Ordinary code takes a few for each of its bytes.
const STEPS_PER_BYTE: usize = 20;
const SPARE_STEPS: usize = 1_000_000;
/// The parser gets the text in pieces, so that reading it again and again shows.
const PIECE: usize = 64;
/// How often the parser may report, at each hundred moves, that it is lost. Recovery takes quadratic time.
const MOST_REPORTS_IN_ERROR: usize = 200;

/// The text is past a limit, so nothing was read from it.
#[derive(Debug)]
pub struct TooTangled;

impl fmt::Display for TooTangled {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "its brackets nest deeper than the limit of {DEEPEST_BRACKETS}, or it is too tangled"
        )
    }
}

/// The captures, and the tokens that did not parse.
pub fn parse(grammar: &Grammar, text: &str) -> Result<(Vec<Capture>, Vec<Span>), TooTangled> {
    let (mut parser, query) = (Parser::new(), grammar.query(Topic::Tests));
    parser
        .set_language(&(grammar.language)())
        .expect("the grammar fits this version of tree-sitter");
    let mut steps_left = text.len() * STEPS_PER_BYTE + SPARE_STEPS;
    let file = tree(&mut parser, text, &mut steps_left)?;
    let mut errors = errors(&file)?;
    errors.retain(|_| !grammar.has_macros);
    let mut embedded = Vec::new();
    let mut captures = run(query, &file, text, &mut embedded)?;
    // A macro may have a syntax of its own, so errors in it are not the file's.
    while let Some(range) = embedded.pop() {
        parser
            .set_included_ranges(&[range])
            .expect("one range is in order");
        // Macros in macros are parsed once for each level.
        steps_left =
            steps_left.saturating_sub((range.end_byte - range.start_byte) * STEPS_PER_BYTE / 4);
        captures.extend(run(
            query,
            &tree(&mut parser, text, &mut steps_left)?,
            text,
            &mut embedded,
        )?);
    }
    Ok((captures, errors))
}

/// The matches of the language's query for `topic`, each as the names and spans of its captures. `None` if the text does
/// not parse.
pub fn matches(
    grammar: &'static Grammar,
    topic: Topic,
    text: &str,
) -> Option<Vec<Vec<(&'static str, Span)>>> {
    let file = faultless_tree(grammar, text)?;
    let query = grammar.query(topic);
    let mut cursor = QueryCursor::new();
    cursor.set_match_limit(MOST_OPEN_MATCHES);
    let (mut matches, mut all) = (
        cursor.matches(query, file.root_node(), text.as_bytes()),
        Vec::new(),
    );
    while let Some(found) = matches.next() {
        let named = |one: &QueryCapture| {
            (
                query.capture_names()[one.index as usize],
                one.node.byte_range(),
            )
        };
        all.push(found.captures().iter().map(named).collect());
    }
    Some(all)
}

pub fn faultless_tree(grammar: &Grammar, text: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser
        .set_language(&(grammar.language)())
        .expect("the grammar fits this version of tree-sitter");
    let file = tree(
        &mut parser,
        text,
        &mut (text.len() * STEPS_PER_BYTE + SPARE_STEPS),
    )
    .ok()?;
    (errors(&file).ok()?.is_empty() || grammar.has_macros).then_some(file)
}

fn tree(parser: &mut Parser, text: &str, steps_left: &mut usize) -> Result<Tree, TooTangled> {
    let (steps_left, mut reports_in_error) = (Cell::from_mut(steps_left), 0);
    let mut read = |at: usize, _| {
        steps_left.set(steps_left.get().saturating_sub(PIECE));
        let end = if steps_left.get() == 0 {
            at
        } else {
            text.ceil_char_boundary(at + PIECE)
        };
        text.as_bytes().get(at..end).unwrap_or_default()
    };
    let mut report = |state: &ParseState| {
        reports_in_error += usize::from(state.has_error());
        if reports_in_error > MOST_REPORTS_IN_ERROR {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let tree = parser.parse_with_options(
        &mut read,
        None,
        Some(ParseOptions::new().progress_callback(&mut report)),
    );
    tree.filter(|_| steps_left.get() > 0).ok_or(TooTangled)
}

/// Also checks the depth. It is a loop because recursion would overflow the stack.
fn errors(tree: &Tree) -> Result<Vec<Span>, TooTangled> {
    let (mut cursor, mut errors, mut depth, mut brackets) = (tree.walk(), Vec::new(), 0, 0usize);
    let mut levels_left = tree.root_node().end_byte() * MOST_LEVELS_PER_BYTE + SPARE_STEPS;
    loop {
        let node = cursor.node();
        match node.kind() {
            "(" | "[" | "{" => brackets += 1,
            ")" | "]" | "}" => brackets = brackets.saturating_sub(1),
            _ => {}
        }
        levels_left = levels_left.checked_sub(depth).ok_or(TooTangled)?;
        if brackets > DEEPEST_BRACKETS || depth > DEEPEST_TREE {
            return Err(TooTangled);
        }
        if node.is_error()
            || (node.has_error()
                && !node
                    .children(&mut node.walk())
                    .any(|child| child.has_error()))
        {
            // What lies between an error's loose tokens did parse.
            let tokens = node
                .children(&mut node.walk())
                .filter(|child| child.child_count() == 0)
                .collect::<Vec<_>>();
            errors.push(node.start_byte()..node.start_byte());
            errors.extend(
                tokens
                    .iter()
                    .filter(|token| node.is_error() && !token.is_extra())
                    .map(Node::byte_range),
            );
        }
        if cursor.goto_first_child() {
            depth += 1;
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return Ok(errors);
            }
            depth -= 1;
        }
    }
}

fn run(
    query: &Query,
    tree: &Tree,
    text: &str,
    embedded: &mut Vec<Range>,
) -> Result<Vec<Capture>, TooTangled> {
    let roles: Vec<_> = query
        .capture_names()
        .iter()
        .map(|name| Role::named(name))
        .collect();
    let mut captures = Vec::new();
    let mut cursor = QueryCursor::new();
    cursor.set_match_limit(MOST_OPEN_MATCHES);
    let mut matches = cursor.matches(query, tree.root_node(), text.as_bytes());
    while let Some(found) = matches.next() {
        match found
            .captures()
            .iter()
            .find_map(|one| Some((roles[one.index as usize]?, one)))
        {
            Some((Role::Embedded, main)) => embedded.push(main.node.range()),
            Some((role, main)) => captures.extend(capture(query, found, role, main)),
            None => {}
        }
    }
    drop(matches);
    if cursor.did_exceed_match_limit() {
        Err(TooTangled)
    } else {
        Ok(captures)
    }
}

fn capture(query: &Query, found: &QueryMatch, role: Role, main: &QueryCapture) -> Option<Capture> {
    let span = |index| {
        found
            .nodes_for_capture_index(index)
            .map(|node| node.byte_range())
            .reduce(|a, z| a.start..z.end)
    };
    let detail = |name| span(query.capture_index_for_name(name)?);
    let mut capture = Capture::new(role, span(main.index)?);
    capture.name = detail("name").unwrap_or(capture.name);
    capture.condition = detail("condition").unwrap_or_default();
    capture.guarded = detail("guarded");
    if role == Role::Attribute {
        let mut later = successors(main.node.next_named_sibling(), Node::next_named_sibling);
        capture.next = later
            .find(|node| !node.is_extra())
            .map(|node| node.byte_range());
    }
    Some(capture)
}
