//! An agent as the author of a change: our skill, and our hook among its settings.

use serde_json::{Map, Value, json};

use super::{AGENTS, AgentRef};
use crate::support::error::{Error, Result};
use crate::support::text;

pub const SKILL: &str = include_str!("skill.md");

/// Set for the programs that `run` starts, to which the Stop hook has nothing to say.
pub const UNDER_RUN: &str = "REVIEW_BRIEF_RUN";

/// Exit code 2 would keep the agent working, and a colleague may lack this program or have an old one.
const COMMAND: &str = "git review-brief hook stop 2>/dev/null || true";

/// Where an agent looks for them, from the root of the project.
#[derive(Clone, Copy)]
pub struct AuthorFiles {
    pub skill: &'static str,
    pub settings: &'static str,
    /// What its user has to do before the hook runs.
    pub remark: Option<&'static str>,
}

/// The agents that can be set up as authors.
pub fn all() -> impl Iterator<Item = (AgentRef, AuthorFiles)> {
    AGENTS.iter().filter_map(|agent| Some((*agent, agent.author_files()?)))
}

/// One of their settings files.
pub struct HookSettings(Map<String, Value>);

fn is_ours(hook: &Value) -> bool {
    hook["command"].as_str().is_some_and(|command| command.contains("review-brief hook stop"))
}

impl HookSettings {
    /// `name` is for the error.
    pub fn parse(content: &str, name: &str) -> Result<HookSettings> {
        let content = if content.trim().is_empty() { "{}" } else { content };
        let damaged = |why: String| {
            Error::new(format!("{name} cannot be read: {why}; repair it, and run this again"))
        };
        let settings: Map<String, Value> =
            serde_json::from_str(content).map_err(|cause| damaged(cause.to_string()))?;
        let has_the_form = settings
            .get("hooks")
            .is_none_or(|hooks| hooks.is_object() && hooks.get("Stop").is_none_or(Value::is_array));
        match has_the_form {
            true => Ok(HookSettings(settings)),
            false => Err(damaged("`hooks` has to be an object, and its `Stop` a list".to_owned())),
        }
    }

    pub fn has_hook(&self) -> bool {
        let groups = self.0.get("hooks").and_then(|hooks| hooks["Stop"].as_array());
        groups
            .into_iter()
            .flatten()
            .filter_map(|group| group["hooks"].as_array())
            .flatten()
            .any(is_ours)
    }

    pub fn turns_hooks_off(&self) -> bool {
        self.0.get("disableAllHooks").is_some_and(|it| *it == true)
    }

    pub fn add_hook(&mut self) {
        let stop = &mut self.0.entry("hooks").or_insert(json!({}))["Stop"];
        let mut groups = stop.as_array().cloned().unwrap_or_default();
        groups.push(json!({ "hooks": [{ "type": "command", "command": COMMAND, "timeout": 20 }] }));
        *stop = groups.into();
    }

    /// Whatever held only our hook goes with it.
    pub fn remove_hook(&mut self) {
        let Some(Value::Object(hooks)) = self.0.get_mut("hooks") else { return };
        let Some(Value::Array(groups)) = hooks.get_mut("Stop") else { return };
        groups.retain_mut(|group| match group.get_mut("hooks") {
            Some(Value::Array(list)) if list.iter().any(is_ours) => {
                list.retain(|hook| !is_ours(hook));
                !list.is_empty()
            }
            _ => true,
        });
        if groups.is_empty() {
            hooks.shift_remove("Stop");
        }
        if hooks.is_empty() {
            self.0.shift_remove("hooks");
        }
    }

    /// `None` if nothing is set.
    pub fn text(&self) -> Option<String> {
        (!self.0.is_empty()).then(|| text::pretty_json(&self.0))
    }
}

/// What a Stop hook prints to keep the agent working.
pub fn keep_working(reason: &str) -> String {
    format!("{}\n", json!({ "decision": "block", "reason": reason }))
}
