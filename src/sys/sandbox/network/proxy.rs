//! An HTTP proxy outside the sandbox, which lets a run through to the hosts that its gate admits.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{IpAddr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use reqwest::Url;

use super::gate::Gate;
use super::hosts::Host;
use crate::sys::sandbox::denial::Denial;

pub const PROXY_VARIABLES: [&str; 4] = ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY"];
const LONGEST_HEAD: u64 = 64 << 10;
const PATIENCE: Duration = Duration::from_secs(20);

pub struct Proxy {
    address: SocketAddr,
    is_over: Arc<AtomicBool>,
}

impl Proxy {
    pub fn start(gate: Arc<Gate>) -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").context("cannot listen on loopback")?;
        let proxy = Self {
            address: listener.local_addr()?,
            is_over: Arc::default(),
        };
        let is_over = proxy.is_over.clone();
        thread::Builder::new().spawn(move || {
            for client in listener
                .incoming()
                .take_while(|_| !is_over.load(Ordering::SeqCst))
                .flatten()
            {
                let gate = gate.clone();
                // Whatever goes wrong, the client sees its connection close.
                let _ = thread::Builder::new().spawn(move || serve(client, &gate));
            }
        })?;
        Ok(proxy)
    }

    pub fn port(&self) -> u16 {
        self.address.port()
    }

    /// What has a child's programs use it.
    pub fn variables(&self) -> Vec<(String, String)> {
        let url = format!("http://{}", self.address);
        let all = [
            ("HTTPS_PROXY", &*url),
            ("HTTP_PROXY", &url),
            ("NO_PROXY", "localhost,127.0.0.1,::1,0.0.0.0"),
        ];
        let spellings = all
            .into_iter()
            .flat_map(|(name, value)| [(name.to_owned(), value), (name.to_lowercase(), value)]);
        spellings
            .map(|(name, value)| (name, value.to_owned()))
            .collect()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.is_over.store(true, Ordering::SeqCst);
        // Wakes the thread that waits for clients.
        let _ = TcpStream::connect_timeout(&self.address, Duration::from_millis(100));
    }
}

struct Request {
    method: String,
    target: String,
    /// Without those that are meant for a proxy or for the connection.
    headers: String,
}

fn read_request(from: &mut impl BufRead) -> io::Result<Request> {
    let mut lines = from.take(LONGEST_HEAD).lines();
    let first = lines.next().ok_or(io::ErrorKind::UnexpectedEof)??;
    let mut words = first.split(' ').map(str::to_owned);
    let method = words.next().unwrap_or_default();
    let mut request = Request {
        method,
        target: words.next().unwrap_or_default(),
        headers: String::new(),
    };
    for line in lines {
        let line = line?;
        if line.is_empty() {
            return Ok(request);
        }
        if !["proxy-", "connection:"]
            .iter()
            .any(|start| line.to_lowercase().starts_with(start))
        {
            request.headers.extend([&line, "\r\n"]);
        }
    }
    Err(io::ErrorKind::UnexpectedEof.into())
}

fn serve(mut client: TcpStream, gate: &Gate) -> io::Result<()> {
    let mut from_client = BufReader::new(client.try_clone()?);
    let Request {
        method,
        target,
        headers,
    } = read_request(&mut from_client)?;
    let is_tunnel = method == "CONNECT";
    let Some(
        host @ Host {
            port: Some(port), ..
        },
    ) = &Host::parse(&target)
    else {
        return refuse(client, "400 Bad Request", "this is a proxy");
    };
    let Some(addresses) = gate.addresses_of(host) else {
        return refuse(
            client,
            "403 Forbidden",
            &Denial::Host(host.entry()).to_string(),
        );
    };
    let hop = gate.reach.upstream.hop_to(&host.name, is_tunnel);
    let connected = match &hop {
        Some(hop) => TcpStream::connect(&hop.address),
        None => connect(&addresses, *port),
    };
    let mut server = match connected {
        Ok(server) => server,
        Err(error) => {
            return refuse(
                client,
                "502 Bad Gateway",
                &format!("cannot reach {}: {error}", host.entry()),
            );
        }
    };
    // A connection serves one request, since the next might be for another host.
    let closing = if is_tunnel {
        ""
    } else {
        "Connection: close\r\n"
    };
    match hop {
        Some(hop) => server.write_all(
            format!(
                "{method} {target} HTTP/1.1\r\n{headers}{}{closing}\r\n",
                hop.login
            )
            .as_bytes(),
        )?,
        None if is_tunnel => client.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n")?,
        None => {
            let url = Url::parse(&target).map_err(io::Error::other)?;
            let query = url
                .query()
                .map(|query| format!("?{query}"))
                .unwrap_or_default();
            server.write_all(
                format!(
                    "{method} {}{query} HTTP/1.1\r\n{headers}{closing}\r\n",
                    url.path()
                )
                .as_bytes(),
            )?;
        }
    }
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let to_server = server.try_clone()?;
    thread::Builder::new().spawn(move || pass_on(from_client, to_server))?;
    pass_on(server, client)
}

fn pass_on(mut from: impl Read, mut to: TcpStream) -> io::Result<()> {
    let copied = io::copy(&mut from, &mut to);
    to.shutdown(if copied.is_ok() {
        Shutdown::Write
    } else {
        Shutdown::Both
    })
}

/// IPv4 first, since a machine often has an IPv6 address that leads nowhere.
fn connect(addresses: &[IpAddr], port: u16) -> io::Result<TcpStream> {
    let mut addresses = addresses.to_vec();
    addresses.sort_by_key(IpAddr::is_ipv6);
    let mut result = Err(io::Error::other("there is no such host"));
    for address in addresses {
        result = result.or_else(|_| TcpStream::connect_timeout(&(address, port).into(), PATIENCE));
    }
    result
}

fn refuse(mut client: TcpStream, status: &str, why: &str) -> io::Result<()> {
    let head = format!(
        "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
        why.len()
    );
    client.write_all([&head, why].concat().as_bytes())
}
