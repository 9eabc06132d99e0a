//! The fake GitHub's state, and its answers to the calls that caf may make.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use reqwest::Url;
use serde_json::{Value, json};

use super::git::Remote;
use super::graphql::Thread;
use super::{
    BOT, Fault, MAINTAINER, READ_TOKEN, REPOSITORY, Reply, Request, ReviewsNeeded, TOKEN, account,
};

/// Small, so that every list is soon paged.
pub(super) const PAGE: usize = 2;
const FIRST_PULL: usize = 100;
pub(super) const NO_DRAFTS: &str = "Draft pull requests are not supported in this repository.";
const NOT_ACCESSIBLE: &str = "Resource not accessible by integration";
/// Real ids have outgrown 32 bits.
const FIRST_COMMENT: u64 = 5_000_000_000;

pub struct Hub {
    pub issues: BTreeMap<u64, Value>,
    /// The comments of each issue and pull request.
    pub comments: BTreeMap<u64, Vec<Value>>,
    /// By the node id of a comment, as JSON.
    pub last_edits: BTreeMap<String, Value>,
    pub pulls: Vec<Value>,
    pub ci: super::ci::Ci,
    /// `admin`, `write` or `none`, by login. Everyone else may read.
    pub permissions: BTreeMap<&'static str, &'static str>,
    /// Whose token `TOKEN` is.
    pub user: Value,
    pub has_drafts: bool,
    pub reviews_needed: ReviewsNeeded,
    pub requests: Vec<Request>,
    /// The API calls that got past the checks of the token, each with the fake's own reply.
    pub answered: Vec<(Request, Reply)>,
    pub(super) faults: Vec<(&'static str, Fault)>,
    pub(super) forbidden: Vec<String>,
    /// The edits of each issue's body, newest first.
    pub(super) edits: BTreeMap<u64, Vec<Value>>,
    /// By pull request.
    pub reviews: BTreeMap<u64, Vec<Value>>,
    /// By pull request, path and line.
    pub(super) threads: BTreeMap<(u64, String, u64), Thread>,
    events: BTreeMap<u64, Vec<Value>>,
    clock: Timestamp,
    last_comment: u64,
    url: String,
    remote: Remote,
}

impl Hub {
    pub(super) fn new(url: &str, remote: Remote) -> Self {
        Self {
            issues: BTreeMap::new(),
            comments: BTreeMap::new(),
            last_edits: BTreeMap::new(),
            pulls: Vec::new(),
            ci: Default::default(),
            user: account(BOT),
            permissions: [(MAINTAINER, "write"), (BOT, "none")].into(),
            has_drafts: true,
            reviews_needed: ReviewsNeeded::default(),
            requests: Vec::new(),
            answered: Vec::new(),
            faults: Vec::new(),
            forbidden: Vec::new(),
            edits: BTreeMap::new(),
            reviews: BTreeMap::new(),
            threads: BTreeMap::new(),
            events: BTreeMap::new(),
            clock: Timestamp::from_second(Timestamp::now().as_second()).unwrap(),
            last_comment: FIRST_COMMENT,
            url: url.into(),
            remote,
        }
    }

    /// The time of the next act. Each takes a second.
    pub(super) fn tick(&mut self) -> Value {
        self.clock += SignedDuration::from_secs(1);
        json!(self.clock)
    }

    pub(super) fn add_event(&mut self, issue: u64, user: &str, mut event: Value) {
        (event["actor"], event["created_at"]) = (account(user), self.tick());
        self.events.entry(issue).or_default().push(event);
    }

    /// Every pull request is an issue too.
    pub(super) fn issue(&self, number: u64) -> Option<Value> {
        let Some(pull) = self.pulls.iter().find(|pull| pull["number"] == number) else {
            return self.issues.get(&number).cloned();
        };
        Some(json!({
            "number": number, "title": pull["title"], "body": pull["body"], "state": pull["state"], "labels": [],
            "user": self.user, "pull_request": {"html_url": pull["html_url"]},
        }))
    }

    pub fn set_labels(&mut self, issue: u64, names: &[&str]) {
        self.issues.get_mut(&issue).unwrap()["labels"] =
            names.iter().map(|name| json!({"name": name})).collect();
    }

    pub fn add_comment(&mut self, issue: u64, user: Value, body: &str) -> Value {
        self.last_comment += 1;
        let now = self.tick();
        let comment = json!({
            "id": self.last_comment, "node_id": format!("IC_{}", self.last_comment), "user": user, "body": body,
            "created_at": now, "updated_at": now,
        });
        self.comments
            .entry(issue)
            .or_default()
            .push(comment.clone());
        comment
    }

