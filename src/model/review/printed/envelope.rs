//! The JSON in which a program wraps its reply: one object, an array, or one event on each line.
//!
//! A stream that does not reach its program's closing event has no reply. Its last message may be
//! narration or a draft. The work is linear in the size, which `limits::REPLY` bounds.

use serde_json::Value;

use crate::model::review::reply;
use crate::model::usage::Usage;
use crate::support::{markdown, text};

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
            let is_known = reader.read(event);
            is_envelope |= is_known;
            if !is_known && event["type"].is_null() && reply::looks_like_review(&event.to_string())
            {
                reader.end_with(event.to_string());
            }
        }
        if !is_envelope {
            break;
        }
    }
    is_envelope.then(|| reader.finish())
}

#[derive(Default)]
struct Reader {
    /// The whole replies before `message`. All are read as one, so that none hides another.
    earlier: String,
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
        self.add(Usage {
            models: keys(&event["modelUsage"]),
            input_tokens: sum(input.map(|key| &usage[key])),
            output_tokens: usage["output_tokens"].as_u64(),
            cost_usd: event["total_cost_usd"].as_f64(),
        });
        let said = string(&event["result"]);
        self.end_with(match &event["structured_output"] {
            Value::Null => said,
            structured
                if said.is_empty() || said.parse().is_ok_and(|it: Value| it == *structured) =>
            {
                structured.to_string()
            }
            structured => {
                format!("{said}\n\n{}", markdown::fenced("json", &structured.to_string()))
            }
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
                self.start_again();
                self.message = string(&event["item"]["text"]);
            }
            // What it said before a command was narration.
            "item.completed" if event["item"]["type"] == "command_execution" => self.start_again(),
            "turn.completed" => {
                self.count(Vec::new(), &event["usage"]);
                // Any error before this was a lost connection that it made again.
                (self.is_finished, self.failure) = (true, None);
            }
            "turn.started" => self.start_again(),
            "turn.failed" => self.fail(event),
            "thread.started" | "item.started" | "item.updated" | "item.completed" => {}
            _ => return false,
        }
        true
    }

    fn gemini(&mut self, kind: &str, event: &Value) -> bool {
        match kind {
            "message" if event["role"] == "assistant" => self.go_on(&string(&event["content"])),
            // What it said before a tool call was narration. OpenCode has this event too.
            "tool_use" => self.start_again(),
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
            "step_start" => self.start_again(),
            "text" => self.go_on(&(string(&part["text"]) + "\n")),
            "step_finish" => {
                let (tokens, cache) = (&part["tokens"], &part["tokens"]["cache"]);
                self.add(Usage {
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
            self.add(Usage {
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

    /// Drops narration, and keeps a whole reply.
    fn start_again(&mut self) {
        let message = std::mem::take(&mut self.message);
        if std::mem::take(&mut self.is_finished) {
            self.earlier.extend([&message, "\n\n"]);
        }
    }

    /// A program that says more after an error has recovered from it.
    fn go_on(&mut self, text: &str) {
        self.failure = None;
        if self.is_finished {
            self.start_again();
        }
        self.message += text;
    }

    fn end_with(&mut self, message: String) {
        self.start_again();
        (self.message, self.is_finished, self.failure) = (message, true, None);
    }

    fn add(&mut self, usage: Usage) {
        self.usage.add(&usage);
        self.usage.models.truncate(MOST_MODELS);
    }

    fn count(&mut self, models: Vec<String>, tokens: &Value) {
        self.add(Usage {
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

    fn finish(self) -> Envelope {
        let reply = match self.failure {
            Some(why) => Err(why),
            None if !self.is_finished => Err("it stopped before its reply was finished".to_owned()),
            None if self.message.trim().is_empty() => Err("it ended with no reply".to_owned()),
            None => Ok(text::with_lf(self.earlier + &self.message)),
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::support::seeded::for_all;

    /// What Claude Code, Codex, Gemini, OpenCode and llm print.
    fn outputs(narration: &str, reply: &str) -> [String; 5] {
        let codex = |text| json!({ "type": "item.completed", "item": { "type": "agent_message", "text": text } });
        let gemini = |text| json!({ "type": "message", "role": "assistant", "content": text });
        let step = |text, reason| {
            vec![
                json!({ "type": "step_start", "part": {} }),
                json!({ "type": "text", "part": { "text": text } }),
                json!({ "type": "step_finish", "part": { "reason": reason } }),
            ]
        };
        let (tool, done) =
            (json!({ "type": "tool_use" }), json!({ "type": "result", "status": "success" }));
        [
            vec![
                json!({ "type": "assistant", "message": { "content": [{ "text": narration }] } }),
                json!({ "type": "result", "result": reply }),
            ],
            vec![codex(narration), codex(reply), json!({ "type": "turn.completed" })],
            vec![gemini(narration), tool, gemini(reply), done],
            [step(narration, "tool-calls"), step(reply, "stop")].concat(),
            vec![json!([{ "prompt": narration, "response": reply }])],
        ]
        .map(|events| events.iter().map(Value::to_string).collect::<Vec<_>>().join("\n"))
    }

    #[test]
    fn a_whole_output_gives_its_last_message_and_one_that_is_cut_gives_none() {
        let texts = r#"[a-zé]([ -~é\n]|\{"type":"result"\}){0,40}"#;
        for_all(150, (texts, texts, any::<prop::sample::Index>()), |(narration, reply, cut)| {
            for output in outputs(&narration, &reply) {
                let read = |output| open(output).and_then(|envelope| envelope.reply.ok());
                let whole = read(&output).unwrap_or_default();
                assert_eq!(whole.trim_end(), reply.trim_end());
                let start = &output[..output.floor_char_boundary(cut.index(output.len()))];
                assert_eq!(read(start), None, "{}", start);
            }
        });
    }

    #[test]
    fn no_events_make_it_panic_or_hide_a_last_error() {
        let key = "part|item|text|role|content|result|response|status|stats|models|usage|tokens|input\
            |input_tokens|cost|total_cost_usd|modelUsage|model|error|reason|is_error";
        let kind = "result|message|tool_use|step_start|step_finish|text|item\\.completed\
            |turn\\.(started|completed|failed)|error|other";
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<u64>().prop_map(Value::from),
            any::<f64>().prop_map(Value::from),
            "success|stop|assistant|\\PC{0,5}".prop_map(Value::from),
        ];
        let object =
            move |values| prop::collection::vec((key, values), 0..6).prop_map(Value::from_iter);
        let fields = object(leaf.prop_recursive(3, 20, 6, object).boxed());
        for_all(150, prop::collection::vec((prop::option::of(kind), fields), 0..8), |events| {
            let mut output = json!({ "type": "init" }).to_string();
            for (kind, mut event) in events {
                event["type"] = kind.into();
                output += &event.to_string();
            }
            assert!(open(&output).is_some_and(|it| it.usage.models.len() <= MOST_MODELS));
            output += r#"{"type":"error","message":"over quota"}"#;
            assert_eq!(open(&output).map(|it| it.reply), Some(Err("over quota".to_owned())));
        });
    }
}
