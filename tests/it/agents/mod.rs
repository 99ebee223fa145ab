//! Coding agents as reviewers, with scripts in their place. `outside::agents` has the real ones.

mod author;
mod fix_loop;
mod parts;
pub mod plain;
mod presets;
mod replies;
mod steering;

use crate::harness::*;
use crate::reviews::{TOTAL, finding, sidecar};

/// The patch that ends a prompt, without its line numbers.
pub fn unnumbered(prompt: &str) -> String {
    let (_, section) = prompt.rsplit_once("\n# The patch").unwrap();
    let mut lines = section.split_inclusive('\n').skip_while(|line| !line.starts_with("```"));
    let fence = lines.next().unwrap().replace("diff", "");
    let bare = |line: &str| match line.starts_with(|c: char| c == ' ' || c.is_ascii_digit()) {
        true => line[6..].to_owned(),
        false => line.to_owned(),
    };
    lines.take_while(|line| *line != fence).map(bare).collect()
}

/// The shop, with a change that adds a good part of this project's own source.
pub fn large_change(settings: &str) -> Repo {
    let repo = Repo::shop_with(settings);
    let copy = "for part in git model workspace; do cp -R \"$ROOT/src/$part\" src/; done";
    repo.with_env("ROOT", ROOT).sh(copy).exits(0);
    let lines = repo.work().git("diff main").lines().filter(|line| line.starts_with('+')).count();
    assert!(lines > 5000, "{lines}");
    repo
}

/// A rejection with every key that the strict schema requires.
pub fn strict_review() -> Value {
    fn fill(value: &mut Value, schema: &Value) {
        let schema = schema.get("anyOf").map_or(schema, |choices| &choices[0]);
        match value {
            Value::Array(rows) => rows.iter_mut().for_each(|row| fill(row, &schema["items"])),
            Value::Object(fields) => {
                for (key, field) in schema["properties"].as_object().unwrap() {
                    fill(fields.entry(key).or_insert(Value::Null), field);
                }
            }
            _ => {}
        }
    }
    let mut review = sidecar("SHIP-WITH-FIXES", &[finding("IMPORTANT", TOTAL, 10)]);
    fill(&mut review, &strict_schema());
    review
}

fn strict_schema() -> Value {
    serde_json::from_str(&Repo::folder().run("generate schema review --strict").exits(0).out)
        .unwrap()
}

/// Nothing of a run is left: no room, no pin.
#[track_caller]
fn assert_tidy(repo: &Repo) {
    assert_eq!(repo.temporary_files(), 0);
    assert_eq!(repo.git("for-each-ref refs/review-brief/pinned"), "");
}
