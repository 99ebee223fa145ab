//! Gemini CLI.

use std::path::Path;
use std::process::Command;

use serde_json::json;

use super::Agent;
use crate::model::review::Tools;
use crate::support::error::Result;

const POLICY: &str = r#"
[[rule]]
toolName = "*"
decision = "deny"
priority = 998

[[rule]]
toolName = ["read_file", "list_directory", "grep_search", "glob"]
decision = "allow"
priority = 999
"#;

pub struct Gemini;

impl Agent for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn tools(&self) -> Tools {
        Tools::ReadsTheRoom
    }

    fn prepare(&self, command: &mut Command, prompt: &str, scratch: &Path) -> Result<String> {
        // It reads each `@` on standard input as a file to include, and rewrites the text around
        // it. An earlier message of the session reaches the model as it is.
        let (session, policy) = (scratch.join("session.jsonl"), scratch.join("policy.toml"));
        let header = json!({ "sessionId": "review", "projectHash": "review" });
        let message = json!({ "id": "prompt", "type": "user", "content": [{ "text": prompt }] });
        fs_err::write(&session, format!("{header}\n{message}\n"))?;
        fs_err::write(&policy, POLICY)?;
        command.arg("--session-file").arg(session).arg("--policy").arg(policy);
        command.args(["--output-format", "stream-json", "--skip-trust", "--approval-mode=default"]);
        command.args(["--extensions=none", "--allowed-mcp-server-names=none"]);
        // The base's `.env` could name a system prompt in a file that the change edits.
        command.env("GEMINI_SYSTEM_MD", "0");
        Ok("Do what the message above asks.\n".to_owned())
    }
}
