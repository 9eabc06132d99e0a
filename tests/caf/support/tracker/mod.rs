//! A stateful Linear or Jira on loopback, with the open issue ENG-12. Its pages hold two items.

mod jira;
mod linear;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use jiff::{SignedDuration, Timestamp};
use tiny_http::Server;

use super::http::{Fault, Reply, Request, respond};
use super::*;

pub const TICKET: &str = "ENG-12";
pub const SECRET: &str = "dummy-tracker-token-0123456789";
pub const EMAIL: &str = "caf@example.com";
pub const READY_STATE: &str = "Ready for AI";
const PAGE: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Linear,
    Jira,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Who {
    /// The token's account.
    Caf,
    Member,
    /// In Jira, someone who cannot be assigned. Has taken the member's name.
    Guest,
    /// Has left the team.
    Former,
    App,
}

#[derive(Clone)]
pub enum Change {
    Label(String),
    State(String),
    Edit,
}

pub struct Remark {
    pub id: String,
    pub by: Who,
    /// Markdown for Linear, a document for Jira.
    pub body: Value,
    pub at: Timestamp,
    pub edited: bool,
    /// A note in Jira's service desk.
    pub internal: bool,
}

pub struct Ticket {
    pub description: Value,
    pub creator: Who,
    pub created: Timestamp,
    pub labels: Vec<String>,
    pub state: String,
    pub comments: Vec<Remark>,
    pub history: Vec<(Who, Timestamp, Change)>,
    /// The address of each request for a link.
    pub links: Vec<String>,
    pub parent: Option<&'static str>,
    /// Jira's custom fields, each with its name.
    pub fields: Vec<(&'static str, Value)>,
}

pub struct Board {
    kind: Kind,
    clock: Timestamp,
    pub tickets: BTreeMap<String, Ticket>,
    pub answered: Vec<(Request, Reply)>,
    /// Each for the next request whose method, address or body holds the text.
    faults: Vec<(&'static str, Fault)>,
}

pub struct FakeTracker {
    pub kind: Kind,
    pub url: String,
    board: Arc<Mutex<Board>>,
    server: Arc<Server>,
}

impl Who {
    fn name(self) -> &'static str {
        match self {
            Self::Member | Self::Guest => "member",
            Self::Caf => "caf",
            Self::Former => "former",
            Self::App => "app",
        }
    }
}

impl Ticket {
    /// `filter` is a query, which names what it looks for in quotes.
    fn is_found_by(&self, key: &str, filter: &str) -> bool {
        let names = |name: &str| {
            filter
                .to_lowercase()
                .contains(&format!("\"{}\"", name.to_lowercase()))
        };
        let is_ready = self.labels.iter().any(|label| names(label)) || names(&self.state);
        names(key.split('-').next().unwrap()) && self.state != "Done" && is_ready
    }
}

impl Board {
    fn tick(&mut self) -> Timestamp {
        self.clock += SignedDuration::from_millis(1500);
        self.clock
    }

    pub fn ticket(&mut self, key: &str) -> &mut Ticket {
        self.tickets.get_mut(key).unwrap()
    }

    pub fn text(&self, text: &str) -> Value {
        if self.kind == Kind::Linear {
            text.into()
        } else {
            jira::document(text)
        }
    }

    fn add_comment(&mut self, key: &str, by: Who, id: Option<&str>, body: Value) {
        let at = self.tick();
        let id = id.map_or(at.as_millisecond().to_string(), str::to_owned);
        self.ticket(key).comments.push(Remark {
            id,
            by,
            body,
            at,
            edited: false,
            internal: false,
        });
    }

