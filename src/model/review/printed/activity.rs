//! What a reviewer is doing, going by the events that its program has streamed so far.

use bstr::ByteSlice;
use serde_json::Value;

use crate::support::text;

/// How many of the last events are looked at.
const LAST_EVENTS: usize = 8;

/// Where Claude Code, Codex, Gemini CLI and OpenCode put a tool's name, and its input.
const CALLS: [(&str, &str); 4] = [
    ("/message/content/0/name", "/message/content/0/input"),
    ("/item/command", ""),
    ("/tool_name", "/parameters"),
    ("/part/tool", "/part/state/input"),
];

/// The latest call of a tool, such as `Read src/total.py`.
pub fn latest(printed: &[u8]) -> Option<String> {
    printed.lines().rev().take(LAST_EVENTS).find_map(|line| {
        let event: Value = serde_json::from_slice(line).ok()?;
        CALLS.iter().find_map(|(name, input)| {
            let name = event.pointer(name)?.as_str()?;
            let input =
                event.pointer(input).filter(|_| !input.is_empty()).and_then(Value::as_object);
            let first = input.and_then(|fields| fields.values().find_map(Value::as_str));
            Some(text::one_line(&format!("{name} {}", first.unwrap_or_default())))
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_programs_last_call_is_found_past_a_line_that_is_not_finished() {
        for event in [
            r#"{"type":"assistant","message":{"content":[{"type":"tool_use","name":"read","input":{"file_path":"a.py"}}]}}"#,
            r#"{"type":"item.started","item":{"id":"1","command":"read a.py"}}"#,
            r#"{"type":"tool_use","tool_name":"read","parameters":{"file_path":"a.py"}}"#,
            r#"{"type":"tool_use","part":{"tool":"read","state":{"input":{"filePath":"a.py"}}}}"#,
        ] {
            let printed = format!("{event}\n{{\"type\":\"user\"}}\n{{\"type\":");
            assert_eq!(latest(printed.as_bytes()).as_deref(), Some("read a.py"), "{event}");
        }
        assert_eq!(latest(b"REVIEW PASSED: fine\n"), None);
    }
}
