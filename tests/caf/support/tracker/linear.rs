//! The board as Linear's GraphQL API shows it.

use super::*;

fn user(who: Who) -> Value {
    json!({
        "id": format!("{who:?}"), "displayName": who.name(),
        "active": who != Who::Former, "guest": who == Who::Guest, "app": who == Who::App, "isMe": who == Who::Caf,
    })
}

fn page(nodes: Vec<Value>, variables: &Value) -> Value {
    let start = variables["after"]
        .as_str()
        .map_or(0, |cursor| cursor.parse().unwrap());
    let end = nodes.len().min(start + PAGE);
    json!({"nodes": nodes[start..end], "pageInfo": {"hasNextPage": end < nodes.len(), "endCursor": end.to_string()}})
}

fn refusal(status: u16, message: &str, code: &str) -> Reply {
    Reply::json(
        status,
        json!({"errors": [{"message": message, "extensions": {"code": code}}], "data": null}),
    )
}

pub fn answer(board: &mut Board, request: &Request) -> Reply {
    if request.path() != "/graphql" || request.header("Authorization") != [SECRET] {
        return refusal(
            400,
            "Authentication required, not authenticated",
            "AUTHENTICATION_ERROR",
        );
    }
    let fields = request.fields();
    match data(
        board,
        fields["query"].as_str().unwrap(),
        &fields["variables"],
    ) {
        Some(data) => Reply::json(200, json!({"data": data})),
        None => refusal(200, "Entity not found: Issue", "INPUT_ERROR"),
    }
}

fn data(board: &mut Board, query: &str, variables: &Value) -> Option<Value> {
    let text = |name: &str| variables[name].as_str();
    let filter = variables["filter"].to_string();
    if let Some(key) = text("issueId") {
        let key = key
            .strip_prefix("uuid-")
            .filter(|key| board.tickets.contains_key(*key))?;
        if query.contains("attachmentCreate") {
            board.ticket(key).links.push(text("url")?.into());
            return Some(json!({"attachmentCreate": {"success": true}}));
        }
        let uuid = regex::Regex::new(
            "^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$",
        )
        .unwrap();
        // Linear writes the Markdown anew.
        let body = regex::Regex::new("(?s)<!--.*?-->")
            .unwrap()
            .replace_all(text("body")?, "")
            .replace("\n- ", "\n* ");
        board.add_comment(
            key,
            Who::Caf,
            Some(text("id").filter(|id| uuid.is_match(id))?),
            body.into(),
        );
        return Some(json!({"commentCreate": {"success": true}}));
    }
    Some(match text("issue") {
        Some(key) => {
            let ticket = board.tickets.get(key)?;
            let mut issue = of_issue(key, ticket, query, variables);
            if query.contains("parent {") {
                issue["parent"] = json!(ticket.parent.map(|key| json!({"identifier": key, "title": TITLE, "description": board.tickets[key].description})));
            }
            json!({"issue": issue})
        }
        None if query.contains("viewer") => json!({"viewer": {"id": "Caf"}}),
        None if query.contains("workflowStates(") => {
            let names = ["Todo", READY_STATE, "Done"]
                .into_iter()
                .filter(|_| filter.contains("\"ENG\""));
            json!({"workflowStates": page(names.map(|name| json!({"name": name})).collect(), variables)})
        }
        None => {
            let found = board
                .tickets
                .iter()
                .rev()
                .filter(|(key, ticket)| ticket.is_found_by(key, &filter));
            let found =
                found.map(|(key, ticket)| json!({"identifier": key, "createdAt": ticket.created}));
            json!({"issues": page(found.collect(), variables)})
        }
    })
}

/// Lists come newest first.
fn of_issue(key: &str, ticket: &Ticket, query: &str, variables: &Value) -> Value {
    if query.contains("comments(") {
        let comment = |Remark {
                           id,
                           by,
                           body,
                           at,
                           edited,
                           ..
                       }: &Remark| json!({"id": id, "body": body, "createdAt": at, "editedAt": edited.then_some(at), "user": user(*by)});
        return json!({"comments": page(ticket.comments.iter().rev().map(comment).collect(), variables)});
    }
    if query.contains("history(") {
        let entry = |(by, at, change): &(Who, Timestamp, Change)| {
            let mut entry = json!({
                "createdAt": at, "updatedAt": at, "actor": user(*by), "toTitle": null, "toParentId": null, "updatedDescription": null,
                "toState": null, "addedLabels": null, "descriptionUpdatedBy": null,
            });
            match change {
                Change::Label(name) => entry["addedLabels"] = json!([{"name": name}]),
                Change::State(name) => entry["toState"] = json!({"name": name}),
                Change::Edit => entry["updatedDescription"] = true.into(),
            }
            entry
        };
        return json!({"history": page(ticket.history.iter().rev().map(entry).collect(), variables)});
    }
    json!({
        "id": format!("uuid-{key}"), "title": TITLE, "description": ticket.description, "creator": user(ticket.creator),
        "url": format!("https://linear.example.com/acme/issue/{key}"), "createdAt": ticket.created,
        "trashed": (ticket.state == "Trash").then_some(true), "archivedAt": null,
        "state": {"name": ticket.state, "type": if ticket.state == "Done" { "completed" } else { "unstarted" }},
        "labels": {"nodes": Vec::from_iter(ticket.labels.iter().map(|name| json!({"name": name})))},
    })
}
