//! Requests, replies and faults, for the fake services.

use serde_json::{Value, json};
use tiny_http::{Header, Response};

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// With the query.
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn read(incoming: &mut tiny_http::Request) -> Self {
        let mut body = Vec::new();
        incoming.as_reader().read_to_end(&mut body).unwrap();
        let headers = incoming
            .headers()
            .iter()
            .map(|header| (header.field.to_string(), header.value.to_string()));
        Self {
            method: incoming.method().to_string(),
            url: incoming.url().into(),
            headers: headers.collect(),
            body,
        }
    }

    pub fn path(&self) -> &str {
        self.url.split('?').next().unwrap()
    }

    pub fn header(&self, name: &str) -> Vec<&str> {
        self.headers
            .iter()
            .filter(|(key, _)| key.eq_ignore_ascii_case(name))
            .map(|(_, value)| &**value)
            .collect()
    }

    pub fn fields(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    pub fn is_write(&self) -> bool {
        let is_query = self.fields()["query"]
            .as_str()
            .is_some_and(|query| query.starts_with("query"));
        self.method != "GET" && !is_query && !self.path().ends_with("git-upload-pack")
    }

    /// `pattern` is a method and the end of a path: `POST /pulls`.
    pub fn is(&self, pattern: &str) -> bool {
        let (method, end) = pattern.split_once(' ').unwrap();
        self.method == method && self.path().ends_with(end)
    }
}

#[derive(Clone)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn json(status: u16, body: Value) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: body.to_string().into(),
        }
        .with("Content-Type", "application/json")
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::json(status, json!({"message": message}))
    }

    pub fn fields(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    pub fn with(mut self, header: &str, value: &str) -> Self {
        self.headers.push((header.into(), value.into()));
        self
    }
}

#[derive(Clone)]
pub enum Fault {
    /// This reply, and nothing is done.
    Instead(Reply),
    /// The request is carried out, and then this is the reply.
    After(Reply),
    /// The request is carried out, and no reply arrives whole.
    LostReply,
}

pub fn respond(incoming: tiny_http::Request, fault: Option<Fault>, answer: impl FnOnce() -> Reply) {
    let reply = match fault {
        None => answer(),
        Some(Fault::Instead(reply)) => reply,
        Some(Fault::After(reply)) => {
            answer();
            reply
        }
        Some(Fault::LostReply) => {
            answer();
            let mut connection = incoming.into_writer();
            return connection
                .write_all(b"HTTP/\0\r\n\r\n")
                .and_then(|()| connection.flush())
                .unwrap();
        }
    };
    let mut response = Response::from_data(reply.body).with_status_code(reply.status);
    reply
        .headers
        .into_iter()
        .for_each(|(name, value)| response.add_header(Header::from_bytes(name, value).unwrap()));
    incoming.respond(response).unwrap();
}
