// SPDX-License-Identifier: MIT OR Apache-2.0

//! Starts `stbread view` in a folder of its own, and speaks HTTP to it.

use std::{
    fs::{self, Permissions},
    io::{BufRead, BufReader, Read, Write},
    net::{Ipv4Addr, TcpStream},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use tempfile::TempDir;

pub const STBREAD: &str = env!("CARGO_BIN_EXE_stbread");
pub const LOG: &str = "[1.0] PM: suspend entry (s2idle)\n[2.0] PM: suspend exit\n";
pub const NOBODY: u32 = 65534;

/// Holds `captures/dmesg`, and the user's state.
pub struct Desk(TempDir);

impl Desk {
    pub fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        fs::create_dir(desk.path("captures")).unwrap();
        fs::write(desk.path("captures/dmesg"), LOG).unwrap();
        for folder in ["", "captures"] {
            set_mode(&desk.path(folder), 0o777);
        }
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// If the tests run as root, it runs as under sudo, and so as a user too.
    pub fn view(&self, args: &[&str]) -> Command {
        let mut command = Command::new(STBREAD);
        command
            .arg("view")
            .args(args)
            .current_dir(&self.0)
            .env_clear();
        command.env("XDG_STATE_HOME", self.path("state"));
        command.envs(["SUDO_UID", "SUDO_GID"].map(|name| (name, NOBODY.to_string())));
        command
    }
}

pub fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

pub struct Served {
    pub child: Child,
    pub port: u16,
    pub token: String,
}

impl Served {
    pub fn start(command: &mut Command) -> Self {
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let (mut child, mut address) = (command.spawn().unwrap(), String::new());
        let mut stdout = BufReader::new(child.stdout.take().unwrap());
        stdout.read_line(&mut address).unwrap();
        let rest = address.strip_prefix("http://127.0.0.1:").expect(&address);
        let (port, token) = rest
            .trim_end()
            .trim_end_matches('/')
            .split_once('/')
            .unwrap();
        let (port, token) = (port.parse().unwrap(), token.into());
        Self { child, port, token }
    }

    /// `HOST` and `TOKEN` stand for the right ones.
    pub fn send(&self, request: &str) -> String {
        let host = format!("127.0.0.1:{}", self.port);
        let request = request.replace("HOST", &host).replace("TOKEN", &self.token);
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).unwrap();
        stream
            .write_all(request.replace('\n', "\r\n").as_bytes())
            .unwrap();
        let mut response = Vec::new();
        stream.read_to_end(&mut response).unwrap();
        String::from_utf8_lossy(&response).into()
    }

    pub fn get(&self, path: &str) -> String {
        self.send(&format!("GET {path} HTTP/1.1\nHost: HOST\n\n"))
    }

    pub fn post(&self, route: &str, body: &str) -> String {
        self.send(&format!(
            "POST /TOKEN/{route} HTTP/1.1\nHost: HOST\nOrigin: http://HOST\n\
             Content-Type: application/json\nContent-Length: {}\n\n{body}",
            body.len()
        ))
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn status(response: &str) -> &str {
    &response["HTTP/1.1 ".len()..][..3]
}
