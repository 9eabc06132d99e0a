//! The fake GitLab's state and its answers. Its pages hold two items.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use regex::Regex;
use reqwest::Url;

use super::{DEVELOPER, ISSUE, OUTSIDER, PROJECT, REPORTER};
use crate::support::github::git::Remote;
use crate::support::github::{READ_TOKEN, TOKEN};
use crate::support::http::{Fault, Reply, Request};
use crate::support::*;

pub const CAF: &str = "project_7_bot_1a2b";
/// Each with its access level. A user's id is its place here.
const USERS: [(&str, u32); 4] = [(CAF, 30), (DEVELOPER, 30), (REPORTER, 20), (OUTSIDER, 0)];
const PAGE: usize = 2;

pub struct Site {
    url: String,
    remote: Remote,
    clock: Timestamp,
    pub issue: Value,
    label_events: Vec<Value>,
    pub merge_requests: Vec<Value>,
    /// By the path of what they are on, oldest first.
    pub notes: BTreeMap<String, Vec<Value>>,
    pub statuses: Vec<Value>,
    pub forbidden: Vec<String>,
    pub faults: Vec<(&'static str, Fault)>,
}

fn user(name: &str) -> Value {
    let id = USERS.iter().position(|(known, _)| *known == name);
    json!({"id": id, "username": name, "name": name, "state": "active"})
}

impl Site {
    pub fn new(url: &str, remote: Remote) -> Self {
        let clock = Timestamp::from_second(Timestamp::now().as_second()).unwrap();
        Self {
            issue: json!({
                "id": 900, "iid": 1, "project_id": 7, "title": TITLE, "description": "Say hello to everyone.\n/close", "state": "opened",
                "labels": [], "author": user(OUTSIDER), "confidential": false, "created_at": clock, "issue_type": "issue",
                "web_url": format!("{url}/{PROJECT}/-/issues/1"),
            }),
            url: url.into(),
            remote,
            clock,
            label_events: Vec::new(),
            merge_requests: Vec::new(),
            notes: BTreeMap::new(),
            statuses: Vec::new(),
            forbidden: Vec::new(),
            faults: Vec::new(),
        }
    }

    /// The time, and an id.
    fn tick(&mut self) -> (Timestamp, i64) {
        self.clock += SignedDuration::from_secs(1);
        (self.clock, self.clock.as_second())
    }

    pub fn label(&mut self, by: &str, name: &str) {
        let (at, id) = self.tick();
        self.issue["labels"]
            .as_array_mut()
            .unwrap()
            .push(name.into());
        let event = json!({"id": id, "user": user(by), "created_at": at, "label": {"name": name}, "action": "add"});
        self.label_events.push(event);
    }

    /// `told` is what GitLab says of it.
    pub fn edit_issue(&mut self, by: &str, told: &str) {
        self.note(by, ISSUE, told)["system"] = true.into();
    }

    /// With `resolved` set, it is a thread's. With `editor`, it has been edited.
    pub fn note(&mut self, by: &str, on: &str, body: &str) -> &mut Value {
        let (at, id) = self.tick();
        let notes = self.notes.entry(on.into()).or_default();
        notes.push(json!({"id": id, "body": body, "author": user(by), "created_at": at, "updated_at": at, "system": false, "internal": false}));
        notes.last_mut().unwrap()
    }

    /// A job of GitLab's own CI, whose log is its `trace`.
    pub fn job_fails(&mut self, branch: &str, name: &str, log: &str) -> &mut Value {
        let job = json!({"id": self.tick().1, "sha": self.remote.tip(branch), "name": name, "status": "failed", "allow_failure": false, "trace": log});
        self.statuses.push(job);
        self.statuses.last_mut().unwrap()
    }

