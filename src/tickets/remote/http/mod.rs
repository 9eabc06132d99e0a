//! A JSON client for the API of a forge or a tracker: paging, bounded back-off, and a token that stays with one origin.

mod failure;
pub mod graphql;

use std::cell::OnceCell;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use reqwest::blocking::Client;
use reqwest::header::{ACCEPT, AUTHORIZATION, HeaderMap, LINK};
use reqwest::{Method, StatusCode, Url, redirect};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::sys::error::hinted;
use crate::sys::process::{trace, variable};
pub use failure::Failure;
use failure::Kind;

const ATTEMPTS: u32 = 4;
/// Doubles with each attempt.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_MESSAGE: usize = 500;
pub const MAX_PAGES: usize = 200;
const MAX_REDIRECTS: usize = 5;

pub struct Http {
    root: Url,
    /// The key of caf.yaml that holds `root`.
    setting: &'static str,
    /// What stands before the token in the `Authorization` header.
    scheme: &'static str,
    token: Option<String>,
    client: OnceCell<Client>,
}

struct Reply {
    json: Value,
    next_page: Option<String>,
}

impl Http {
    pub fn of_forge(root: Url, token: Option<String>) -> Self {
        Self {
            root,
            setting: "forge.apiUrl",
            scheme: "Bearer ",
            token,
            client: OnceCell::new(),
        }
    }

    pub fn of_tracker(address: &str, scheme: &'static str, token: Option<String>) -> Result<Self> {
        let root = plain_address(address).ok_or_else(|| {
            hinted(
                "the tracker's address must start with https:// or http://, and hold no user or password",
                "correct `tracker.apiUrl` in caf.yaml",
            )
        })?;
        Ok(Self {
            root,
            setting: "tracker.apiUrl",
            scheme,
            token,
            client: OnceCell::new(),
        })
    }

    pub fn root(&self) -> &Url {
        &self.root
    }

    pub fn token(&self) -> Option<&str> {
        self.token.as_deref()
    }

    /// The address of `path`, which is below the API's root.
    pub fn url(&self, path: &str) -> Url {
        let mut url = self.root.clone();
        url.set_path(&format!(
            "{}/{path}",
            self.root.path().trim_end_matches('/')
        ));
        url
    }

    pub fn get<T: DeserializeOwned>(&self, url: &Url) -> Result<T> {
        self.read(
            url,
            self.request(Method::GET, url, None, &|| Ok(None))?.json,
        )
    }

    /// Every item of a paged list.
    pub fn list<T: DeserializeOwned>(&self, first_page: &Url) -> Result<Vec<T>> {
        let mut url = first_page.clone();
        let mut items = Vec::new();
        for _ in 0..MAX_PAGES {
            let reply = self.request(Method::GET, &url, None, &|| Ok(None))?;
            items.extend(self.read::<Vec<T>>(&url, reply.json)?);
            let Some(next) = reply.next_page else {
                return Ok(items);
            };
            url = url.join(&next).ok().filter(|next| next.origin() == self.root.origin()).ok_or_else(|| {
                hinted(
                    format!("the next page of {first_page} is on another server, which must not see the token"),
                    format!("set `{}` in caf.yaml to the address that the server uses for itself", self.setting),
                )
            })?;
        }
        bail!("{first_page} has more than {MAX_PAGES} pages")
    }

    /// Every item of a list that comes under `field`, beside its `total_count`.
    pub fn counted_list<T: DeserializeOwned>(
        &self,
        first_page: &Url,
        field: &str,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        for number in 1..=MAX_PAGES {
            let mut url = first_page.clone();
            url.query_pairs_mut()
                .append_pair("page", &number.to_string());
            let mut page: Value = self.get(&url)?;
            let more: Vec<T> = self
                .read::<Option<_>>(&url, page[field].take())?
                .unwrap_or_default();
            let is_empty = more.is_empty();
            items.extend(more);
            if is_empty || page["total_count"].as_u64() <= Some(items.len() as u64) {
                return Ok(items);
            }
        }
        bail!("{first_page} has more than {MAX_PAGES} pages")
    }

