//! Replies as programs print them.

use proptest::prelude::*;

use super::{strict_review, strict_schema};
use crate::harness::*;
use crate::reviews::{TOTAL, damage, damaged, finding, reviewed, sidecar};

fn fenced(review: &Value) -> String {
    format!("```json\n{review}\n```\n")
}

fn rejection() -> String {
    fenced(&sidecar("SHIP-WITH-FIXES", &[finding("IMPORTANT", TOTAL, 10)]))
}

fn events(events: &[Value]) -> String {
    events.iter().map(|event| format!("{event}\n")).collect()
}

/// The streams of Claude Code, Codex, Gemini and OpenCode, in which narration comes first.
fn streams(narration: &str, reply: &str) -> [String; 4] {
    let codex = |text| json!({ "type": "item.completed", "item": { "type": "agent_message", "text": text } });
    let gemini = |text| json!({ "type": "message", "role": "assistant", "content": text });
    let step = |text, reason| {
        events(&[
            json!({ "type": "step_start", "part": {} }),
            json!({ "type": "text", "part": { "text": text } }),
            json!({ "type": "step_finish", "part": { "reason": reason } }),
        ])
    };
    [
        events(&[
            json!({ "type": "assistant", "message": { "content": [{ "text": narration }] } }),
            json!({ "type": "result", "subtype": "success", "is_error": false, "result": reply }),
        ]),
        events(&[
            json!({ "type": "error", "message": "Reconnecting... 1/5" }),
            codex(narration),
            codex(reply),
            json!({ "type": "turn.completed" }),
        ]),
        events(&[
            gemini(narration),
            json!({ "type": "tool_use" }),
            gemini(&reply[..5]),
            gemini(&reply[5..]),
            json!({ "type": "result", "status": "success" }),
        ]),
        step(narration, "tool-calls") + &step(reply, "stop"),
    ]
}

#[test]
fn the_last_message_is_the_reply_however_it_is_wrapped_or_saved() {
    let (repo, reply) = (reviewed(""), rejection());
    let wholes = [
        json!({ "response": reply, "stats": {} }).to_string(),
        format!("{:#}", json!([{ "response": reply, "prompt": "REVIEW PASSED:" }])),
        format!("<think>\nREVIEW PASSED: or\n```json\n{{</think>\n\x1b[1m{reply}\x1b[0m"),
        reply.replace(TOTAL, &format!("/tmp/src/review-brief-x/room/{TOTAL}")),
    ];
    for printed in streams("REVIEW PASSED: so far", &reply).into_iter().chain(wholes) {
        let windows = format!("\u{feff}{}", printed.replace('\n', "\r\n"));
        let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for saved in [printed.clone().into_bytes(), windows.into_bytes(), utf16] {
            let verdict = repo.feed("verdict shop-1 -F - --dry-run --json", saved).json();
            assert_eq!(verdict["findings"][0]["finding"]["file"], TOTAL, "{printed}\n{verdict:#}");
        }
    }
    repo.review("shop-1", &streams("narration", "REVIEW ISSUES: no")[1]);
    assert_eq!(repo.records()[0]["review"]["text"], "REVIEW ISSUES: no");
}