    pub fn answer(&mut self, request: &Request) -> Reply {
        if let Some(path) = request.path().strip_prefix(&format!("/{PROJECT}.git")) {
            return self.remote.serve(path, request);
        }
        let token = [
            request.header("PRIVATE-TOKEN"),
            request.header("Authorization"),
        ]
        .concat()
        .concat();
        let by = match token.trim_start_matches("Bearer ") {
            READ_TOKEN if request.is_write() => {
                return Reply::json(403, json!({"error": "insufficient_scope"}));
            }
            TOKEN | READ_TOKEN => CAF,
            name if USERS.iter().any(|(known, _)| *known == name) => name,
            _ => return Reply::error(401, "401 Unauthorized"),
        };
        let fields = request.fields();
        let text = [&fields["body"], &fields["description"]]
            .map(|text| text.as_str().unwrap_or_default().replace('\r', ""));
        if by == CAF
            && Regex::new(r"(?mi)^/(merge|close|approve)( |$)")
                .unwrap()
                .is_match(&text.join("\n"))
        {
            self.forbidden.push(text.concat());
        }
        self.route(by, request).unwrap_or_else(|| {
            self.forbidden.extend(
                request
                    .is_write()
                    .then(|| format!("{} {}", request.method, request.url)),
            );
            Reply::error(404, "404 Not Found")
        })
    }

    fn route(&mut self, by: &str, request: &Request) -> Option<Reply> {
        let url = Url::parse(&format!("{}{}", self.url, request.url)).unwrap();
        let query = BTreeMap::<String, String>::from_iter(url.query_pairs().into_owned());
        let fits = |item: &Value, key: &str| {
            query
                .get(key)
                .is_none_or(|wanted| wanted == "all" || item[key] == **wanted)
        };
        let project = Regex::new(&format!(
            "^/api/v4/projects/(7|{})(/|$)",
            PROJECT.replace('/', "%2F")
        ))
        .unwrap();
        let path = project.replace(request.path(), "");
        let (fields, parts) = (request.fields(), Vec::from_iter(path.split('/')));
        let notes = |on: &str, id: &str| {
            self.notes
                .get(&format!("{on}/{id}"))
                .cloned()
                .unwrap_or_default()
        };
        let body = match (&*request.method, &parts[..]) {
            ("GET", ["", "api", "v4", "user"]) => user(by),
            ("GET", ["", "api", "v4", "users"]) => json!([user(&query["username"])]),
            ("POST", ["", "api", "graphql"]) => {
                let is_it = |note: &&Value| {
                    fields["variables"]["id"] == format!("gid://gitlab/Note/{}", note["id"])
                };
                json!({"data": {"note": {"lastEditedBy": self.notes.values().flatten().find(is_it)?["editor"]}}})
            }
            ("GET", [""]) => {
                json!({"id": 7, "path_with_namespace": PROJECT, "default_branch": "main"})
            }
            ("GET", ["members", "all", id]) => {
                let (_, level) = USERS
                    .get(id.parse::<usize>().ok()?)
                    .filter(|(_, level)| *level > 0)?;
                json!({"access_level": level, "state": "active"})
            }
            ("GET", ["issues"]) => {
                let has = |label: &String| {
                    self.issue["labels"]
                        .as_array()
                        .unwrap()
                        .contains(&json!(label))
                };
                let is_found = fits(&self.issue, "state") && query.get("labels").is_none_or(has);
                Value::from_iter(is_found.then(|| self.issue.clone()))
            }
            ("GET", ["issues", "1"]) => self.issue.clone(),
            ("PUT", ["issues", "1"]) if by != CAF => {
                self.label(by, fields["labels"][0].as_str()?);
                self.issue.clone()
            }
            ("GET", ["issues", "1", "resource_label_events"]) => json!(self.label_events),
            ("GET", [on, id, "notes"]) if query.get("sort").is_some_and(|sort| sort == "asc") => {
                json!(notes(on, id))
            }
            ("GET", [on, id, "notes"]) => notes(on, id).into_iter().rev().collect(),
            ("POST", [on, id, "notes"]) => self
                .note(by, &format!("{on}/{id}"), fields["body"].as_str()?)
                .clone(),
            ("GET", [on, id, "discussions"]) => {
                let thread = |note: Value| json!({"individual_note": note["resolved"].is_null(), "notes": [note]});
                notes(on, id).into_iter().map(thread).collect()
            }
            ("GET", ["merge_requests"]) => {
                let all = self
                    .merge_requests
                    .iter()
                    .filter(|one| fits(one, "source_branch") && fits(one, "state"));
                all.cloned().collect()
            }
            ("POST", ["merge_requests"]) => return Some(self.open(by, &fields)),
            (method @ ("GET" | "PUT"), ["merge_requests", id]) => {
                let found = self
                    .merge_requests
                    .get_mut(id.parse::<usize>().ok()?.checked_sub(1)?)?;
                if method == "PUT" {
                    let changes = fields.as_object()?;
                    changes
                        .keys()
                        .all(|key| key == "title" || key == "description")
                        .then_some(())?;
                    found.as_object_mut()?.extend(changes.clone());
                    found["draft"] = found["title"].as_str()?.starts_with("Draft:").into();
                }
                found.clone()
            }
            ("GET", ["repository", "branches", _]) => {
                json!({"protected": true, "can_push": false, "developers_can_merge": false})
            }
            ("GET", ["repository", "commits", commit, "statuses"]) => self
                .statuses
                .iter()
                .filter(|one| one["sha"] == *commit)
                .cloned()
                .collect(),
            ("POST", ["statuses", commit]) => return Some(self.set_status(commit, fields)),
            ("GET", ["jobs", id, "trace"]) => {
                let job = self
                    .statuses
                    .iter()
                    .find(|job| job["id"].as_i64() == id.parse().ok())?;
                let body = job["trace"].as_str()?.into();
                return Some(Reply {
                    status: 200,
                    headers: Vec::new(),
                    body,
                });
            }
            _ => return None,
        };
        Some(match body.as_array() {
            Some(items) => page(items, url, query),
            None => Reply::json(
                if request.is_write() && request.method == "POST" {
                    201
                } else {
                    200
                },
                body,
            ),
        })
    }

