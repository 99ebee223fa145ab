//! Who may ask: only a page that was opened at the address which the command printed.
//!
//! The token is the first part of every path. It is in no cookie, because a browser sends the cookies
//! of 127.0.0.1 to whatever listens on any of its ports.

use crate::support::error::{Context, Result};
use crate::support::text;

pub struct Guard {
    port: u16,
    token: String,
}

impl Guard {
    pub fn new(port: u16) -> Result<Guard> {
        let mut random = [0; 16];
        getrandom::fill(&mut random).context("cannot make a random token")?;
        Ok(Guard { port, token: text::hex(&random) })
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    /// What follows the token in `target`, or why the request is refused.
    pub fn admit<'a>(
        &self,
        target: &'a str,
        host: Option<&str>,
        origin: Option<&str>,
    ) -> Result<&'a str, &'static str> {
        // Another name would be a site that has pointed its own DNS entry at this machine.
        let names = ["127.0.0.1", "localhost"].map(|name| format!("{name}:{}", self.port));
        let host = host.filter(|host| names.iter().any(|name| name == host));
        let host = host.ok_or("This page answers only as 127.0.0.1.")?;
        if origin.is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
            return Err("This page takes no request from another site.");
        }
        let parts = target.strip_prefix('/').and_then(|path| path.split_once('/'));
        match parts {
            // Digests are compared, so that the time taken tells nothing of the token.
            Some((token, rest)) if text::digest(token) == text::digest(&self.token) => Ok(rest),
            _ => Err("Use the whole address that `git review-brief open` printed."),
        }
    }
}