    /// `from` is the repository of the branch; `fields` has `head`, `base`, `title`, `body` and `draft`.
    pub fn add_pull(&mut self, from: &str, fields: &Value) -> Value {
        let number = FIRST_PULL + self.pulls.len();
        let pull = json!({
            "number": number, "node_id": format!("PR_{number}"), "state": "open", "merged_at": null,
            "closed_at": null,
            "html_url": format!("{}/{REPOSITORY}/pull/{number}", self.url),
            "title": fields["title"], "body": fields["body"], "draft": fields["draft"] == true,
            "head": {"ref": fields["head"], "repo": {"full_name": from}},
            "base": {"ref": fields["base"], "sha": self.remote.tip(fields["base"].as_str().unwrap()), "repo": {"full_name": REPOSITORY}},
        });
        self.pulls.push(pull.clone());
        pull
    }

    pub(super) fn answer(&mut self, request: &Request) -> Reply {
        if let Some(path) = request.path().strip_prefix(&format!("/{REPOSITORY}.git")) {
            return self.remote.serve(path, request);
        }
        let is_anonymous_read =
            request.method == "GET" && request.header("Authorization").is_empty();
        let is_reader = request.header("Authorization") == [format!("Bearer {READ_TOKEN}")];
        if is_reader && (request.is_write() || request.is("GET /v3/user")) {
            return Reply::error(403, NOT_ACCESSIBLE);
        }
        if !is_anonymous_read
            && !is_reader
            && request.header("Authorization") != [format!("Bearer {TOKEN}")]
        {
            return Reply::error(401, "Bad credentials");
        }
        if request.header("User-Agent").is_empty() {
            return Reply::error(403, "Please make sure your request has a User-Agent header");
        }
        let fields = request.fields();
        let length = |name: &str| fields[name].as_str().map_or(0, |text| text.chars().count());
        if length("body") > 65_536 || length("title") > 256 {
            return invalid("body or title is too long");
        }
        let reply = self.route(request, &fields).unwrap_or_else(|| {
            self.forbidden
                .push(format!("{} {} {fields}", request.method, request.url));
            Reply::error(404, "Not Found")
        });
        self.answered.push((request.clone(), reply.clone()));
        reply
    }

    /// `None` for a call that caf must not make.
    fn route(&mut self, request: &Request, fields: &Value) -> Option<Reply> {
        let path = request
            .path()
            .replace(&format!("/api/v3/repos/{REPOSITORY}/"), "");
        let url = Url::parse(&format!("{}{}", self.url, request.url)).unwrap();
        Some(
            match (&*request.method, &path.split('/').collect::<Vec<_>>()[..]) {
                ("GET", ["", "api", "v3", "user"]) if self.user["type"] == "Bot" => {
                    Reply::error(403, NOT_ACCESSIBLE)
                }
                ("GET", ["", "api", "v3", "user"]) => Reply::json(200, self.user.clone()),
                ("GET", ["collaborators", login, "permission"]) => Reply::json(
                    200,
                    json!({"permission": self.permissions.get(login).unwrap_or(&"read")}),
                ),
                ("GET", ["rules", "branches", "main"]) => page(&url, &self.rules()),
                ("GET", ["branches", "main"]) => self.branch(),
                ("GET", ["branches", "main", "protection"]) => self.protection(),
                ("GET", ["issues"]) => Reply::json(200, self.issues.values().cloned().collect()),
                ("GET", ["issues", number]) => found(self.issue(number.parse().ok()?)),
                ("GET", ["issues", number, "events"]) => {
                    page(&url, self.events.entry(number.parse().ok()?).or_default())
                }
                ("GET", ["issues", number, "comments"]) => {
                    page(&url, self.comments.entry(number.parse().ok()?).or_default())
                }
                ("POST", ["issues", number, "comments"]) => Reply::json(
                    201,
                    self.add_comment(
                        number.parse().ok()?,
                        self.user.clone(),
                        fields["body"].as_str()?,
                    ),
                ),
                ("GET", ["commits", commit, "statuses"]) => {
                    page(&url, &self.ci.statuses_of(commit))
                }
                ("POST", ["statuses", commit])
                    if fields["description"].as_str()?.chars().count() <= 140 =>
                {
                    Reply::json(201, self.ci.add_status(commit, fields.clone()))
                }
                ("GET", ["commits", commit, "check-runs"]) => {
                    Reply::json(200, self.ci.check_runs(commit, page_number(&url)))
                }
                ("GET", ["actions", "runs"]) => Reply::json(
                    200,
                    self.ci
                        .runs(&parameter(&url, "head_sha")?, page_number(&url)),
                ),
                ("GET", ["actions", "runs", id, "jobs"]) => {
                    Reply::json(200, self.ci.jobs(id.parse().ok()?, page_number(&url)))
                }
                ("GET", ["actions", "jobs", id, "logs"]) => Reply::json(302, Value::Null)
                    .with("Location", &self.ci.jobs[id.parse::<usize>().ok()?].log_url),
                ("GET", ["pulls"]) => page(&url, &self.list_pulls(&url)),
                ("POST", ["pulls"]) => self.open_pull(fields)?,
                ("GET", ["pulls", number]) => found(self.pull(number).cloned()),
                ("PATCH", ["pulls", number]) => {
                    let pull = self.pull(number).filter(|pull| pull["state"] == "open")?;
                    for (name, value) in fields.as_object()? {
                        pull[name] = ["title", "body"]
                            .contains(&name.as_str())
                            .then(|| value.clone())?;
                    }
                    Reply::json(200, pull.clone())
                }
                ("POST", ["", "api", "graphql"]) if request.is_write() => {
                    self.mutate(fields["query"].as_str()?, &fields["variables"])?
                }
                ("POST", ["", "api", "graphql"]) => {
                    self.query(fields["query"].as_str()?, &fields["variables"])?
                }
                _ => return None,
            },
        )
    }