    pub fn open(&mut self, by: &str, fields: &Value) -> Reply {
        let (branch, iid) = (&fields["source_branch"], self.merge_requests.len() + 1);
        if self
            .merge_requests
            .iter()
            .any(|one| one["source_branch"] == *branch && one["state"] == "opened")
        {
            return Reply::json(
                409,
                json!({"message": ["Another open merge request already exists for this source branch"]}),
            );
        }
        let mut opened = json!({
            "id": 800 + iid, "iid": iid, "project_id": 7, "source_project_id": 7, "target_project_id": 7, "state": "opened",
            "draft": fields["title"].as_str().unwrap().starts_with("Draft:"), "author": user(by), "created_at": self.tick().0,
            "updated_at": self.clock,
            "references": {"short": format!("!{iid}"), "full": format!("{PROJECT}!{iid}")},
            "web_url": format!("{}/{PROJECT}/-/merge_requests/{iid}", self.url), "diff_refs": {"base_sha": self.remote.tip("main")},
        });
        opened
            .as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        self.merge_requests.push(opened.clone());
        Reply::json(201, opened)
    }

    fn set_status(&mut self, commit: &str, mut status: Value) -> Reply {
        let present = self
            .statuses
            .iter()
            .rfind(|one| one["sha"] == commit && one["name"] == status["name"]);
        let is_stuck =
            present.is_some_and(|one| one["status"] == "pending") && status["state"] == "pending";
        if is_stuck
            || !["pending", "success", "failed"]
                .iter()
                .any(|state| status["state"] == *state)
        {
            self.forbidden.push(status.to_string());
        }
        (status["id"], status["sha"], status["status"]) =
            (self.tick().1.into(), commit.into(), status["state"].clone());
        self.statuses.push(status.clone());
        Reply::json(201, status)
    }
}

fn page(items: &[Value], mut url: Url, mut query: BTreeMap<String, String>) -> Reply {
    let number = query
        .get("page")
        .map_or(1, |number| number.parse::<usize>().unwrap().max(1));
    let reply = Reply::json(
        200,
        json!(items.chunks(PAGE).nth(number - 1).unwrap_or_default()),
    );
    query.insert("page".into(), (number + 1).to_string());
    url.query_pairs_mut().clear().extend_pairs(query);
    match items.len() > number * PAGE {
        true => reply.with("Link", &format!("<{url}>; rel=\"next\"")),
        false => reply,
    }
}
