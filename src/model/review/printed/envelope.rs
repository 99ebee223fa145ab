//! The JSON in which a program wraps its reply: one object, an array, or one event on each line.
//!
//! A stream that does not reach its program's closing event has no reply. Its last message may be
//! narration or a draft.

use serde_json::Value;

use crate::model::usage::Usage;
use crate::support::text;

const MOST_MODELS: usize = 8;

pub struct Envelope {
    /// The program's last message, or why there is none.
    pub reply: Result<String, String>,
    pub usage: Usage,
}

/// `None` unless `printed` is JSON from its first character on, in a form that we know.
pub fn open(printed: &str) -> Option<Envelope> {
    let mut reader = Reader::default();
    let mut is_envelope = false;
    for value in serde_json::Deserializer::from_str(printed).into_iter::<Value>() {
        let events = match value {
            Ok(Value::Array(events)) => events,
            Ok(event) => vec![event],
            Err(cause) => {
                reader.failure.get_or_insert(format!("its JSON is cut short or damaged ({cause})"));
                break;
            }
        };
        for event in &events {
            is_envelope |= reader.read(event);
        }
        if !is_envelope {
            break;
        }
    }
    is_envelope.then(|| reader.finish())
}

#[derive(Default)]
struct Reader {
    message: String,
    is_finished: bool,
    failure: Option<String>,
    usage: Usage,
}

impl Reader {
    /// Whether the event is one that we know.
    fn read(&mut self, event: &Value) -> bool {
        match event["type"].as_str() {
            Some("error") if event["severity"] == "warning" => true,
            Some("error") => {
                self.fail(event);
                true
            }
            Some(kind) => {
                self.gemini(kind, event)
                    || self.claude(kind, event)
                    || self.codex(kind, event)
                    || self.opencode(kind, event)
            }
            None => self.response(event),
        }
    }

    fn claude(&mut self, kind: &str, event: &Value) -> bool {
        if kind != "result" {
            return matches!(kind, "system" | "assistant" | "user");
        }
        let usage = &event["usage"];
        let input = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
        self.usage.add(&Usage {
            models: keys(&event["modelUsage"]),
            input_tokens: sum(input.map(|key| &usage[key])),
            output_tokens: usage["output_tokens"].as_u64(),
            cost_usd: event["total_cost_usd"].as_f64(),
        });
        self.end_with(match &event["structured_output"] {
            Value::Null => string(&event["result"]),
            structured => structured.to_string(),
        });
        // The subtype can be `success` while `is_error` is set.
        let is_success = event["subtype"].as_str().is_none_or(|subtype| subtype == "success");
        if !is_success || event["is_error"].as_bool().unwrap_or(!event["is_error"].is_null()) {
            self.fail(event);
        } else if event["stop_reason"] == "max_tokens" {
            self.is_finished = false;
        }
        true
    }

    fn codex(&mut self, kind: &str, event: &Value) -> bool {
        match kind {
            "item.completed" if event["item"]["type"] == "agent_message" => {
                (self.message, self.is_finished) = (string(&event["item"]["text"]), false);
            }
            // What it said before a command was narration.
            "item.completed" if event["item"]["type"] == "command_execution" => {
                self.message.clear()
            }
            "turn.completed" => {
                self.count(Vec::new(), &event["usage"]);
                // Any error before this was a lost connection that it made again.
                (self.is_finished, self.failure) = (true, None);
            }
            "turn.started" => (self.message, self.is_finished) = (String::new(), false),
            "turn.failed" => self.fail(event),
            "thread.started" | "item.started" | "item.updated" | "item.completed" => {}
            _ => return false,
        }
        true
    }

    fn gemini(&mut self, kind: &str, event: &Value) -> bool {
        match kind {
            "message" if event["role"] == "assistant" => self.message += &string(&event["content"]),
            // What it said before a tool call was narration. OpenCode has this event too.
            "tool_use" => self.message.clear(),
            "result" if event["status"].is_string() => {
                self.count(keys(&event["stats"]["models"]), &event["stats"]);
                self.is_finished = true;
                if event["status"] != "success" {
                    self.fail(event);
                }
            }
            "init" | "message" | "tool_result" => {}
            _ => return false,
        }
        true
    }