    pub(super) fn pull(&mut self, number: &str) -> Option<&mut Value> {
        self.pulls
            .get_mut(number.parse::<usize>().ok()?.checked_sub(FIRST_PULL)?)
    }

    fn list_pulls(&self, url: &Url) -> Vec<Value> {
        let state = parameter(url, "state").unwrap_or("open".into());
        // GitHub ignores a `head` that lacks the owner.
        let head = parameter(url, "head").filter(|head| head.contains(':'));
        let label = |pull: &Value| {
            let owner = pull["head"]["repo"]["full_name"]
                .as_str()?
                .split('/')
                .next()?;
            Some(format!("{owner}:{}", pull["head"]["ref"].as_str()?))
        };
        let in_state = self
            .pulls
            .iter()
            .rev()
            .filter(|pull| state == "all" || pull["state"] == *state);
        in_state
            .filter(|pull| head.is_none() || label(pull) == head)
            .cloned()
            .collect()
    }

    fn open_pull(&mut self, fields: &Value) -> Option<Reply> {
        let (head, base) = (fields["head"].as_str()?, fields["base"].as_str()?);
        let own_head = json!({"ref": head, "repo": {"full_name": REPOSITORY}});
        Some(
            if !self.remote.has_branch(head) || !self.remote.has_branch(base) {
                invalid("head or base is not a branch")
            } else if self
                .pulls
                .iter()
                .any(|pull| pull["head"] == own_head && pull["state"] == "open")
            {
                invalid(&format!("A pull request already exists for acme:{head}."))
            } else if fields["draft"] == true && !self.has_drafts {
                Reply::error(422, NO_DRAFTS)
            } else {
                Reply::json(201, self.add_pull(REPOSITORY, fields))
            },
        )
    }
}

fn found(thing: Option<Value>) -> Reply {
    thing.map_or_else(
        || Reply::error(404, "Not Found"),
        |thing| Reply::json(200, thing),
    )
}

fn invalid(message: &str) -> Reply {
    Reply::json(
        422,
        json!({"message": "Validation Failed", "errors": [{"code": "custom", "message": message}]}),
    )
}

fn parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs()
        .find(|(key, _)| key == name)
        .map(|(_, value)| value.into())
}

fn page_number(url: &Url) -> usize {
    parameter(url, "page").map_or(1, |page| page.parse().unwrap())
}

fn page(url: &Url, items: &[Value]) -> Reply {
    let number = page_number(url);
    let reply = Reply::json(
        200,
        items
            .chunks(PAGE)
            .nth(number - 1)
            .unwrap_or_default()
            .into(),
    );
    if items.len() <= number * PAGE {
        return reply;
    }
    let unpaged = url.as_str().split("&page=").next().unwrap();
    reply.with(
        "Link",
        &format!(
            r#"<{unpaged}&page=1>; rel="first", <{unpaged}&page={}>; rel="next""#,
            number + 1
        ),
    )
}
