//! git's configuration, as git itself sees it: gix does not read `git -c`.

use std::path::Path;

use super::{Git, Repo, Started};
use crate::support::decode;
use crate::support::error::{Error, Result};

#[derive(Clone, Default)]
pub struct Config {
    values: Vec<Value>,
    /// Why git could not list it. There are then no values.
    pub failure: Option<Error>,
}

#[derive(Clone)]
struct Value {
    scope: String,
    key: String,
    value: String,
}

impl Config {
    pub fn start(cwd: &Path) -> Result<Started> {
        Git::new(cwd, ["config", "--list", "--show-scope", "-z"]).start()
    }

    pub fn finish(started: Result<Started>) -> Config {
        let listing = match started.and_then(Started::finish) {
            Ok(listing) => decode::lossy(&listing),
            Err(error) => return Config { values: Vec::new(), failure: Some(error) },
        };
        let fields: Vec<&str> = listing.split('\0').collect();
        let value = |[scope, entry]: &[&str; 2]| {
            let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
            Value { scope: (*scope).to_owned(), key: key.to_owned(), value: value.to_owned() }
        };
        Config { values: fields.as_chunks().0.iter().map(value).collect(), failure: None }
    }

    pub fn read(cwd: &Path) -> Config {
        Config::finish(Config::start(cwd))
    }

    fn find(&self, key: &str) -> impl Iterator<Item = &Value> {
        // Section and name ignore case; a subsection, such as a branch's name, does not.
        let key = match (key.find('.'), key.rfind('.')) {
            (Some(first), Some(last)) => {
                key[..first].to_lowercase() + &key[first..last] + &key[last..].to_lowercase()
            }
            _ => key.to_owned(),
        };
        self.values.iter().filter(move |value| value.key == key)
    }

    pub fn all(&self, key: &str) -> Vec<&str> {
        self.find(key).map(|found| found.value.as_str()).collect()
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.all(key).pop().filter(|value| !value.is_empty())
    }

    pub fn is_off(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| {
            ["false", "no", "off", "0", "never"].contains(&value.to_lowercase().as_str())
        })
    }

    /// Whether the value in force is shared with the user's other repositories.
    pub fn is_global(&self, key: &str) -> bool {
        self.find(key)
            .last()
            .is_some_and(|found| matches!(found.scope.as_str(), "global" | "system"))
    }

    /// The rest of each key that starts with the lower-case `prefix`.
    pub fn keys_under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        self.values.iter().filter_map(move |value| value.key.strip_prefix(prefix))
    }

    pub fn remotes(&self) -> Vec<&str> {
        let mut names: Vec<&str> =
            self.keys_under("remote.").filter_map(|key| key.strip_suffix(".url")).collect();
        names.dedup();
        names
    }

    /// `origin`, or the first remote where there is none of that name.
    pub fn default_remote(&self) -> Option<&str> {
        let remotes = self.remotes();
        remotes.iter().find(|name| **name == "origin").or(remotes.first()).copied()
    }

    /// The pager that git would use.
    pub fn pager(&self, cwd: &Path) -> Option<String> {
        let wanted = !self.is_off("pager.review-brief");
        Git::new(cwd, ["var", "GIT_PAGER"])
            .line()
            .ok()
            .filter(|pager| wanted && !matches!(pager.as_str(), "" | "cat"))
    }
}

impl Repo {
    /// Changes the repository's own configuration file. [`Repo::config`] is not updated.
    pub fn edit_config(&self, args: &[&str]) -> Result<()> {
        self.git(["config", "--local"]).args(args).run().map(drop)
    }
}