    fn opencode(&mut self, kind: &str, event: &Value) -> bool {
        let part = &event["part"];
        match kind {
            _ if !part.is_object() => return false,
            "step_start" => (self.message, self.is_finished) = (String::new(), false),
            "text" => self.message += &(string(&part["text"]) + "\n"),
            "step_finish" => {
                let (tokens, cache) = (&part["tokens"], &part["tokens"]["cache"]);
                self.usage.add(&Usage {
                    models: Vec::new(),
                    input_tokens: sum([&tokens["input"], &cache["read"], &cache["write"]]),
                    output_tokens: sum([&tokens["output"], &tokens["reasoning"]]),
                    cost_usd: part["cost"].as_f64(),
                });
                self.is_finished = part["reason"] == "stop";
            }
            _ => {}
        }
        true
    }

    /// The one object of `gemini --output-format json`, or a row of `llm --json`.
    fn response(&mut self, event: &Value) -> bool {
        let has_failed = event["error"].is_object() || !string(&event["error"]).is_empty();
        let is_review = ["findings", "promoted_findings"].iter().any(|key| event[key].is_array());
        if !has_failed && (is_review || !event["response"].is_string()) {
            return false;
        }
        let model = event["resolved_model"].as_str().or(event["model"].as_str());
        self.count(model.into_iter().map(model_name).collect(), event);
        for (model, stats) in event["stats"]["models"].as_object().into_iter().flatten() {
            let tokens = &stats["tokens"];
            self.usage.add(&Usage {
                models: vec![model_name(model)],
                input_tokens: tokens["prompt"].as_u64(),
                output_tokens: sum([&tokens["candidates"], &tokens["thoughts"]]),
                cost_usd: None,
            });
        }
        self.end_with(string(&event["response"]));
        if has_failed {
            self.fail(event);
        }
        true
    }

    /// Two whole replies in one output are read as one, so that neither hides the other.
    fn end_with(&mut self, message: String) {
        self.message = match self.is_finished {
            true => format!("{}\n\n{message}", self.message),
            false => message,
        };
        self.is_finished = true;
    }

    fn count(&mut self, models: Vec<String>, tokens: &Value) {
        self.usage.add(&Usage {
            models,
            input_tokens: tokens["input_tokens"].as_u64(),
            output_tokens: tokens["output_tokens"].as_u64(),
            cost_usd: None,
        });
    }

    fn fail(&mut self, event: &Value) {
        let places = [
            "/error/data/message",
            "/error/message",
            "/error/name",
            "/error",
            "/message",
            "/result",
            "/errors/0",
            "/subtype",
        ];
        let said = places.iter().find_map(|place| event.pointer(place)?.as_str());
        self.failure = Some(text::clipped(said.unwrap_or("it gave no reason"), 400));
    }

    fn finish(mut self) -> Envelope {
        self.usage.models.truncate(MOST_MODELS);
        let reply = match self.failure {
            Some(why) => Err(why),
            None if !self.is_finished => Err("it stopped before its reply was finished".to_owned()),
            None if self.message.trim().is_empty() => Err("it ended with no reply".to_owned()),
            None => Ok(text::with_lf(self.message)),
        };
        Envelope { reply, usage: self.usage }
    }
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn model_name(name: &str) -> String {
    text::clipped(name, 100)
}

fn keys(models: &Value) -> Vec<String> {
    let names = models.as_object().into_iter().flatten().take(MOST_MODELS);
    names.map(|(name, _)| model_name(name)).collect()
}

fn sum<const N: usize>(counts: [&Value; N]) -> Option<u64> {
    counts.into_iter().filter_map(Value::as_u64).reduce(u64::saturating_add)
}