    fn answer(&mut self, request: &Request) -> Reply {
        let reply = if self.kind == Kind::Linear {
            linear::answer(self, request)
        } else {
            jira::answer(self, request)
        };
        self.answered.push((request.clone(), reply.clone()));
        reply
    }
}

impl FakeTracker {
    pub fn start(kind: Kind) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let clock = Timestamp::from_second(Timestamp::now().as_second()).unwrap();
        let board = Board {
            kind,
            clock,
            tickets: BTreeMap::new(),
            answered: Vec::new(),
            faults: Vec::new(),
        };
        let tracker = Self {
            kind,
            url: format!("http://{}", server.server_addr()),
            board: Mutex::new(board).into(),
            server,
        };
        let (server, board) = (tracker.server.clone(), tracker.board.clone());
        thread::spawn(move || {
            for mut incoming in server.incoming_requests() {
                let (request, mut board) = (Request::read(&mut incoming), board.lock().unwrap());
                let whole = format!("{} {} {}", request.method, request.url, request.fields());
                let fault = board
                    .faults
                    .iter()
                    .position(|(part, _)| whole.contains(part));
                let fault = fault.map(|index| board.faults.remove(index).1);
                respond(incoming, fault, || board.answer(&request));
            }
        });
        tracker.create(TICKET, Who::Member);
        tracker
    }

    /// Without the login.
    pub fn configure(&self, project: Project) -> Project {
        let kind = format!("{:?}", self.kind).to_lowercase();
        project.with_config(
            "tracker",
            json!({"kind": kind, "apiUrl": self.url, "projects": ["eng"], "readyState": READY_STATE}),
        )
    }

    pub fn login(&self) -> &'static [(&'static str, &'static str)] {
        match self.kind {
            Kind::Linear => &[("LINEAR_API_KEY", SECRET)],
            Kind::Jira => &[("JIRA_EMAIL", EMAIL), ("JIRA_API_TOKEN", SECRET)],
        }
    }

    pub fn logged_in(&self, project: Project) -> Project {
        self.login().iter().fold(project, |project, (name, value)| {
            project.with_variable(name, value)
        })
    }

    /// Do not hold it while caf runs.
    pub fn board(&self) -> MutexGuard<'_, Board> {
        self.board.lock().unwrap()
    }

    pub fn inject(&self, part: &'static str, fault: Fault) {
        self.board().faults.push((part, fault));
    }

    pub fn create(&self, key: &str, creator: Who) {
        let mut board = self.board();
        let (created, description) = (board.tick(), board.text("Say hello to everyone."));
        let (labels, comments, history, links) = Default::default();
        let ticket = Ticket {
            description,
            creator,
            created,
            labels,
            state: "Todo".into(),
            comments,
            history,
            links,
            parent: None,
            fields: Vec::new(),
        };
        board.tickets.insert(key.into(), ticket);
    }

    pub fn change(&self, key: &str, by: Who, change: Change) {
        let mut board = self.board();
        let at = board.tick();
        let ticket = board.ticket(key);
        match &change {
            Change::Label(name) => ticket.labels.push(name.clone()),
            Change::State(name) => ticket.state = name.clone(),
            Change::Edit => {}
        }
        ticket.history.push((by, at, change));
    }

    pub fn make_ready(&self, key: &str, by: Who) {
        self.change(key, by, Change::State(READY_STATE.into()));
    }

    /// On `TICKET`.
    pub fn comment(&self, by: Who, text: &str) {
        let mut board = self.board();
        let body = board.text(text);
        board.add_comment(TICKET, by, None, body);
    }

    /// The text of caf's comments, oldest first.
    pub fn said_on(&self, key: &str) -> Vec<String> {
        let mut board = self.board();
        board
            .ticket(key)
            .comments
            .iter()
            .filter(|remark| remark.by == Who::Caf)
            .map(|it| words(&it.body))
            .collect()
    }

    /// The first sign of each of caf's comments on `TICKET`.
    pub fn signs(&self) -> String {
        self.said_on(TICKET)
            .iter()
            .filter_map(|text| text.trim_start_matches('*').chars().next())
            .collect()
    }

    #[track_caller]
    pub fn last_said(&self) -> String {
        self.said_on(TICKET).pop().expect("a comment of caf's")
    }
}

fn words(body: &Value) -> String {
    match body.as_str().or(body["text"].as_str()) {
        Some(text) => text.to_owned(),
        None => body["content"]
            .as_array()
            .into_iter()
            .flatten()
            .map(words)
            .collect(),
    }
}

impl Drop for FakeTracker {
    fn drop(&mut self) {
        self.server.unblock();
        assert!(
            thread::panicking() || self.board().faults.is_empty(),
            "an injected fault was never met"
        );
    }
}
