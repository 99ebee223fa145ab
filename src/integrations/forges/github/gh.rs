//! Asking GitHub through the user's own `gh`, which has their login.
//!
//! An answer is taken whole or not at all. It may hold the author's account, so no error quotes it.

use std::fmt::Display;
use std::io::Seek;
use std::path::PathBuf;
use std::process::Command;
use std::str::FromStr;

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use super::Address;
use crate::support::error::{Error, Result};
use crate::support::next::Next;
use crate::support::process::{End, Job};
use crate::support::{decode, disk, limits, text};

/// One repository on GitHub.
#[derive(Clone)]
pub struct GitHub {
    pub address: Address,
    /// Where `gh` runs.
    pub folder: PathBuf,
}

/// One page of a list in GraphQL.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page<T> {
    nodes: Vec<T>,
    page_info: PageInfo,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
}

impl GitHub {
    /// The `fields` of a pull request. They may use the variable `$after`, if `after` is given.
    pub(super) fn pull_request_fields(
        &self,
        number: u32,
        fields: &str,
        after: Option<&Option<String>>,
    ) -> Result<Value> {
        let cursor = if after.is_some() { ", $after: String" } else { "" };
        let query = format!(
            "query($owner: String!, $name: String!, $number: Int!{cursor}) {{ \
             repository(owner: $owner, name: $name) {{ pullRequest(number: $number) {{ {fields} }} }} }}"
        );
        let Address { owner, name, .. } = &self.address;
        let mut variables = json!({ "owner": owner, "name": name, "number": number });
        if let Some(after) = after {
            variables["after"] = json!(after);
        }
        let body = json!({ "query": query, "variables": variables });
        let answer = self.run(&["graphql", "--input", "-"], body.to_string())?;
        let mut answer: Value = serde_json::from_slice(&answer).map_err(|_| cut_off())?;
        match answer.pointer_mut("/data/repository/pullRequest").map(Value::take) {
            Some(found) if found.is_object() && answer.get("errors").is_none() => Ok(found),
            _ => Err(cut_off()),
        }
    }

    /// Every page of one of a pull request's lists, such as `reviews`.
    pub(super) fn list<T: DeserializeOwned>(
        &self,
        number: u32,
        name: &str,
        arguments: &str,
        fields: &str,
    ) -> Result<Vec<T>> {
        let fields = format!(
            "{name}(first: 100, after: $after {arguments}) \
             {{ nodes {{ {fields} }} pageInfo {{ hasNextPage endCursor }} }}"
        );
        let (mut all, mut after) = (Vec::new(), None);
        for _ in 0..limits::GITHUB_PAGES {
            let mut answer = self.pull_request_fields(number, &fields, Some(&after))?;
            let page: Page<T> = read(answer[name].take())?;
            all.extend(page.nodes);
            if !page.page_info.has_next_page {
                return Ok(all);
            }
            after = Some(page.page_info.end_cursor.ok_or_else(cut_off)?);
        }
        let most = limits::GITHUB_PAGES;
        Err(Error::new(format!("pull request {number} has more than {most} pages of {name}")))
    }

    /// The REST path of something in the repository.
    pub(super) fn path(&self, rest: impl Display) -> String {
        format!("repos/{}/{rest}", self.address.full_name())
    }

    pub(super) fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        let answer = self.run(&[path], String::new())?;
        read(serde_json::from_slice(&answer).map_err(|_| cut_off())?)
    }

    /// Every page of a REST list. `gh` joins them into one array, or prints one for each.
    pub(super) fn get_all<T: DeserializeOwned>(
        &self,
        path: &str,
        query: &[(&str, &str)],
    ) -> Result<Vec<T>> {
        let query = query.iter().map(|(key, value)| format!("--raw-field={key}={value}"));
        let query: Vec<String> = query.collect();
        let mut args = vec![path, "--method=GET", "--paginate", "--raw-field=per_page=100"];
        args.extend(query.iter().map(String::as_str));
        let answer = self.run(&args, String::new())?;
        if answer.trim_ascii().is_empty() {
            return Err(cut_off());
        }
        let mut all = Vec::new();
        for page in serde_json::Deserializer::from_slice(&answer).into_iter() {
            all.extend(read::<Vec<T>>(page.map_err(|_| cut_off())?)?);
        }
        Ok(all)
    }

    pub(super) fn post(&self, path: &str, body: &Value) -> Result<()> {
        self.run(&[path, "--method=POST", "--input", "-"], body.to_string()).map(drop)
    }

    fn run(&self, args: &[&str], input: String) -> Result<Vec<u8>> {
        let mut errors = tempfile::tempfile()?;
        let mut command = Command::new("gh");
        command.arg("api").args(args).current_dir(&self.folder).stderr(errors.try_clone()?);
        command.args(self.address.host.iter().map(|host| format!("--hostname={host}")));
        // These would colour the JSON, or copy it to standard error.
        for name in ["GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG"] {
            command.env_remove(name);
        }
        let (keep, timeout) = (Some(limits::GITHUB), limits::GITHUB_ANSWER);
        let job = Job { name: "gh", command, input: input.into_bytes(), keep, timeout };
        let login =
            || Next::new("see whether gh is installed and logged in", ["gh", "auth", "status"]);
        let finished = job.run(&|_| ()).map_err(|error| error.then(login()))?;
        let failure = match finished.end {
            End::Exited(0) => return Ok(finished.output),
            End::TooMuchOutput => return Err(limits::GITHUB.exceeded("the answer")),
            End::Exited(code) => format!("gh exited with {code}"),
            End::Killed => "gh was killed".to_owned(),
            End::TimedOut => format!("gh gave no answer in {} s", timeout.as_secs()),
        };
        errors.rewind()?;
        let said = decode::lossy(&disk::read_all(errors, limits::GITHUB, "what gh said")?);
        let said = Some(text::clipped(&said, 300)).filter(|said| !said.is_empty());
        // The status is read from GitHub's own answer, which `gh` prints.
        let answer: Value = serde_json::from_slice(&finished.output).unwrap_or_default();
        if answer["status"] == "404" || answer["errors"][0]["type"] == "NOT_FOUND" {
            return Err(Error::not_found(said.unwrap_or(failure)));
        }
        Err(Error::new(said.unwrap_or(failure)).then(login()))
    }
}

fn cut_off() -> Error {
    Error::new("the answer from gh is cut off, or is not GitHub's; try again")
}

pub(super) fn read<T: DeserializeOwned>(answer: Value) -> Result<T> {
    serde_path_to_error::deserialize(answer).map_err(|error| {
        Error::new(format!("the answer from gh is not as GitHub describes it, at {}", error.path()))
    })
}

/// For `deserialize_with`: an id or a time, which JSON has as a string.
pub(super) fn parsed<'de, D: Deserializer<'de>, T: FromStr>(json: D) -> Result<T, D::Error> {
    String::deserialize(json)?.parse().map_err(|_| D::Error::custom("it cannot be read"))
}