    /// A text that the server may keep elsewhere. reqwest sends the token to no other host or port.
    pub fn download(&self, url: &Url) -> Result<String> {
        let mut request = self
            .new_client(redirect::Policy::limited(MAX_REDIRECTS))?
            .get(url.clone());
        if let Some(token) = &self.token {
            request = request.header(AUTHORIZATION, format!("{}{token}", self.scheme));
        }
        // The other place's address is signed.
        let text = request
            .send()
            .and_then(|reply| reply.error_for_status()?.text());
        Ok(text.map_err(reqwest::Error::without_url)?)
    }

    /// A write that does no harm if it arrives twice.
    pub fn update(&self, method: Method, url: &Url, body: &Value) -> Result<Value> {
        Ok(self.request(method, url, Some(body), &|| Ok(None))?.json)
    }

    /// Posts something that must exist only once. After a lost reply, `find` looks for it before it is sent again.
    pub fn create<T>(
        &self,
        url: &Url,
        body: &Value,
        find: impl Fn() -> Result<Option<T>>,
    ) -> Result<T>
    where
        T: DeserializeOwned + serde::Serialize,
    {
        let landed = || Ok(find()?.map(serde_json::to_value).transpose()?);
        self.read(
            url,
            self.request(Method::POST, url, Some(body), &landed)?.json,
        )
    }

    /// The server's own words in a reply that reports an error, on one line. A proxy's error page has none.
    pub fn message(&self, reply: &str) -> String {
        let reply = self
            .token
            .iter()
            .fold(reply.to_owned(), |reply, token| reply.replace(token, "***"));
        let reply: Value = serde_json::from_str(&reply).unwrap_or_default();
        let lists = ["errors", "errorMessages"]
            .into_iter()
            .filter_map(|name| reply[name].as_array())
            .flatten();
        let by_field = reply["errors"]
            .as_object()
            .into_iter()
            .flat_map(|fields| fields.values());
        // GitLab's `message` may be a list, or lists by field.
        let of_gitlab = reply["message"]
            .as_object()
            .into_iter()
            .flat_map(|fields| fields.values());
        let of_gitlab = of_gitlab
            .chain([&reply["message"]])
            .filter_map(Value::as_array)
            .flatten();
        let parts = [&reply, &reply["error"], &reply["error_description"]]
            .into_iter()
            .chain(lists)
            .chain(by_field)
            .chain(of_gitlab);
        let messages: Vec<_> = parts
            .flat_map(|part| {
                [
                    &part["message"],
                    part,
                    &part["extensions"]["userPresentableMessage"],
                ]
            })
            .filter_map(Value::as_str)
            .collect();
        messages
            .join("; ")
            .replace(char::is_control, " ")
            .chars()
            .take(MAX_MESSAGE)
            .collect()
    }

    fn request(
        &self,
        method: Method,
        url: &Url,
        body: Option<&Value>,
        landed: &dyn Fn() -> Result<Option<Value>>,
    ) -> Result<Reply> {
        let client = self.client()?;
        let mut attempt = 1;
        loop {
            let failure = match self.send(client, &method, url, body) {
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            };
            match failure.kind {
                Kind::Refused => return Err(failure.into()),
                Kind::RateLimited(pause) if pause > LONGEST_PAUSE || attempt == ATTEMPTS => {
                    let minutes = pause.as_secs().div_ceil(60).max(1);
                    return Err(hinted(
                        failure,
                        format!("this is a rate limit; repeat the command in {minutes} min"),
                    ));
                }
                Kind::RateLimited(pause) => std::thread::sleep(pause),
                Kind::Uncertain(Some(pause)) if pause > LONGEST_PAUSE => {
                    let minutes = pause.as_secs().div_ceil(60);
                    return Err(hinted(
                        failure,
                        format!("the server asks for a pause; repeat the command in {minutes} min"),
                    ));
                }
                Kind::Uncertain(_) if attempt == ATTEMPTS => {
                    let hint = format!(
                        "check the network and `{}`; the command is safe to repeat",
                        self.setting
                    );
                    return Err(hinted(failure, hint));
                }
                Kind::Uncertain(pause) => {
                    std::thread::sleep(pause.unwrap_or(FIRST_PAUSE * 2u32.pow(attempt - 1)));
                    if let Some(json) = landed()? {
                        return Ok(Reply {
                            json,
                            next_page: None,
                        });
                    }
                }
            }
            attempt += 1;
        }
    }

