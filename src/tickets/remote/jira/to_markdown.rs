//! Atlassian's document format, as Markdown for an agent. Pure.
//!
//! Text is left as typed, with no escapes: it may be a command, a path or an answer.

use serde_json::Value;

use crate::sys::text::longest_backticks;

pub fn of(document: &Value) -> String {
    blocks(document, "\n\n")
}

fn children(node: &Value) -> impl Iterator<Item = &Value> {
    node["content"].as_array().into_iter().flatten()
}

fn attribute<'a>(node: &'a Value, name: &str) -> &'a str {
    node["attrs"][name].as_str().unwrap_or_default()
}

fn blocks(parent: &Value, gap: &str) -> String {
    Vec::from_iter(children(parent).map(block).filter(|text| !text.is_empty())).join(gap)
}

fn block(node: &Value) -> String {
    match node["type"].as_str().unwrap_or_default() {
        "heading" => {
            let level = node["attrs"]["level"].as_u64().unwrap_or(1).clamp(1, 6);
            format!("{} {}", "#".repeat(level as usize), line(node))
        }
        "codeBlock" => {
            let (code, language) = (raw_text(node), attribute(node, "language"));
            let fence = "`".repeat(longest_backticks(&code).max(2) + 1);
            format!("{fence}{language}\n{code}\n{fence}")
        }
        "bulletList" | "orderedList" | "taskList" | "decisionList" => list(node),
        "blockquote" | "panel" => prefixed(&of(node), "> ", "> "),
        "expand" | "nestedExpand" => format!("{}\n\n{}", attribute(node, "title"), of(node))
            .trim()
            .to_owned(),
        "table" => table(node),
        "rule" => "---".to_owned(),
        _ if children(node).next().is_none() => inline(node),
        "paragraph" | "caption" | "taskItem" | "decisionItem" => line(node),
        _ => of(node),
    }
}

fn list(node: &Value) -> String {
    let first = node["attrs"]["order"].as_u64().unwrap_or(1);
    let item = |(index, item): (usize, &Value)| {
        let bullet = match item["type"].as_str() {
            // A task's own tasks follow it, where other lists stand inside their item.
            Some("taskList") => "  ".to_owned(),
            _ if node["type"] == "orderedList" => {
                format!("{}. ", first.saturating_add(index as u64))
            }
            _ => "- ".to_owned(),
        };
        let tick = match attribute(item, "state") {
            "TODO" => "[ ] ",
            "DONE" => "[x] ",
            _ => "",
        };
        let has_paragraphs = children(item)
            .filter(|child| child["type"] == "paragraph")
            .count()
            > 1;
        let text = if item["type"] == "listItem" && !has_paragraphs {
            blocks(item, "\n")
        } else {
            block(item)
        };
        prefixed(&format!("{tick}{text}"), &bullet, &" ".repeat(bullet.len()))
    };
    Vec::from_iter(children(node).enumerate().map(item)).join("\n")
}

fn prefixed(text: &str, first: &str, others: &str) -> String {
    let line = |(index, line): (usize, &str)| match (index, line) {
        (0, _) => format!("{first}{line}"),
        (_, "") => others.trim_end().to_owned(),
        _ => format!("{others}{line}"),
    };
    Vec::from_iter(text.split('\n').enumerate().map(line)).join("\n")
}

/// A merged cell stands in its first place, and leaves the others empty.
fn table(node: &Value) -> String {
    const WIDEST_CELL: u64 = 100;
    let mut grid: Vec<Vec<Option<String>>> = vec![Vec::new(); children(node).count()];
    for (top, row) in children(node).enumerate() {
        for cell in children(row) {
            let span = |name| {
                cell["attrs"][name]
                    .as_u64()
                    .unwrap_or(1)
                    .clamp(1, WIDEST_CELL) as usize
            };
            let left = grid[top]
                .iter()
                .position(Option::is_none)
                .unwrap_or(grid[top].len());
            let right = left + span("colspan");
            for places in grid.iter_mut().skip(top).take(span("rowspan")) {
                places.resize(places.len().max(right), None);
                places[left..right].fill(Some(String::new()));
            }
            grid[top][left] = Some(blocks(cell, "\n").replace('|', "\\|").replace('\n', "<br>"));
        }
    }
    let width = grid.iter().map(Vec::len).max().unwrap_or(0);
    let has_header = children(node)
        .take(1)
        .flat_map(children)
        .all(|cell| cell["type"] == "tableHeader");
    if !has_header || grid.is_empty() {
        grid.insert(0, Vec::new());
    }
    grid.insert(1, vec![Some("---".to_owned()); width]);
    let row = |mut places: Vec<Option<String>>| {
        places.resize(width, None);
        format!(
            "| {} |",
            Vec::from_iter(places.into_iter().map(Option::unwrap_or_default)).join(" | ")
        )
    };
    Vec::from_iter(grid.into_iter().map(row)).join("\n")
}

fn line(parent: &Value) -> String {
    children(parent).map(inline).collect()
}

fn raw_text(parent: &Value) -> String {
    children(parent)
        .map(|child| child["text"].as_str().unwrap_or("\n"))
        .collect()
}

fn inline(node: &Value) -> String {
    let first_of = |names: &[&str]| {
        names
            .iter()
            .map(|name| attribute(node, name))
            .find(|text| !text.is_empty())
    };
    match node["type"].as_str().unwrap_or_default() {
        "text" => with_marks(node),
        "hardBreak" => "\n".to_owned(),
        "mention" => first_of(&["text"]).unwrap_or("@someone").to_owned(),
        "placeholder" => String::new(),
        "media" | "mediaInline" => format!(
            "[attachment: {}]",
            first_of(&["alt", "url"]).unwrap_or("not shown")
        ),
        "date" => {
            let at = attribute(node, "timestamp")
                .parse()
                .ok()
                .and_then(|ms| jiff::Timestamp::from_millisecond(ms).ok());
            at.map(|at| at.strftime("%F").to_string())
                .unwrap_or_default()
        }
        _ => first_of(&["text", "url", "shortName"])
            .unwrap_or_default()
            .to_owned(),
    }
}

fn with_marks(node: &Value) -> String {
    let whole = node["text"].as_str().unwrap_or_default();
    let mark = |name: &str| {
        node["marks"]
            .as_array()
            .into_iter()
            .flatten()
            .find(|mark| mark["type"] == name)
    };
    // Markdown takes no space just inside a mark.
    let mut text = whole.trim().to_owned();
    if text.is_empty() {
        return whole.to_owned();
    }
    if mark("code").is_some() {
        let (ticks, pad) = (
            "`".repeat(longest_backticks(&text) + 1),
            if text.contains('`') { " " } else { "" },
        );
        text = format!("{ticks}{pad}{text}{pad}{ticks}");
    }
    if let Some(tag) = mark("subsup").map(|mark| attribute(mark, "type")) {
        text = format!("<{tag}>{text}</{tag}>");
    }
    for (name, sign) in [("em", "*"), ("strong", "**"), ("strike", "~~")] {
        if mark(name).is_some() {
            text = format!("{sign}{text}{sign}");
        }
    }
    if let Some(address) = mark("link")
        .map(|link| attribute(link, "href"))
        .filter(|address| *address != text)
    {
        text = format!("[{text}]({address})");
    }
    whole.replacen(whole.trim(), &text, 1)
}
