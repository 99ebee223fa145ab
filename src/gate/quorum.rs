//! Who has to review each file: `[require]`, its path rules, and CODEOWNERS.

use std::num::NonZeroUsize;

use serde::{Deserialize, Deserializer, de};

use crate::git::{Identity, RepoPath};
use crate::integrations::review_rules::CodeOwners;
use crate::model::people::People;
use crate::support::lists::one_or_many;

/// What a file asks for, where no path rule says otherwise.
#[derive(Clone, Copy, Default)]
pub struct Quorum {
    pub reviewers: usize,
    pub people: usize,
    pub owners: bool,
}

/// One `[[require.path]]`. What it leaves out is as in `[require]`.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PathRule {
    #[serde(deserialize_with = "globs")]
    pub paths: Vec<String>,
    reviewers: Option<NonZeroUsize>,
    people: Option<usize>,
    pub owners: Option<bool>,
}

/// A glob that matched nothing would ask for nothing, so what CODEOWNERS teaches is read or refused.
fn globs<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let read = |glob: String| match glob.trim().trim_start_matches('/') {
        "" => Err(de::Error::custom("a path is empty; `**` stands for every file")),
        glob if glob.starts_with('!') => Err(de::Error::custom(format!(
            "`{glob}` cannot take paths out of a rule; give them a later rule of their own"
        ))),
        glob => Ok(glob.to_owned()),
    };
    one_or_many(input)?.into_iter().map(read).collect()
}

#[derive(Default)]
pub struct Quorums {
    pub usual: Quorum,
    /// The last that matches a path wins.
    pub by_path: Vec<PathRule>,
    /// The files that state the rules. A path rule may ask more of them, and never less.
    pub guarded: Vec<RepoPath>,
    pub code_owners: CodeOwners,
    pub people: People,
}

/// So many reviewers of one kind.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Need {
    pub of: Kind,
    pub count: usize,
}

/// Narrowest first.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// People whom one of these names or teams includes.
    Named(Vec<String>),
    Person,
    Reviewer,
}

impl Quorums {
    /// Whether any one pass is enough for any file.
    pub fn are_met_by_anybody(&self) -> bool {
        let Quorum { reviewers, people, owners } = self.usual;
        reviewers <= 1 && people == 0 && !owners && self.by_path.is_empty()
    }

    /// All that the reviewers of a file have to meet, narrowest first. One of them may meet several.
    pub fn needs(&self, path: &RepoPath) -> Vec<Need> {
        let quorum = self.of(path);
        let owners = if quorum.owners { self.code_owners.of(path) } else { Vec::new() };
        let required = owners.into_iter().filter(|it| !it.is_optional);
        let others = [(Kind::Person, quorum.people), (Kind::Reviewer, quorum.reviewers)];
        let all = required.map(|it| (Kind::Named(it.owners.to_vec()), it.approvals)).chain(others);
        all.filter(|(_, count)| *count > 0).map(|(of, count)| Need { of, count }).collect()
    }

    fn of(&self, path: &RepoPath) -> Quorum {
        let usual = self.usual;
        let matches = |rule: &&PathRule| rule.paths.iter().any(|it| path.is_in_or_matches(it));
        let Some(rule) = self.by_path.iter().rfind(matches) else { return usual };
        let least = if self.guarded.contains(path) { usual } else { Quorum::default() };
        Quorum {
            reviewers: rule.reviewers.map_or(usual.reviewers, usize::from).max(least.reviewers),
            people: rule.people.unwrap_or(usual.people).max(least.people),
            owners: rule.owners.unwrap_or(usual.owners) || least.owners,
        }
    }
}

impl Kind {
    pub fn includes(&self, people: &People, who: &Identity, is_person: bool) -> bool {
        match self {
            Kind::Named(names) => is_person && names.iter().any(|name| people.includes(name, who)),
            Kind::Person => is_person,
            Kind::Reviewer => true,
        }
    }
}