    fn send(
        &self,
        client: &Client,
        method: &Method,
        url: &Url,
        body: Option<&Value>,
    ) -> Result<Reply, Failure> {
        let described = || format!("{method} {url}");
        let lost = |error: reqwest::Error| Failure {
            request: described(),
            status: None,
            message: anyhow::Error::new(error.without_url())
                .root_cause()
                .to_string(),
            kind: Kind::Uncertain(None),
        };
        let mut request = client
            .request(method.clone(), url.clone())
            .header(ACCEPT, "application/json");
        if let Some(token) = &self.token {
            request = request.header(AUTHORIZATION, format!("{}{token}", self.scheme));
        }
        if let Some(body) = body {
            request = request.json(body);
        }
        let started = Instant::now();
        let reply = request
            .send()
            .and_then(|reply| Ok((reply.status(), reply.headers().clone(), reply.text()?)));
        let reply = reply.map_err(lost);
        trace(
            described(),
            started,
            reply
                .as_ref()
                .map_or_else(|lost| lost.message.clone(), |it| it.0.to_string()),
        );
        let (status, headers, text) = reply?;
        // Linear tells of a rate limit only in the body.
        let is_limit = status == StatusCode::BAD_REQUEST && text.contains(r#""RATELIMITED""#);
        let status = if is_limit {
            StatusCode::TOO_MANY_REQUESTS
        } else {
            status
        };
        if !status.is_success() {
            let now = jiff::Timestamp::now().as_second().unsigned_abs();
            return Err(Failure::of_reply(
                described(),
                status,
                &headers,
                self.message(&text),
                now,
            ));
        }
        match serde_json::from_str(&text) {
            Ok(json) => Ok(Reply {
                json,
                next_page: next_page(&headers),
            }),
            Err(_) => Err(Failure {
                request: described(),
                status: Some(status),
                message: "the reply is not JSON".to_owned(),
                kind: Kind::Uncertain(None),
            }),
        }
    }

    /// Built on first use, because loading the system's certificates takes time.
    fn client(&self) -> Result<&Client> {
        if let Some(client) = self.client.get() {
            return Ok(client);
        }
        let origin = self.root.origin();
        let redirects = redirect::Policy::custom(move |attempt| {
            let stays =
                attempt.url().origin() == origin && attempt.previous().len() <= MAX_REDIRECTS;
            if stays {
                attempt.follow()
            } else {
                attempt.stop()
            }
        });
        let client = self.new_client(redirects)?;
        Ok(self.client.get_or_init(|| client))
    }

    fn new_client(&self, redirects: redirect::Policy) -> Result<Client> {
        // This fails only if a provider is installed already.
        #[expect(
            deprecated,
            reason = "ring has no post-quantum key exchange, but builds much faster than aws-lc"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let agent = concat!("caf/", env!("CARGO_PKG_VERSION"));
        let mut builder = Client::builder()
            .user_agent(agent)
            .timeout(TIMEOUT)
            .redirect(redirects);
        if self.root.scheme() == "http" {
            builder = builder.tls_certs_only([]);
        }
        builder.build().context("could not set up HTTPS")
    }

    pub fn read<T: DeserializeOwned>(&self, url: &Url, json: Value) -> Result<T> {
        serde_json::from_value(json).map_err(|error| {
            let hint = format!("check `{}` in caf.yaml", self.setting);
            hinted(
                format!("the reply from {url} is not what caf expects: {error}"),
                hint,
            )
        })
    }
}

/// `None` if it is no web address, or holds a login.
pub fn plain_address(text: &str) -> Option<Url> {
    Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https") && !url.authority().contains('@'))
}

/// From the first of these variables that holds one.
pub fn token(names: &[&str]) -> Option<String> {
    let tokens = names.iter().filter_map(|name| variable(name));
    tokens
        .map(|token| token.trim().to_owned())
        .find(|token| !token.is_empty())
}

fn next_page(headers: &HeaderMap) -> Option<String> {
    let links = headers
        .get_all(LINK)
        .iter()
        .filter_map(|value| value.to_str().ok())
        .flat_map(|all| all.split('<'));
    let (url, _) = links
        .filter_map(|link| link.split_once('>'))
        .find(|(_, rest)| rest.contains(r#"rel="next""#))?;
    Some(url.to_owned())
}
