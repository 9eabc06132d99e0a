//! A scripted model on loopback, for real agent programs. By the path of a request it speaks Anthropic Messages,
//! OpenAI Responses or Gemini.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

/// What every reply says that it used.
pub const INPUT_TOKENS: u64 = 1000;
pub const OUTPUT_TOKENS: u64 = 50;

/// The answer to one request.
pub enum Turn {
    /// One tool call: its name and input.
    Tool(&'static str, Value),
    Text(&'static str),
    /// An HTTP status and its message.
    Error(u16, &'static str),
}

pub struct MockModel {
    server: Arc<Server>,
    requests: Arc<Mutex<Vec<Value>>>,
}

impl MockModel {
    /// The script's last turn repeats.
    pub fn start(script: Vec<Turn>) -> Self {
        let mock = Self {
            server: Arc::new(Server::http("127.0.0.1:0").unwrap()),
            requests: Arc::default(),
        };
        let (server, requests) = (mock.server.clone(), mock.requests.clone());
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let body = serde_json::from_reader(request.as_reader()).unwrap_or_default();
                let path = request.url().split('?').next().unwrap();
                let (status, reply) = answer(&script, &mut requests.lock().unwrap(), path, body);
                let (kind, text) = encoded(&reply);
                let kind = Header::from_bytes("content-type", kind).unwrap();
                // An agent that was stopped no longer listens.
                let _ = request.respond(
                    Response::from_string(text)
                        .with_status_code(status)
                        .with_header(kind),
                );
            }
        });
        mock
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    /// The bodies of the requests that used a turn.
    pub fn requests(&self) -> Vec<Value> {
        self.requests.lock().unwrap().clone()
    }
}

impl Drop for MockModel {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn answer(script: &[Turn], requests: &mut Vec<Value>, path: &str, body: Value) -> (u16, Value) {
    let method = path.rsplit(['/', ':']).next().unwrap();
    if !matches!(
        method,
        "messages" | "responses" | "generateContent" | "streamGenerateContent"
    ) {
        return error(404, "not mocked");
    }
    let number = requests.len();
    // A request that offers no tools is a side call, such as for a title.
    let turn = if method == "responses" || body["tools"].get(0).is_some() {
        requests.push(body.clone());
        &script[number.min(script.len() - 1)]
    } else {
        &Turn::Text("ok")
    };
    let said = match turn {
        Turn::Error(status, message) => return error(*status, message),
        Turn::Tool(name, input) => Said::Tool(name, input),
        Turn::Text(text) => Said::Text(text),
    };
    let reply = match method {
        "messages" => anthropic(said, number, &body),
        "responses" => openai(said, number),
        "generateContent" => gemini(said),
        _ => json!([gemini(said)]),
    };
    (200, reply)
}

#[derive(Clone, Copy)]
enum Said<'a> {
    Tool(&'a str, &'a Value),
    Text(&'a str),
}

/// An array goes as server-sent events.
fn encoded(reply: &Value) -> (&'static str, String) {
    let event = |event: &Value| match event["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {event}\n\n"),
        None => format!("data: {event}\n\n"),
    };
    match reply.as_array() {
        Some(events) => ("text/event-stream", events.iter().map(event).collect()),
        None => ("application/json", reply.to_string()),
    }
}

fn error(status: u16, message: &str) -> (u16, Value) {
    let kind = match status {
        400 => "invalid_request_error",
        401 => "authentication_error",
        403 => "permission_error",
        404 => "not_found_error",
        429 => "rate_limit_error",
        _ => "api_error",
    };
    (
        status,
        json!({"type": "error", "error": {"type": kind, "code": status, "message": message}}),
    )
}

fn anthropic(said: Said, number: usize, request: &Value) -> Value {
    let call = |name, input| json!({"type": "tool_use", "id": format!("toolu_{number}"), "name": name, "input": input});
    let (whole, start, delta, stop) = match said {
        Said::Tool(name, input) => {
            let delta = json!({"type": "input_json_delta", "partial_json": input.to_string()});
            (
                call(name, input.clone()),
                call(name, json!({})),
                delta,
                "tool_use",
            )
        }
        Said::Text(text) => {
            let block = |kind, text| json!({"type": kind, "text": text});
            (
                block("text", text),
                block("text", ""),
                block("text_delta", text),
                "end_turn",
            )
        }
    };
    let usage = json!({"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS});
    let message = |content: Value, stop: Option<&str>| {
        json!({"id": format!("msg_{number}"), "type": "message", "role": "assistant", "model": request["model"],
               "usage": usage, "content": content, "stop_reason": stop})
    };
    if request["stream"] != true {
        return message(json!([whole]), Some(stop));
    }
    json!([
        {"type": "message_start", "message": message(json!([]), None)},
        {"type": "content_block_start", "index": 0, "content_block": start},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ])
}

fn openai(said: Said, number: usize) -> Value {
    let (id, call) = (format!("resp_{number}"), format!("call_{number}"));
    let mut item = match said {
        Said::Text(text) => {
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
        }
        // A free-form tool, such as `apply_patch`.
        Said::Tool(name, Value::String(input)) => {
            json!({"type": "custom_tool_call", "call_id": call, "name": name, "input": input})
        }
        Said::Tool(name, input) => {
            json!({"type": "function_call", "call_id": call, "name": name, "arguments": input.to_string()})
        }
    };
    item["id"] = format!("item_{number}").into();
    let total = INPUT_TOKENS + OUTPUT_TOKENS;
    let usage = json!({"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS, "total_tokens": total});
    json!([
        {"type": "response.created", "response": {"id": id}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": {"id": id, "usage": usage}},
    ])
}

fn gemini(said: Said) -> Value {
    let part = match said {
        Said::Tool(name, input) => json!({"functionCall": {"name": name, "args": input}}),
        Said::Text(text) => json!({"text": text}),
    };
    json!({
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": INPUT_TOKENS,
            "candidatesTokenCount": OUTPUT_TOKENS,
            "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
        },
    })
}

#[test]
fn each_protocol_gets_the_next_turn_and_side_calls_use_none() {
    let script = [
        Turn::Tool("write", json!({"path": "a"})),
        Turn::Text("done"),
    ];
    let (with_tools, mut requests) = (json!({"tools": [{}]}), Vec::new());
    for (path, body, place, expected) in [
        ("/v1/messages", &json!({}), "/content/0/text", "ok"),
        (
            "/v1/responses",
            &json!({}),
            "/1/item/arguments",
            r#"{"path":"a"}"#,
        ),
        (
            "/v1beta/models/m:streamGenerateContent",
            &with_tools,
            "/0/candidates/0/content/parts/0/text",
            "done",
        ),
        ("/v1/messages", &with_tools, "/content/0/text", "done"),
        (
            "/v1/messages/count_tokens",
            &with_tools,
            "/error/message",
            "not mocked",
        ),
    ] {
        assert_eq!(
            answer(&script, &mut requests, path, body.clone())
                .1
                .pointer(place),
            Some(&json!(expected)),
            "{path}"
        );
    }
    assert_eq!(requests.len(), 3);
}
