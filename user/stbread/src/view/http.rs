// SPDX-License-Identifier: MIT OR Apache-2.0

//! As much HTTP as the page needs: one request for each connection, bounded in size and time.
//!
//! Any local process can connect, so no length that a request claims is allocated in advance.

use std::{
    io::{self, Read, Write},
    net::{Shutdown, TcpStream},
    time::{Duration, Instant},
};

const MAX_HEAD: usize = 64 << 10;
const MAX_HEADERS: usize = 64;
const MAX_BODY: usize = 256 << 10;
const TIMEOUT: Duration = Duration::from_secs(20);

pub const JSON: &str = "application/json";

pub struct Connection {
    stream: TcpStream,
    deadline: Instant,
    /// What has been read and not yet used.
    buffer: Vec<u8>,
}

pub struct Request {
    pub method: String,
    pub path: String,
    headers: Vec<(String, String)>,
}

impl Request {
    /// The value of the header `name`, unless there are none or several.
    pub fn header(&self, name: &str) -> Option<&str> {
        let mut named = self
            .headers
            .iter()
            .filter(|(it, _)| it.eq_ignore_ascii_case(name));
        let (_, value) = named.next()?;
        named.next().is_none().then_some(value)
    }
}

pub struct Response {
    status: &'static str,
    headers: Vec<(&'static str, String)>,
    body: Vec<u8>,
}

impl Response {
    pub fn new(content_type: &str, body: Vec<u8>) -> Self {
        Self {
            status: "200 OK",
            headers: vec![("Content-Type", content_type.into())],
            body,
        }
    }

    pub fn json(value: &impl serde::Serialize) -> Self {
        match serde_json::to_vec(value) {
            Ok(body) => Self::new(JSON, body),
            Err(error) => Self::text("500 Internal Server Error", error),
        }
    }

    pub fn text(status: &'static str, text: impl ToString) -> Self {
        Self {
            status,
            ..Self::new("text/plain; charset=utf-8", text.to_string().into_bytes())
        }
    }

    pub fn bad_request(why: impl ToString) -> Self {
        Self::text("400 Bad Request", why)
    }

    pub fn not_found() -> Self {
        Self::text("404 Not Found", "not found")
    }

    pub fn failed(error: anyhow::Error) -> Self {
        Self::text("422 Unprocessable Content", format!("{error:#}"))
    }

    pub fn redirect(location: String) -> Self {
        Self::text("303 See Other", "").with("Location", location)
    }

    pub fn with(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }
}

impl Connection {
    pub fn new(stream: TcpStream) -> Self {
        Self {
            stream,
            deadline: Instant::now() + TIMEOUT,
            buffer: Vec::new(),
        }
    }

    /// Returns false if no more will come in time.
    fn read_more(&mut self) -> bool {
        let mut piece = [0; 8 << 10];
        let left = self.deadline.saturating_duration_since(Instant::now());
        let read = self
            .stream
            .set_read_timeout(Some(left))
            .and_then(|()| self.stream.read(&mut piece))
            .unwrap_or(0);
        self.buffer.extend(&piece[..read]);
        read > 0
    }

    /// Reads up to the body. `None` if nothing was asked: browsers connect ahead of need.
    pub fn request(&mut self) -> Option<Result<Request, Response>> {
        while self.read_more() {
            let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
            let mut head = httparse::Request::new(&mut headers);
            let len = match head.parse(&self.buffer) {
                Ok(httparse::Status::Complete(len)) => len,
                Ok(_) if self.buffer.len() < MAX_HEAD => continue,
                Ok(_) => return Some(Err(Response::bad_request("the headers are too long"))),
                Err(error) => return Some(Err(Response::bad_request(error))),
            };
            let own =
                |it: &httparse::Header| (it.name.into(), String::from_utf8_lossy(it.value).into());
            let request = Request {
                method: head.method?.into(),
                path: head.path?.split('?').next()?.into(),
                headers: head.headers.iter().map(own).collect(),
            };
            self.buffer.drain(..len);
            return Some(Ok(request));
        }
        None
    }

    /// Reads the body of `request`, which must be JSON.
    pub fn json<T: serde::de::DeserializeOwned>(
        &mut self,
        request: &Request,
    ) -> Result<T, Response> {
        if request.header("Content-Type") != Some(JSON) {
            return Err(Response::text(
                "415 Unsupported Media Type",
                "expected JSON",
            ));
        }
        let len = request.header("Content-Length").map(str::parse::<usize>);
        let Some(Ok(len)) = len else {
            return Err(Response::text("411 Length Required", "expected a length"));
        };
        if len > MAX_BODY {
            let why = format!("a request may have {} KiB at most", MAX_BODY >> 10);
            return Err(Response::text("413 Content Too Large", why));
        }
        while self.buffer.len() < len && self.read_more() {}
        let body = self.buffer.get(..len);
        let body = body.ok_or_else(|| Response::bad_request("the body ends early"))?;
        serde_json::from_slice(body).map_err(Response::bad_request)
    }

    pub fn respond(mut self, response: &Response) -> io::Result<()> {
        let (status, len) = (response.status, response.body.len());
        let mut head = format!("HTTP/1.1 {status}\r\nContent-Length: {len}\r\n");
        for (name, value) in &response.headers {
            head += &format!("{name}: {value}\r\n");
        }
        head += "Connection: close\r\n\r\n";
        self.stream.set_nodelay(true)?;
        self.stream.set_write_timeout(Some(TIMEOUT))?;
        self.stream.write_all(head.as_bytes())?;
        self.stream.write_all(&response.body)?;
        self.stream.shutdown(Shutdown::Write)?;
        // Closing with a body unread would reset the connection, and the answer with it.
        while self.read_more() {
            self.buffer.clear();
        }
        Ok(())
    }
}
