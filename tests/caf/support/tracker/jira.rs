//! The board as Jira Cloud's REST API shows it.

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Url;

use super::*;

/// A paragraph for each line. One in backticks is set as code.
pub fn document(text: &str) -> Value {
    let paragraph = |line: &str| match line
        .strip_prefix('`')
        .and_then(|rest| rest.strip_suffix('`'))
    {
        Some(code) => {
            json!({"type": "paragraph", "content": [{"type": "text", "text": code, "marks": [{"type": "code"}]}]})
        }
        None => json!({"type": "paragraph", "content": [{"type": "text", "text": line}]}),
    };
    json!({"type": "doc", "version": 1, "content": Vec::from_iter(text.lines().filter(|it| !it.is_empty()).map(paragraph))})
}

fn user(who: Who) -> Value {
    let kind = if who == Who::App { "app" } else { "atlassian" };
    json!({"accountId": format!("{who:?}"), "displayName": who.name(), "accountType": kind, "active": who != Who::Former})
}

fn time(at: Timestamp) -> String {
    at.strftime("%FT%T%.3f+0000").to_string()
}

fn status(name: &str) -> Value {
    json!({"name": name, "statusCategory": {"key": if name == "Done" { "done" } else { "new" }}})
}

fn comment(
    Remark {
        id,
        by,
        body,
        at,
        edited,
        internal,
    }: &Remark,
) -> Value {
    let updated = *at + SignedDuration::from_secs(i64::from(*edited));
    json!({"id": id, "author": user(*by), "body": body, "created": time(*at), "updated": time(updated), "jsdPublic": !internal})
}

fn entry((by, at, change): &(Who, Timestamp, Change)) -> Value {
    let (field, to) = match change {
        Change::Label(name) => ("labels", format!("other {name}")),
        Change::State(name) => ("status", name.clone()),
        Change::Edit => ("description", "New".into()),
    };
    json!({"author": user(*by), "created": time(*at), "items": [{"field": field, "fromString": "other", "toString": to}]})
}

pub fn answer(board: &mut Board, request: &Request) -> Reply {
    let login = format!(
        "Basic {}",
        BASE64_STANDARD.encode(format!("{EMAIL}:{SECRET}"))
    );
    let found = (request.header("Authorization") == [login])
        .then(|| reply(board, request))
        .flatten();
    let missing = json!({"errorMessages": ["Issue does not exist or you do not have permission to see it."], "errors": {}});
    // A wrong login counts as none, for which only this path says 401.
    found.unwrap_or_else(|| {
        Reply::json(
            if request.path().ends_with("/myself") {
                401
            } else {
                404
            },
            missing,
        )
    })
}

fn reply(board: &mut Board, request: &Request) -> Option<Reply> {
    let url = Url::parse(&format!("http://host{}", request.url)).unwrap();
    let query: BTreeMap<_, _> = url.query_pairs().into_owned().collect();
    let start = query
        .get("startAt")
        .or(query.get("nextPageToken"))
        .map_or(0, |start| start.parse().unwrap());
    let part = |all: &[Value]| all[start..all.len().min(start + PAGE)].to_vec();
    let page = |field: &str, all: Vec<Value>| json!({field: part(&all), "startAt": start, "total": all.len()});
    let path: Vec<_> = request
        .path()
        .strip_prefix("/rest/api/3/")?
        .split('/')
        .collect();
    let found = match (request.method.as_str(), &path[..]) {
        ("GET", ["myself"]) => user(Who::Caf),
        ("GET", ["user", "assignable", "search"]) => {
            let assignable = [Who::Caf, Who::Member, Who::Former, Who::App]
                .map(user)
                .into_iter();
            assignable
                .filter(|user| user["accountId"] == query["accountId"])
                .collect()
        }
        ("GET", ["project", "ENG", "statuses"]) => {
            json!([{"statuses": (["Todo", READY_STATE, "Done"].map(status))}])
        }
        ("GET", ["search", "jql"]) => {
            let found = board
                .tickets
                .iter()
                .filter(|(key, ticket)| ticket.is_found_by(key, &query["jql"]));
            let found = Vec::from_iter(found.map(|(key, _)| json!({"key": key})));
            json!({"issues": part(&found), "nextPageToken": (start + PAGE < found.len()).then(|| (start + PAGE).to_string())})
        }
        ("GET", ["issue", key]) => {
            let Ticket {
                description,
                labels,
                state,
                creator,
                created,
                parent,
                fields,
                ..
            } = board.tickets.get(*key)?;
            let mut issue = json!({"key": key, "fields": {
                "summary": TITLE, "description": description, "labels": labels, "status": status(state),
                "creator": user(*creator), "created": time(*created),
                "issuetype": {"subtask": parent.is_some()}, "parent": parent.map(|key| json!({"key": key})),
            }});
            for (number, (name, value)) in fields
                .iter()
                .enumerate()
                .filter(|_| query["fields"].contains("*all"))
            {
                let id = format!("customfield_{number}");
                issue["fields"][&id] = value.clone();
                issue["names"][&id] = json!(name);
            }
            issue
        }
        ("GET", ["issue", key, "comment"]) => page(
            "comments",
            board
                .tickets
                .get(*key)?
                .comments
                .iter()
                .map(comment)
                .collect(),
        ),
        ("GET", ["issue", key, "changelog"]) => page(
            "values",
            board.tickets.get(*key)?.history.iter().map(entry).collect(),
        ),
        ("POST", ["issue", key, "comment"]) if board.tickets.contains_key(*key) => {
            if request.fields()["body"].to_string().len() > 32_767 {
                return Some(Reply::json(
                    400,
                    json!({"errors": {"comment": "The entered text is too long."}}),
                ));
            }
            board.add_comment(key, Who::Caf, None, request.fields()["body"].take());
            let internal = json!([{"key": "sd.public.comment", "value": {"internal": true}}]);
            board.ticket(key).comments.last_mut()?.internal =
                request.fields()["properties"] == internal;
            return Some(Reply::json(
                201,
                comment(board.ticket(key).comments.last()?),
            ));
        }
        ("POST", ["issue", key, "remotelink"]) => {
            board
                .tickets
                .get_mut(*key)?
                .links
                .push(request.fields()["globalId"].as_str()?.into());
            return Some(Reply::json(201, json!({"id": 1})));
        }
        _ => return None,
    };
    Some(Reply::json(200, found))
}
