//! The command that is asked for an item which no file has, such as `bd show --json {id}`.

use std::collections::BTreeSet;
use std::io::Seek;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::bead_items::{self, COMMAND_KEY};
use crate::git::Config;
use crate::model::item::Item;
use crate::support::error::{Error, Result};
use crate::support::next::Next;
use crate::support::process::{End, Job};
use crate::support::{decode, disk, limits, text};

const PLACEHOLDER: &str = "{id}";

/// Fields of `gh issue view` that GitHub fills in. They are neither assignment nor account.
const GITHUB_BOOKKEEPING: [&str; 9] = [
    "url",
    "state",
    "stateReason",
    "author",
    "milestone",
    "createdAt",
    "updatedAt",
    "closedAt",
    "closed",
];

/// The words with which a commit closes an issue on GitHub.
const CLOSING_WORDS: [&str; 9] =
    ["close", "closes", "closed", "fix", "fixes", "fixed", "resolve", "resolves", "resolved"];

pub struct ItemCommand<'a> {
    line: &'a str,
    folder: &'a Path,
    timeout: Duration,
}

impl<'a> ItemCommand<'a> {
    pub fn configured(config: &'a Config, folder: &'a Path) -> Option<ItemCommand<'a>> {
        config.get(COMMAND_KEY).map(|line| ItemCommand {
            line,
            folder,
            timeout: limits::ITEM_ANSWER,
        })
    }

    pub fn ask(&self, id: &str) -> Result<Item> {
        let argv = self.argv(id)?;
        let item = self.run(&argv).and_then(|output| parse(id, &output)).map_err(|error| {
            error
                .prefixed(format!("{COMMAND_KEY} did not give {id}"))
                .then(Next::ours("review without an assignment", ["show", "--no-item"]))
        })?;
        Ok(Item { source: format!("{} ({COMMAND_KEY})", argv[0]), ..item })
    }

    /// No shell reads the id, so it stays one word whatever it holds.
    fn argv(&self, id: &str) -> Result<Vec<String>> {
        if id.starts_with('-') {
            return Err(Error::new(format!(
                "{COMMAND_KEY} would take {id} for an option; give an item's id"
            )));
        }
        match shlex::split(self.line) {
            Some(words) if words.iter().skip(1).any(|word| word.contains(PLACEHOLDER)) => {
                let arguments = words[1..].iter().map(|word| word.replace(PLACEHOLDER, id));
                Ok(words[..1].iter().cloned().chain(arguments).collect())
            }
            _ => Err(Error::new(format!(
                "{COMMAND_KEY} needs {PLACEHOLDER} in an argument, and closed quotes"
            ))
            .then(Next::new("for example", ["git", "config", COMMAND_KEY, "bd show --json {id}"]))),
        }
    }

    fn run(&self, argv: &[String]) -> Result<String> {
        let (program, mut errors) = (&argv[0], tempfile::tempfile()?);
        let mut command = Command::new(program);
        command.args(&argv[1..]).current_dir(self.folder).stderr(errors.try_clone()?);
        let (keep, timeout) = (Some(limits::ITEM), self.timeout);
        let finished =
            Job { name: program, command, input: Vec::new(), keep, timeout }.run(&|_| ())?;
        let output = decode::lossy(&finished.output);
        let failure = match finished.end {
            End::Exited(0) => return Ok(output),
            End::TooMuchOutput => return Err(limits::ITEM.exceeded("its output")),
            End::Exited(code) => format!("{program} exited with {code}"),
            End::Killed => format!("{program} was killed"),
            End::TimedOut => format!("{program} gave no answer in {} s", timeout.as_secs()),
        };
        errors.rewind()?;
        let mut reason = decode::lossy(&disk::read_all(errors, limits::ITEM, "its error output")?);
        // The output may hold the account. Only the `error` that `bd --json` prints there is quoted.
        if let Ok(printed) = serde_json::from_str::<Value>(&output) {
            reason += printed["error"].as_str().unwrap_or_default();
        }
        Err(Error::new(match text::clipped(&reason, 300) {
            reason if reason.is_empty() => failure,
            reason => format!("{failure}: {reason}"),
        }))
    }
}

