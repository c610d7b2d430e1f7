// SPDX-License-Identifier: MIT OR Apache-2.0

//! Lets a tab that outlived its server find the next one for the same input, and save its notes.
//!
//! Both servers derive a key from a secret in the user's state folder and from the input, and a
//! port from the key. The first gives the key to its page. The second gives anyone its token,
//! sealed with that key. The page never sends the key, so another user who listens on the port
//! meanwhile learns nothing.

use std::{fs, io, path::Path};

use serde_json::{json, Value};
use sha2::{Digest, Sha256};

use super::token::Token;
use crate::save::{atomic, make_folder};

/// The ports from here on are assigned to no service.
const FIRST_PORT: u16 = 49152;

pub struct Restart {
    pub key: String,
}

impl Restart {
    /// `subject` tells the input from others. `None` if the secret cannot be kept in `state`.
    pub fn new(state: &Path, subject: &str) -> Option<Self> {
        let (folder, file) = (state.join("stbread"), state.join("stbread/view-secret"));
        if !file.exists() {
            let secret = Token::new().ok()?.to_string();
            make_folder(&folder, 0o700).ok()?;
            atomic::write(&file, 0o600, |out| out.write_all(secret.as_bytes())).ok()?;
        }
        let secret = fs::read_to_string(file).ok().filter(|it| it.len() >= 32)?;
        let key = hex::encode(Sha256::digest(format!("{secret} {subject}")));
        Some(Self { key })
    }

    /// The port to try first.
    pub fn port(&self) -> u16 {
        let sum = Sha256::digest(format!("{} port", self.key));
        FIRST_PORT | u16::from_le_bytes([sum[0], sum[1]])
    }

    /// For `page/served.js`.
    ///
    /// The `port` is part of the seal, so one that is passed on from another port does not open.
    pub fn seal(&self, token: &Token, port: u16) -> io::Result<Value> {
        let salt = Token::new()?.to_string();
        let pad = Sha256::digest(format!("{} {port} {salt}", self.key));
        let token = token.to_string().into_bytes();
        let sealed = token.iter().zip(pad).map(|(byte, pad)| byte ^ pad);
        let token = hex::encode(sealed.collect::<Vec<_>>());
        Ok(json!({ "salt": salt, "token": token }))
    }
}
