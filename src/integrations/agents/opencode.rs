//! OpenCode.

use std::path::Path;
use std::process::Command;

use serde_json::json;

use super::Agent;
use crate::model::review::Tools;
use crate::support::error::Result;

pub struct OpenCode;

impl Agent for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn tools(&self) -> Tools {
        Tools::ReadsTheRoom
    }

    fn prepare(&self, command: &mut Command, prompt: &str, _: &Path) -> Result<String> {
        // Its own `plan` agent has a shell, and ends its turn when a read is refused. A language
        // server or a formatter could run the change's code.
        let permission = json!({
            "*": "deny", "read": "allow", "grep": "allow", "glob": "allow", "external_directory": "deny",
        });
        let config = json!({
            "agent": { "review-brief": { "mode": "primary", "permission": permission } },
            "lsp": false, "formatter": false, "snapshot": false, "share": "disabled",
        });
        command.env("OPENCODE_CONFIG_CONTENT", config.to_string());
        command.env("OPENCODE_DISABLE_PROJECT_CONFIG", "1");
        // It keeps no session, and two that start together do not collide in one database.
        command.env("OPENCODE_DB", ":memory:");
        // Without a title it sends the prompt a second time, to ask for one.
        command.args([
            "run",
            "--format",
            "json",
            "--pure",
            "--agent=review-brief",
            "--title=review",
        ]);
        Ok(prompt.to_owned())
    }
}