/// The issues that a commit's message closes: 12 for `Fixes #12`. A bare `#12` is only a mention.
pub fn issues_closed_by(message: &str) -> BTreeSet<String> {
    let is_punctuation = |c: char| !c.is_alphanumeric();
    let mut issues = BTreeSet::new();
    for line in message.lines() {
        let words: Vec<&str> = line.split_whitespace().collect();
        for (word, next) in words.iter().zip(words.iter().skip(1)) {
            let word = word.trim_start_matches(is_punctuation).trim_end_matches(':').to_lowercase();
            if CLOSING_WORDS.contains(&word.as_str())
                && let Some(number) = next.trim_end_matches(is_punctuation).strip_prefix('#')
                && is_issue_number(number)
            {
                issues.insert(number.to_owned());
            }
        }
    }
    issues
}

/// The issue that a branch is named after: 12 for `12-vat` or `ann/12-vat`, and none for a date
/// such as `2026-01-cleanup`.
pub fn issue_of_branch(branch: &str) -> Option<String> {
    let mut pieces = branch.rsplit('/').next()?.split('-');
    let (number, next) = (pieces.next()?, pieces.next()?);
    (is_issue_number(number) && next.contains(char::is_alphabetic)).then(|| number.to_owned())
}

/// A leading zero marks a numbered folder's branch, such as `001-vat`.
fn is_issue_number(text: &str) -> bool {
    text.starts_with(|c| c != '0') && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// A JSON object with a title, alone or as a list of one. Its own id is taken before the one asked for.
fn parse(asked: &str, output: &str) -> Result<Item> {
    let printed = serde_json::from_str(output).map_err(|cause: serde_json::Error| {
        Error::new(format!(
            "its output is not JSON, at line {}; add its flag for JSON",
            cause.line()
        ))
    })?;
    let one = match printed {
        Value::Array(mut items) if items.len() == 1 => items.remove(0),
        Value::Array(items) => return Err(Error::new(format!("it printed {} items", items.len()))),
        one => one,
    };
    let mut fields = match one {
        Value::Object(fields) if fields.get("title").is_some_and(Value::is_string) => fields,
        _ => return Err(Error::new("its output has no `title`; have it print one")),
    };
    if fields.contains_key("body") && !fields.contains_key("description") {
        rename_github_fields(&mut fields);
    }
    let id = match (fields.remove("number"), fields.get("id")) {
        (Some(Value::Number(number)), _) => number.to_string(),
        (_, Some(Value::String(id))) if !id.trim().is_empty() => id.clone(),
        _ => asked.to_owned(),
    };
    fields.insert("id".to_owned(), json!(id));
    Ok(bead_items::from_fields(&id, fields))
}

/// Gives an issue's fields the names that a bead has for them.
fn rename_github_fields(fields: &mut Map<String, Value>) {
    let (body, assignees) = (fields.remove("body"), fields.remove("assignees"));
    fields.insert("description".to_owned(), json!(body));
    fields.insert("assignee".to_owned(), json!(assignees)[0]["login"].clone());
    for comment in fields.get_mut("comments").and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some(login) = comment["author"].get("login") {
            *comment = json!({ "author": login, "created_at": comment["createdAt"], "text": comment["body"] });
        }
    }
    fields.retain(|name, _| !GITHUB_BOOKKEEPING.contains(&name.as_str()));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_hangs_is_ended() {
        let command =
            ItemCommand { line: "sleep {id}", folder: Path::new("."), timeout: Duration::ZERO };
        let error = command.ask("600").err().map(|error| error.to_string()).unwrap_or_default();
        assert!(error.ends_with("sleep gave no answer in 0 s"), "{error}");
    }
}
