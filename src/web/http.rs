//! Requests and responses, one of each on a connection.
//!
//! `httparse` reads the protocol. The loop around it is ours so that a request is measured and
//! checked before any of its body is read.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use maud::Markup;

use super::guard::Guard;
use crate::support::limits;

const LONGEST_HEAD: usize = 64 * 1024;
const MOST_CONNECTIONS: usize = 128;
const PATIENCE: Duration = Duration::from_secs(10);

/// Only our own script, style and pictures, and nothing inline.
const PAGE_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
/// For all that is no page. An SVG that is opened in a tab of its own can run and load nothing.
const FILE_POLICY: &str = "default-src 'none'; frame-ancestors 'none'; sandbox";

const HTML: &str = "text/html; charset=utf-8";

pub struct Request {
    pub is_post: bool,
    /// What follows the token, up to the query.
    pub path: String,
    pub query: Query,
    pub body: Vec<u8>,
}

pub struct Query(HashMap<String, String>);

impl Query {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn number(&self, name: &str) -> Option<usize> {
        self.get(name)?.parse().ok()
    }
}

pub struct Response {
    status: u16,
    content_type: &'static str,
    body: Box<dyn FnOnce() -> Vec<u8> + Send>,
}

impl Response {
    pub fn new(content_type: &'static str, body: impl Into<Vec<u8>>) -> Response {
        let body = body.into();
        Response { status: 200, content_type, body: Box::new(|| body) }
    }

    pub fn html(markup: Markup) -> Response {
        Response::new(HTML, markup.into_string())
    }

    pub fn json(value: serde_json::Value) -> Response {
        Response::new("application/json", value.to_string())
    }

    /// JSON that takes long to make. The connection's thread makes it, so no other request waits.
    pub fn slow_json(make: impl FnOnce() -> serde_json::Value + Send + 'static) -> Response {
        let body = Box::new(|| make().to_string().into_bytes());
        Response { status: 200, content_type: "application/json", body }
    }

    pub fn failure(status: u16, message: impl Into<String>) -> Response {
        Response::new("text/plain; charset=utf-8", message.into()).with_status(status)
    }

    pub fn with_status(self, status: u16) -> Response {
        Response { status, ..self }
    }

    fn write(self, stream: &mut TcpStream) -> io::Result<()> {
        let Response { status, content_type, body } = self;
        let body = body();
        let policy = if content_type == HTML { PAGE_POLICY } else { FILE_POLICY };
        let reason = if status == 200 { "OK" } else { "Error" };
        let head = format!(
            "HTTP/1.1 {status} {reason}\r\nContent-Type: {content_type}\r\nContent-Length: {}\r\n\
            Content-Security-Policy: {policy}\r\nX-Content-Type-Options: nosniff\r\n\
            Referrer-Policy: same-origin\r\nCross-Origin-Resource-Policy: same-origin\r\n\
            X-DNS-Prefetch-Control: off\r\nCache-Control: no-store\r\nConnection: close\r\n\r\n",
            body.len()
        );
        stream.write_all(&[head.as_bytes(), &body].concat())
    }
}

/// A request, and where its response goes.
pub type Exchange = (Request, Sender<Response>);

/// The requests that `guard` admits, as they come in.
pub fn serve(listener: TcpListener, guard: Guard) -> Receiver<Exchange> {
    let (requests, received) = mpsc::channel();
    let guard = Arc::new(guard);
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            // Each connection holds one reference.
            if Arc::strong_count(&guard) <= MOST_CONNECTIONS {
                let (guard, requests) = (Arc::clone(&guard), requests.clone());
                thread::spawn(move || converse(stream, &guard, &requests));
            }
        }
    });
    received
}

fn converse(mut stream: TcpStream, guard: &Guard, requests: &Sender<Exchange>) -> io::Result<()> {
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_write_timeout(Some(PATIENCE))?;
    let response = match read(&mut stream, guard)? {
        Ok(request) => {
            let (respond, response) = mpsc::channel();
            requests.send((request, respond)).map_err(|_| io::ErrorKind::BrokenPipe)?;
            response.recv().map_err(io::Error::other)?
        }
        Err(refusal) => refusal,
    };
    response.write(&mut stream)?;
    // To close with input unread would reset the connection, and the client would lose the refusal.
    stream.shutdown(Shutdown::Write)?;
    io::copy(&mut stream.take(8 * limits::REQUEST.bytes), &mut io::sink()).map(drop)
}

/// The request, or the response that refuses it.
fn read(stream: &mut TcpStream, guard: &Guard) -> io::Result<Result<Request, Response>> {
    let mut received = Vec::new();
    loop {
        let mut more = [0; 8192];
        match stream.read(&mut more)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => received.extend(&more[..count]),
        }
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut head = httparse::Request::new(&mut headers);
        let end = match head.parse(&received) {
            Ok(httparse::Status::Complete(end)) => end,
            Ok(httparse::Status::Partial) if received.len() < LONGEST_HEAD => continue,
            Ok(_) => return Ok(Err(Response::failure(431, "The request's head is too long."))),
            Err(_) => return Ok(Err(Response::failure(400, "This is no HTTP request."))),
        };
        return match admit(&head, guard) {
            Ok((mut request, length)) => {
                request.body = vec![0; length];
                received[end..].chain(stream).read_exact(&mut request.body)?;
                Ok(Ok(request))
            }
            Err(refusal) => Ok(Err(refusal)),
        };
    }
}

/// The request without its body, and the length of that.
fn admit(head: &httparse::Request, guard: &Guard) -> Result<(Request, usize), Response> {
    let header = |name: &str| {
        let found = head.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
        found.map(|header| str::from_utf8(header.value).unwrap_or_default())
    };
    let target = guard
        .admit(head.path.unwrap_or_default(), header("Host"), header("Origin"))
        .map_err(|why| Response::failure(403, why))?;
    if !matches!(head.method, Some("GET" | "POST")) {
        return Err(Response::failure(405, "Only GET and POST are taken."));
    }
    let length = header("Content-Length").map_or(Some(0), |length| length.parse::<usize>().ok());
    let length = length.filter(|_| header("Transfer-Encoding").is_none());
    let length = length.ok_or_else(|| Response::failure(411, "Give the body's length."))?;
    limits::REQUEST
        .check(length as u64, "the text")
        .map_err(|error| Response::failure(413, error.to_string()))?;
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let query = Query(form_urlencoded::parse(query.as_bytes()).into_owned().collect());
    let is_post = head.method == Some("POST");
    Ok((Request { is_post, path: path.to_owned(), query, body: Vec::new() }, length))
}
