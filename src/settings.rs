//! The team's settings in `.review-brief.toml`, and the personal ones in git config.

use serde::{Deserialize, Serialize};

use crate::git::Config;
use crate::model::finding::FindingKind;
use crate::model::scope::Node;
use crate::support::error::{Error, Next, Result};
use crate::support::lists::one_or_many;
use crate::support::{markdown, text};

pub const FILE: &str = ".review-brief.toml";

/// The keys under `reviewBrief.` in git config.
const PERSONAL_KEYS: [&str; 6] = ["trunk", "export", "protocol", "push", "command", "binary"];

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub trunk: Option<String>,
    pub export: Option<String>,
    pub protocol: Protocol,
    pub push: Push,
    pub excuse: Vec<FindingKind>,
    pub withhold: Vec<String>,
    pub scenarios: Option<String>,
    pub work_items: Option<Vec<String>>,
    pub prompts: Option<Vec<String>>,
    pub verify: Vec<String>,
    pub require: Require,
    pub review: Thresholds,
    pub mutation: Option<MutationSettings>,
    #[serde(rename = "node")]
    pub nodes: Vec<Node>,
    #[serde(rename = "layer")]
    pub layers: Vec<Layer>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    #[default]
    Plain,
    Djinn,
    Bmad,
    Beo,
    Specseal,
}

impl std::fmt::Display for Protocol {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Push {
    Off,
    #[default]
    Report,
    Require,
}

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Require {
    pub independent: bool,
    pub reviewers: std::num::NonZeroUsize,
}

impl Default for Require {
    fn default() -> Require {
        Require { independent: false, reviewers: std::num::NonZeroUsize::MIN }
    }
}

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    pub max_invented_pct: f64,
    pub trivial_lines: usize,
}

impl Default for Thresholds {
    fn default() -> Thresholds {
        Thresholds { max_invented_pct: 25.0, trivial_lines: 20 }
    }
}

#[derive(Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MutationSettings {
    pub command: String,
    #[serde(deserialize_with = "one_or_many")]
    pub tests: Vec<String>,
}

/// One of several reviewers that `run` starts together.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Layer {
    pub name: String,
    pub ask: String,
    #[serde(deserialize_with = "one_or_many")]
    pub sees: Vec<Sight>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sight {
    Patch,
    Assignment,
    Specification,
}

impl Settings {
    pub fn parse(source: &str) -> Result<Settings> {
        toml::from_str(source).map(Settings::tidied).map_err(|error: toml::de::Error| {
            let offset = error.span().map_or(0, |span| span.start);
            let line = source.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1;
            let has_no_break_space =
                source.lines().nth(line - 1).is_some_and(|line| line.contains('\u{a0}'));
            let hint = if has_no_break_space { " (the line has a no-break space)" } else { "" };
            Error::new(format!("{FILE}, line {line}: {}{hint}", reworded(error.message())))
        })
    }

    /// A pattern that matches nothing would withhold or own nothing, and nobody would be told.
    fn tidied(mut self) -> Settings {
        let lists = [
            Some(&mut self.withhold),
            self.work_items.as_mut(),
            self.prompts.as_mut(),
            self.mutation.as_mut().map(|mutation| &mut mutation.tests),
        ];
        let of_nodes = self.nodes.iter_mut().flat_map(|node| [&mut node.sources, &mut node.docs]);
        let patterns = lists.into_iter().flatten().chain(of_nodes).flatten();
        patterns.chain(&mut self.scenarios).chain(&mut self.export).for_each(text::tidy_pattern);
        self
    }

    /// The `trunk` of a file that may be broken in other ways.
    pub fn trunk_in(source: &str) -> Option<String> {
        // Every commit's hook asks, and few files set it.
        source
            .lines()
            .find(|line| line.contains("trunk") && !line.trim_start().starts_with('#'))?;
        let table: toml::Table = toml::from_str(source).ok()?;
        Some(table.get("trunk")?.as_str()?.to_owned())
    }

    /// The `push` of a file that may be broken in any way.
    pub fn push_in(source: &str) -> Push {
        let mut lines = source.lines().filter(|line| line.trim_start().starts_with("push"));
        lines.next().map_or_else(Push::default, |line| {
            Settings::parse(line).map_or(Push::Require, |settings| settings.push)
        })
    }

    /// Lets git config override the file.
    pub fn with_personal(mut self, config: &Config) -> Result<Settings> {
        if let Some(key) =
            config.keys_under("reviewbrief.").find(|key| !PERSONAL_KEYS.contains(key))
        {
            let nearest = text::nearest(key, PERSONAL_KEYS).unwrap_or_default();
            let message = format!(
                "git config has the unknown key reviewBrief.{key}; the nearest is reviewBrief.{nearest}"
            );
            return Err(Error::new(message).then(where_set(key)));
        }
        self.export = config.get("reviewBrief.export").map(str::to_owned).or(self.export);
        self.protocol = personal(config, "protocol")?.unwrap_or(self.protocol);
        self.push = personal(config, "push")?.unwrap_or(self.push);
        Ok(self)
    }
}

/// The choice that git config makes for `reviewBrief.<key>`.
pub fn personal<T: clap::ValueEnum>(config: &Config, key: &str) -> Result<Option<T>> {
    let Some(value) = config.get(&format!("reviewBrief.{key}")) else { return Ok(None) };
    T::from_str(value, true).map(Some).map_err(|_| {
        let names = T::value_variants()
            .iter()
            .filter_map(T::to_possible_value)
            .map(|name| name.get_name().to_owned());
        let message = format!(
            "git config reviewBrief.{key} is `{value}`, not one of {}",
            text::joined(names)
        );
        Error::new(message).then(where_set(key))
    })
}

fn where_set(key: &str) -> Next {
    Next::new(
        "see where it is set",
        ["git", "config", "--show-origin", &format!("reviewBrief.{key}")],
    )
}

/// Turns serde's list of every expected name into the nearest one.
fn reworded(message: &str) -> String {
    let mut names = markdown::code_spans(message);
    let what = match message {
        _ if message.starts_with("unknown field") => "key",
        _ if message.starts_with("unknown variant") => "value",
        _ => return text::one_line(message),
    };
    let unknown = text::clipped(names.next().unwrap_or_default(), 80);
    let nearest = text::nearest(&unknown, names).unwrap_or_default();
    format!("unknown {what} `{unknown}`; the nearest known {what} is `{nearest}`")
}
