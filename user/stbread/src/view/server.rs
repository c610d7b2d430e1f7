// SPDX-License-Identifier: MIT OR Apache-2.0

//! Serves the page and its data on loopback, to whoever knows the token.

use std::{
    io,
    net::{Ipv4Addr, TcpListener, TcpStream},
    sync::{
        atomic::{AtomicBool, Ordering},
        Arc,
    },
    thread,
    time::Duration,
};

use anyhow::{Context, Result};

use super::{
    http::{Connection, Request, Response},
    opened::Opened,
    opener::Opener,
    overview::Overview,
    page::Page,
    restart::Restart,
    token::Token,
};

/// A browser opens about six.
const MAX_CONNECTIONS: usize = 128;

/// What is served.
pub enum Content {
    One(Box<Opened>),
    Many(Box<Overview>, Opener),
}

pub struct Server {
    listener: TcpListener,
    site: Arc<Site>,
}

struct Site {
    port: u16,
    token: Token,
    /// Redirects to the token, but only once. A browser is started with this and not the token,
    /// since any user can read its command line.
    ticket: Token,
    is_ticket_used: AtomicBool,
    restart: Option<Restart>,
    content: Content,
}

impl Server {
    /// Without a `port`, it takes the one that it had before for this input, or else any.
    pub fn bind(port: Option<u16>, restart: Option<Restart>, content: Content) -> Result<Self> {
        let listen = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let listener = match port {
            Some(port) => listen(port).with_context(|| format!("cannot listen on port {port}"))?,
            None => listen(restart.as_ref().map_or(0, Restart::port))
                .or_else(|_| listen(0))
                .context("cannot listen on any port")?,
        };
        let site = Arc::new(Site {
            port: listener.local_addr()?.port(),
            token: Token::new()?,
            ticket: Token::new()?,
            is_ticket_used: AtomicBool::new(false),
            restart,
            content,
        });
        Ok(Self { listener, site })
    }

    pub fn port(&self) -> u16 {
        self.site.port
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port(), self.site.token)
    }

    /// An address that leads to [`Self::address`] once.
    pub fn ticket(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port(), self.site.ticket)
    }

    /// Serves until the process ends.
    pub fn start(self) {
        thread::spawn(move || loop {
            match self.listener.accept() {
                // Each open connection holds a reference to the site.
                Ok(_) if Arc::strong_count(&self.site) > MAX_CONNECTIONS => {}
                Ok((stream, _)) => {
                    let site = self.site.clone();
                    // Without a thread, or without a client that listens, a request is dropped.
                    let _ = thread::Builder::new().spawn(move || site.serve(stream));
                }
                // Out of file descriptors, most likely, until some connection ends.
                Err(_) => thread::sleep(Duration::from_millis(50)),
            }
        });
    }
}

impl Site {
    fn serve(&self, stream: TcpStream) -> io::Result<()> {
        let mut connection = Connection::new(stream);
        let Some(request) = connection.request() else {
            return Ok(());
        };
        let (Ok(response) | Err(response)) = request.and_then(|request| {
            let route = self.admit(&request)?;
            self.answer(route, &request, &mut connection)
        });
        let response = response
            .with("Cache-Control", "no-store")
            .with("Cross-Origin-Opener-Policy", "same-origin")
            .with("Cross-Origin-Resource-Policy", "same-origin")
            .with("Referrer-Policy", "same-origin")
            .with("X-Content-Type-Options", "nosniff")
            .with("X-Frame-Options", "DENY");
        connection.respond(&response)
    }

    /// Returns the path below the token, or else the answer to a request without one.
    fn admit<'a>(&self, request: &'a Request) -> Result<&'a str, Response> {
        let forbidden = |why| Response::text("403 Forbidden", why);
        // A site whose name resolves to loopback would send its own name.
        let is_ours = |host: &&str| {
            let (name, port) = host.split_once(':').unwrap_or((host, "80"));
            ["127.0.0.1", "localhost"].contains(&name) && port == self.port.to_string()
        };
        let host = request.header("Host").filter(is_ours);
        let host = host.ok_or_else(|| forbidden("This is not the host that stbread printed."))?;
        let is_from_page = match request.header("Origin") {
            Some(origin) => origin.strip_prefix("http://") == Some(host),
            None => request.method == "GET",
        };
        if !is_from_page {
            return Err(forbidden("Only stbread's own page may ask this."));
        }
        if let (Some(restart), "/restart") = (&self.restart, request.path.as_str()) {
            return Err(Response::json(&restart.seal(&self.token, self.port).ok()));
        }
        let path = request.path.trim_start_matches('/');
        let (secret, route) = path.split_at(path.find('/').unwrap_or(path.len()));
        let is_known = self.token.is(secret)
            || (self.ticket.is(secret) && !self.is_ticket_used.swap(true, Ordering::Relaxed));
        match route.strip_prefix('/') {
            _ if !is_known => Err(forbidden("Open the whole address that stbread printed.")),
            Some(route) if self.token.is(secret) => Ok(route),
            _ => Err(Response::redirect(format!("/{}/", self.token))),
        }
    }

    fn answer(
        &self,
        route: &str,
        request: &Request,
        connection: &mut Connection,
    ) -> Result<Response, Response> {
        let is_get = request.method == "GET";
        match (&self.content, route) {
            (content, "") if is_get => {
                let key = self.restart.as_ref().map(|it| it.key.as_str());
                let page = Page::served(key, matches!(content, Content::Many(..)));
                let page = page.map_err(Response::failed)?;
                let response = Response::new("text/html; charset=utf-8", page.html.into_bytes());
                Ok(response.with("Content-Security-Policy", page.policy))
            }
            (Content::One(opened), _) => opened.answer(route, request, connection),
            (Content::Many(overview, _), "overview") if is_get => Ok(Response::json(overview)),
            (Content::Many(_, opener), _) => {
                let within = route.strip_prefix("reports/");
                let within = within.and_then(|it| it.split_once('/'));
                let (key, route) = within.ok_or_else(Response::not_found)?;
                let opened = opener.open(key).map_err(Response::failed)?;
                opened.answer(route, request, connection)
            }
        }
    }
}
