//! The team's settings in `.review-brief.toml`, and the personal ones in git config.
//! Only [`Policy`] reads them.

use serde::Deserialize;

use crate::gate::quorum::PathRule;
use crate::git::Config;
use crate::integrations::protocols::protocol::ProtocolRef;
use crate::model::SETTINGS_FILE;
use crate::model::finding::FindingKind;
use crate::model::people::People;
use crate::model::review::{Layer, Thresholds};
use crate::model::scope::Node;
use crate::support::error::{Error, Result};
use crate::support::lists::one_or_many;
use crate::support::next::Next;
use crate::support::{text, toml_file};

/// The keys under `reviewBrief.` in git config.
const PERSONAL_KEYS: [&str; 11] = [
    "trunk",
    "export",
    "protocol",
    "push",
    "command",
    "agent",
    "model",
    "fix",
    "itemCommand",
    "binary",
    "publish",
];

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub trunk: Option<String>,
    pub export: Option<String>,
    pub protocol: ProtocolRef,
    pub push: Push,
    pub protect: Vec<String>,
    pub excuse: Vec<FindingKind>,
    pub withhold: Vec<String>,
    pub scenarios: Option<String>,
    pub work_items: Option<Vec<String>>,
    pub prompts: Option<Vec<String>>,
    pub verify: Vec<String>,
    pub require: Require,
    pub people: People,
    pub exempt: Vec<Exempt>,
    pub review: Thresholds,
    pub mutation: Option<MutationSettings>,
    #[serde(rename = "node")]
    pub nodes: Vec<Node>,
    #[serde(rename = "layer")]
    pub layers: Vec<Layer>,
}

/// Mildest first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Push {
    Off,
    #[default]
    Report,
    /// Requires on the trunk and on the branches that `protect` names, and reports on the others.
    RequireTrunk,
    Require,
}

#[derive(Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Require {
    /// On unless it says `false`.
    pub independent: Option<bool>,
    pub reviewers: std::num::NonZeroUsize,
    /// How many of `reviewers` have to be people.
    pub people: usize,
    /// Whether a file that has code owners needs a person among them.
    pub owners: bool,
    pub path: Vec<PathRule>,
    /// The path of an allowed-signers file.
    pub signers: Option<String>,
    pub bypass: bool,
    /// Whether reviews that were given on GitHub count.
    pub approvals: bool,
}

/// Changes that need no review.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exempt {
    #[serde(deserialize_with = "one_or_many")]
    pub paths: Vec<String>,
    pub author: Option<String>,
}

impl Default for Require {
    fn default() -> Require {
        Require {
            independent: None,
            reviewers: std::num::NonZeroUsize::MIN,
            people: 0,
            owners: false,
            path: Vec::new(),
            signers: None,
            bypass: false,
            approvals: false,
        }
    }
}

impl Require {
    pub fn has_use_for_owners(&self) -> bool {
        self.owners || self.path.iter().any(|rule| rule.owners == Some(true))
    }
}

#[derive(Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MutationSettings {
    pub command: String,
    #[serde(deserialize_with = "one_or_many")]
    pub tests: Vec<String>,
}

impl Settings {
    pub(super) fn parse(text: &str) -> Result<Settings> {
        toml_file::parse(text, SETTINGS_FILE).map(Settings::tidied)
    }

    /// What can be read of a damaged file, on top of an earlier version. A `push` that cannot be
    /// read counts as `require`, so that a typo lifts no gate.
    pub(super) fn salvage(earlier: &str, damaged: &str) -> Settings {
        let (mut settings, unreadable): (Settings, _) = toml_file::salvage(&[earlier, damaged]);
        let is_unreadable = |wanted: &str| unreadable.iter().any(|key| key == wanted);
        if is_unreadable("push")
            || (is_unreadable("protect") && settings.push == Push::RequireTrunk)
        {
            settings.push = Push::Require;
        }
        settings.tidied()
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
        let of_exempt = self.exempt.iter_mut().map(|rule| &mut rule.paths);
        let of_rules = self.require.path.iter_mut().map(|rule| &mut rule.paths);
        let patterns =
            lists.into_iter().flatten().chain(of_nodes).chain(of_exempt).chain(of_rules).flatten();
        patterns
            .chain(&mut self.scenarios)
            .chain(&mut self.export)
            .chain(&mut self.require.signers)
            .for_each(text::tidy_pattern);
        self
    }

    /// Lets git config override the file.
    pub(super) fn with_personal(mut self, config: &Config) -> Result<Settings> {
        if let Some(key) = config.keys_under("reviewbrief.").find(|key| !is_personal_key(key)) {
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

fn is_personal_key(key: &str) -> bool {
    match key.strip_prefix("layer.").and_then(|rest| rest.rsplit_once('.')) {
        // `reviewBrief.layer.NAME.agent` gives one layer a reviewer of its own.
        Some((_, key)) => ["agent", "model", "command"].contains(&key),
        None => PERSONAL_KEYS.iter().any(|known| known.eq_ignore_ascii_case(key)),
    }
}

/// The choice that git config makes for `reviewBrief.<key>`.
pub(super) fn personal<T: clap::ValueEnum>(config: &Config, key: &str) -> Result<Option<T>> {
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
