//! A JSON Schema in the subset that the agents' structured-output flags accept.
//!
//! Every key is required and no other is allowed, so a key with nothing to say is `null`. There are
//! no references, tuples, maps or annotations beyond a description.

use serde_json::{Map, Value, json};

/// The only map in a review is djinn's count of each severity.
const COUNTED: [&str; 4] = ["BLOCKER", "IMPORTANT", "NIT", "INVENTED"];

pub fn of(schema: &Value) -> Value {
    rewritten(schema, &schema["$defs"])
}

/// `schema` without `null` among its types.
fn rewritten(schema: &Value, definitions: &Value) -> Value {
    let name = schema["$ref"].as_str().and_then(|path| path.strip_prefix("#/$defs/"));
    let mut strict = if let Some(name) = name {
        rewritten(&definitions[name], definitions)
    } else if let Some(choices) = schema["anyOf"].as_array() {
        let choices = choices.iter().filter(|choice| choice["type"] != "null");
        any_of(choices.map(|choice| rewritten(choice, definitions)).collect())
    } else {
        let kinds = schema["type"].as_array().cloned().unwrap_or(vec![schema["type"].clone()]);
        let kinds = kinds.iter().filter_map(Value::as_str).filter(|kind| *kind != "null");
        any_of(kinds.map(|kind| of_kind(kind, schema, definitions)).collect())
    };
    if let Some(description) = schema.get("description") {
        strict["description"] = description.clone();
    }
    strict
}

fn of_kind(kind: &str, schema: &Value, definitions: &Value) -> Value {
    match kind {
        "array" => {
            // Our tuples hold only strings.
            let item = schema.get("items").unwrap_or(&schema["prefixItems"][0]);
            json!({ "type": "array", "items": rewritten(item, definitions) })
        }
        "object" => {
            let fields: Vec<(&str, &Value)> = match schema["properties"].as_object() {
                Some(fields) => fields.iter().map(|(key, field)| (key.as_str(), field)).collect(),
                None => COUNTED.map(|key| (key, &schema["additionalProperties"])).into(),
            };
            let mut properties = Map::new();
            for (key, field) in &fields {
                // A review must say that it found nothing.
                let is_needed = *key == "promoted_findings"
                    || schema["required"].as_array().is_some_and(|keys| keys.contains(&json!(key)));
                let null = (!is_needed).then(|| json!({ "type": "null" }));
                let choices = [rewritten(field, definitions)].into_iter().chain(null);
                properties.insert((*key).to_owned(), any_of(choices.collect()));
            }
            let required: Vec<&str> = fields.iter().map(|(key, _)| *key).collect();
            json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
        }
        _ if schema["enum"].is_array() => json!({ "type": kind, "enum": schema["enum"] }),
        _ => json!({ "type": kind }),
    }
}

fn any_of(mut choices: Vec<Value>) -> Value {
    if choices.len() == 1 { choices.remove(0) } else { json!({ "anyOf": choices }) }
}
