//! Jira's documents, to and from Markdown.

use super::*;

fn node(kind: &str, content: impl IntoIterator<Item = Value>) -> Value {
    json!({"type": kind, "content": Vec::from_iter(content)})
}

fn with(mut node: Value, attributes: Value) -> Value {
    node["attrs"] = attributes;
    node
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn styled(text: &str, mark: Value) -> Value {
    json!({"type": "text", "text": text, "marks": [mark]})
}

fn paragraph(words: &str) -> Value {
    node("paragraph", [text(words)])
}

pub fn description() -> Value {
    let item = |words| node("listItem", [paragraph(words)]);
    let cell = |kind, words| node(kind, [paragraph(words)]);
    let code = |code| with(node("codeBlock", [text(code)]), json!({"language": "sh"}));
    let task = |state, words| {
        with(
            node("taskItem", [text(words)]),
            json!({"localId": words, "state": state}),
        )
    };
    let tasks = |items: Vec<Value>| with(node("taskList", items), json!({"localId": "tasks"}));
    let line = [
        text("Call "),
        styled("a`b", json!({"type": "code"})),
        styled(" now ", json!({"type": "strong"})),
        styled(
            "as told",
            json!({"type": "link", "attrs": {"href": "https://example.com/a"}}),
        ),
        json!({"type": "hardBreak"}),
        json!({"type": "mention", "attrs": {"id": "1", "text": "@support"}}),
        text(" knows snake_case * 2"),
        styled("6", json!({"type": "subsup", "attrs": {"type": "sup"}})),
        text(" by "),
        json!({"type": "date", "attrs": {"timestamp": "1767225600000"}}),
        text(" "),
        json!({"type": "inlineCard", "attrs": {"url": "https://example.com/b"}}),
    ];
    let steps = [
        node("listItem", [paragraph("Run"), code("make\n\n  test")]),
        node(
            "listItem",
            [paragraph("See"), node("bulletList", [item("red")])],
        ),
    ];
    let rows = [
        node(
            "tableRow",
            ["In", "Out", "Why"].map(|words| cell("tableHeader", words)),
        ),
        node(
            "tableRow",
            [
                with(cell("tableCell", "a|b"), json!({"rowspan": 2})),
                with(cell("tableCell", "wide"), json!({"colspan": 2})),
            ],
        ),
        node(
            "tableRow",
            [
                node("tableCell", [paragraph("one"), paragraph("two")]),
                cell("tableCell", "last"),
            ],
        ),
    ];
    let picture = json!({"type": "media", "attrs": {"type": "file", "id": "1", "collection": "", "alt": "crash.png"}});
    let blocks = [
        with(node("heading", [text("Steps")]), json!({"level": 2})),
        node("paragraph", line),
        with(node("orderedList", steps), json!({"order": 9})),
        code("cat <<E\n```\nE"),
        node("table", rows),
        tasks(vec![
            task("DONE", "plan"),
            tasks(vec![task("TODO", "build")]),
        ]),
        with(
            node("panel", [paragraph("Careful"), paragraph("Really")]),
            json!({"panelType": "warning"}),
        ),
        with(
            node("expand", [paragraph("Hidden")]),
            json!({"title": "Logs"}),
        ),
        with(node("mediaSingle", [picture]), json!({"layout": "center"})),
    ];
    json!({"type": "doc", "version": 1, "content": blocks})
}

const MARKDOWN: &str = r"## Steps

Call `` a`b `` **now** [as told](https://example.com/a)
@support knows snake_case * 2<sup>6</sup> by 2026-01-01 https://example.com/b

9. Run
   ```sh
   make

     test
   ```
10. See
    - red

````sh
cat <<E
```
E
````

| In | Out | Why |
| --- | --- | --- |
| a\|b | wide |  |
|  | one<br>two | last |

- [x] plan
  - [ ] build

> Careful
>
> Really

Logs

Hidden

[attachment: crash.png]";

#[test]
fn code_lists_and_tables_reach_the_planner_whole() {
    let team = Team::new(Kind::Jira, Project::new());
    team.tracker.board().ticket(TICKET).description = description();
    team.laptop().caf("plan --issue ENG-12").exits(0);
    assert_contains(&team.project.prompt(Planner, 1), MARKDOWN);
}

#[test]
#[ignore = "slow"]
fn long_questions_fit_jiras_limit_and_mention_nobody() {
    let question = format!(
        "[BLOCKING] Ask @admin [~accountid:1] <b> {}? — Answer:",
        "`a` or ".repeat(400)
    );
    let questions: String = (1..=12)
        .map(|number| format!(" '- Q-{number} {question}'"))
        .collect();
    let team = Team::new(
        Kind::Jira,
        Project::new().with_agent(
            Planner,
            &format!("write_spec '## Open Questions'{questions}"),
        ),
    );
    team.laptop().caf("run --issue ENG-12").exits(4);
    team.laptop().caf("open-pr ENG-12").exits(4);
    assert_eq!(team.tracker.signs(), "❓");
    assert_contains(&team.tracker.last_said(), "admin [~accountid:1] ");
    assert_lacks(
        &team.tracker.board().ticket(TICKET).comments[0]
            .body
            .to_string(),
        "mention",
    );
}