#[test]
fn a_draft_an_error_or_two_verdicts_is_never_a_pass() {
    let (repo, pass, ship) = (reviewed(""), "REVIEW PASSED: fine", fenced(&sidecar("SHIP", &[])));
    let result = |more| with(json!({ "type": "result", "result": pass }), more).to_string();
    let mut replies = vec![
        format!("<thinking>\n{ship}"),
        format!("{pass}\nREVIEW FINDINGS: or not"),
        format!("{}Then again:\n{ship}", rejection()),
        result(json!({ "subtype": "success", "is_error": true })),
        result(json!({ "subtype": "error_max_turns" })),
        result(json!({ "stop_reason": "max_tokens" })),
        result(json!({})) + &result(json!({ "result": "REVIEW ISSUES: no" })),
        result(json!({})) + &sidecar("REWORK", &[]).to_string(),
        result(json!({ "result": "REVIEW ISSUES: no", "structured_output": sidecar("SHIP", &[]) })),
        format!("{}\n{ship}", sidecar("REWORK", &[])),
        with(sidecar("SHIP", &[]), json!({ "summary": "REVIEW ISSUES: no" })).to_string(),
        format!("<Thinking effort=\"high\">\n{ship}"),
        json!({ "response": pass, "error": { "message": "quota" } }).to_string(),
    ];
    for stream in streams(pass, pass) {
        assert_eq!(repo.review("shop-1 --dry-run", &stream)["route"], "accept", "{stream}");
        replies.push(stream.trim_end().rsplit_once('\n').unwrap().0.to_owned());
        replies.push(stream + r#"{"type":"error","message":"quota"}"#);
    }
    let both = streams("hm", pass).into_iter().zip(streams("hm", "REVIEW ISSUES: no"));
    for (passing, rejecting) in both {
        let verdict = repo.review("shop-1 --dry-run", rejecting.clone() + &passing);
        assert_eq!(verdict["route"], "fix", "{rejecting}");
        replies.push(passing + &rejecting);
    }
    for reply in replies {
        assert_eq!(repo.review("shop-1", &reply)["exit_code"], 3, "{reply}");
    }
    let review = sidecar("SHIP", &[]);
    let twice =
        result(json!({ "result": format!("Here:\n{review}"), "structured_output": review }));
    assert_eq!(repo.review("shop-1 --dry-run", twice)["route"], "accept");
    let quoting = format!("{ship}Round 1 said:\n> REVIEW ISSUES: no\n```\nREVIEW ISSUES: no\n```");
    assert_eq!(repo.review("shop-1", quoting)["route"], "accept");
    let quoted_envelope = format!("REVIEW ISSUES: it prints\n{}", result(json!({})));
    assert_eq!(repo.review("shop-1", quoted_envelope)["route"], "fix");
}

#[test]
fn a_stream_that_is_no_longer_json_is_refused() {
    let (repo, streams) = (reviewed(""), streams("REVIEW PASSED: so far\n", "REVIEW ISSUES: no"));
    let result = seeded(80).run(&(0..4usize, damage()), |(program, damage)| {
        let printed = damaged(&streams[program], 0, &damage);
        let mut values = serde_json::Deserializer::from_slice(&printed).into_iter::<Value>();
        let is_json = values.all(|value| value.is_ok());
        let verdict = repo.feed("verdict shop-1 -F - --dry-run --json", printed).json();
        prop_assert!(is_json || verdict["exit_code"] == 3, "{verdict:#}");
        Ok(())
    });
    result.unwrap();
}

#[test]
fn codexs_own_review_is_read() {
    let repo = reviewed("");
    let place = json!({ "absolute_file_path": repo.dir.join(TOTAL), "line_range": { "start": 10, "end": 11 } });
    for (correctness, priority, route, severity) in [
        ("incorrect", 0, "fix", "BLOCKER"),
        ("incorrect", 2, "fix", "IMPORTANT"),
        ("correct", 1, "fix", "IMPORTANT"),
        ("correct", 3, "accept", "NIT"),
    ] {
        let review = json!({
            "findings": [{ "title": format!("[P{priority}] Ties"), "body": "Round them.", "code_location": place }],
            "overall_correctness": format!("patch is {correctness}"),
        });
        let verdict = repo.review("shop-1 --dry-run", review);
        let found = &verdict["findings"][0]["finding"];
        assert_eq!(
            [&verdict["route"], &found["severity"], &found["file"], &found["line"]],
            [route, severity, TOTAL, "10-11"]
        );
    }
    let caller = with(place.clone(), json!({ "absolute_file_path": "/x/src/cart/cart.py" }));
    let in_a_caller = json!({
        "findings": [{ "title": "[P1] Ties", "code_location": caller }],
        "overall_correctness": "patch is incorrect",
    });
    assert_eq!(repo.review("shop-1 --dry-run", in_a_caller)["route"], "fix");
    let unsure = json!({ "findings": [], "overall_correctness": "perhaps" });
    assert_eq!(rules(&repo.review("shop-1", unsure)), ["reply"]);
}

#[test]
fn the_strict_schema_closes_every_object_and_its_reviews_are_read() {
    fn check(schema: &Value) {
        for (key, value) in schema.as_object().unwrap() {
            match key.as_str() {
                "anyOf" => value.as_array().unwrap().iter().for_each(check),
                "items" => check(value),
                "properties" => {
                    let fields = value.as_object().unwrap();
                    assert_eq!(json!(fields.keys().collect::<Vec<_>>()), schema["required"]);
                    assert_eq!(schema["additionalProperties"], false);
                    fields.values().for_each(check);
                }
                "type" | "description" | "required" | "additionalProperties" => {}
                other => panic!("{other} is not in the strict subset"),
            }
        }
        assert!(schema["type"].is_string() || schema["anyOf"][1].is_object(), "{schema}");
    }
    let (schema, review) = (strict_schema(), strict_review());
    check(&schema);
    assert!(jsonschema::is_valid(&schema, &review));
    assert_eq!(reviewed("").review("shop-1", review)["route"], "fix");
    Repo::folder()
        .run("generate schema brief --strict")
        .exits(2)
        .says("only the schemas `reply` and `review`");
}

#[test]
fn a_line_may_be_written_as_a_decimal() {
    let found = with(finding("IMPORTANT", TOTAL, 10), json!({ "line": 10.0 }));
    let verdict = reviewed("").review("shop-1", sidecar("SHIP-WITH-FIXES", &[found]));
    let whole = reviewed("").review("shop-1", rejection());
    assert_eq!(verdict["route"], "fix");
    assert_eq!(verdict["findings"][0]["finding"], whole["findings"][0]["finding"]);
}
