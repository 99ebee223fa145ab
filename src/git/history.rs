//! Commits, their authors and their ancestry.

use std::collections::{BTreeSet, HashMap};

use gix::revision::walk::Sorting;
use gix::traverse::commit::simple::CommitTimeOrder;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::{Delta, Oid, Repo, RepoPath};
use crate::support::error::{Context, Result};
use crate::support::{decode, text};

const OUR_MAIL: &str = "review-brief@invalid";

/// Who someone says they are.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Identity {
    pub name: String,
    pub mail: String,
}

impl Identity {
    /// Reads `Name`, `mail@host` or `Name <mail@host>`.
    pub fn parse(text: &str) -> Identity {
        let text = text::one_line(text);
        let (name, mail) = match text.split_once('<') {
            Some((name, mail)) => (name.trim(), mail.trim_end_matches('>').trim()),
            None if text.contains('@') && !text.contains(' ') => ("", text.as_str()),
            None => (text.as_str(), ""),
        };
        Identity {
            name: if name.is_empty() { mail } else { name }.to_owned(),
            mail: mail.to_owned(),
        }
    }

    /// Whether the two share a name or an address, whatever its case and however `é` is composed.
    pub fn is(&self, other: &Identity) -> bool {
        let same =
            |a: &str, b: &str| !a.is_empty() && a.to_lowercase().nfc().eq(b.to_lowercase().nfc());
        same(&self.name, &other.name) || same(&self.mail, &other.mail)
    }
}

pub struct Mailmap(gix::mailmap::Snapshot);

impl Mailmap {
    pub fn parse(text: &str) -> Mailmap {
        Mailmap(gix::mailmap::Snapshot::from_bytes(text.as_bytes()))
    }

    pub fn resolve(&self, who: &Identity) -> Identity {
        let signature = gix::actor::SignatureRef {
            name: who.name.as_str().into(),
            email: who.mail.as_str().into(),
            time: "0 +0000",
        };
        let known = self.0.resolve(signature);
        Identity { name: known.name.to_string(), mail: known.email.to_string() }
    }
}

#[derive(Clone)]
pub struct Commit {
    pub id: Oid,
    pub tree: Oid,
    pub parents: Vec<Oid>,
    pub author: Identity,
    pub authored_at: i64,
    pub seconds: i64,
    pub message: String,
}

impl Commit {
    /// Whether this program wrote it.
    pub fn is_ours(&self) -> bool {
        self.author.mail == OUR_MAIL
    }

    /// The first line only. git would join the lines after it, which may already be the account.
    pub fn subject(message: &str) -> &str {
        message.trim_start().lines().next().unwrap_or_default()
    }

    /// A hash of the author, their date and the subject, which a rebase and a cherry-pick keep.
    pub fn likeness(&self) -> String {
        let subject = Commit::subject(&self.message);
        text::short_digest(format!("{}\n{}\n{subject}", self.author.mail, self.authored_at), 8)
    }

    pub fn body_lines(message: &str) -> usize {
        message.lines().filter(|line| !line.trim().is_empty()).skip(1).count()
    }
}

impl Repo {
    pub fn commit(&self, id: Oid) -> Result<Commit> {
        if let Some(known) = self.commits.borrow().get(&id) {
            return Ok(known.clone());
        }
        let attempt = format_args!("cannot read commit {id}");
        let object = self.gix.find_commit(id).context(attempt)?;
        let commit = object.decode().context(attempt)?;
        let author = commit
            .author()
            .map(|who| Identity { name: who.name.to_string(), mail: who.email.to_string() });
        let commit = Commit {
            id,
            tree: commit.tree(),
            parents: commit.parents().collect(),
            author: author.unwrap_or_default(),
            authored_at: commit.author().map_or(0, |who| who.seconds()),
            seconds: commit.time().map_or(0, |time| time.seconds),
            message: decode::lossy(commit.message),
        };
        self.commits.borrow_mut().insert(id, commit.clone());
        Ok(commit)
    }

    /// The commits of `base..head`, each after its parents.
    pub fn commits(&self, base: Oid, head: Oid) -> Result<Vec<Commit>> {
        if base == head {
            return Ok(Vec::new());
        }
        let attempt = "cannot walk the history";
        let hidden = Some(base).filter(|base| *base != self.empty_tree());
        let mut unplaced = HashMap::new();
        for step in self.gix.rev_walk([head]).with_hidden(hidden).all().context(attempt)? {
            let id = step.context(attempt)?.id;
            unplaced.insert(id, self.commit(id)?);
        }
        let mut ordered = Vec::new();
        let mut path = Vec::from_iter(unplaced.remove(&head));
        while let Some(commit) = path.pop() {
            match commit.parents.iter().find_map(|parent| unplaced.remove(parent)) {
                Some(parent) => path.extend([commit, parent]),
                None => ordered.push(commit),
            }
        }
        Ok(ordered)
    }

    /// `tip` and its first parents, newest first. In a shallow clone, they end before the commit whose
    /// parent is missing.
    pub fn first_parents(&self, tip: Oid) -> impl Iterator<Item = Result<Commit>> {
        let mut next = Some(tip);
        let commits = std::iter::from_fn(move || {
            let commit = self.commit(next.take()?);
            next = commit.as_ref().ok().and_then(|commit| commit.parents.first().copied());
            Some(commit)
        });
        let is_shallow = self.is_shallow();
        commits.take_while(move |commit| {
            let parent = commit.as_ref().ok().and_then(|commit| commit.parents.first());
            !is_shallow || parent.is_none_or(|parent| self.has(*parent))
        })
    }

    /// The first parents of `tip` that `base` lacks, oldest first.
    pub fn first_parents_since(&self, base: Oid, tip: Oid) -> Result<Vec<Commit>> {
        let mut commits = if base == tip { Vec::new() } else { self.commits(base, tip)? };
        let mut wanted = Some(tip);
        commits.reverse();
        commits.retain(|commit| {
            let is_wanted = wanted == Some(commit.id);
            if is_wanted {
                wanted = commit.parents.first().copied();
            }
            is_wanted
        });
        commits.reverse();
        Ok(commits)
    }

    /// `tip` and its ancestors, newest first, for as far as they can be read.
    pub fn ancestors(&self, tip: Oid) -> impl Iterator<Item = Commit> {
        let walk = self
            .gix
            .rev_walk([tip])
            .sorting(Sorting::ByCommitTime(CommitTimeOrder::NewestFirst))
            .all();
        walk.into_iter().flatten().map_while(|step| self.commit(step.ok()?.id).ok())
    }

    pub fn merge_base(&self, one: Oid, two: Oid) -> Result<Option<Oid>> {
        Ok(self.gix.merge_base(one, two).context("cannot find a merge-base")?.map(gix::Id::detach))
    }

    /// Whether `older` is known to be `newer` or an ancestor of it. Where a commit or the history
    /// between them is not here, as in a shallow clone, that is not known.
    pub fn is_ancestor(&self, older: Oid, newer: Oid) -> bool {
        older == newer
            || (self.has(older)
                && self.has(newer)
                && self.gix.is_ancestor(older, newer).unwrap_or(false))
    }

    /// What a commit changed against its first parent.
    pub fn changed_by(&self, commit: &Commit) -> Result<Vec<Delta>> {
        if let Some(known) = self.deltas.borrow().get(&commit.id) {
            return Ok(known.clone());
        }
        let parent = commit.parents.first().copied().filter(|parent| self.has(*parent));
        let before = self.tree_of(parent.unwrap_or(self.empty_tree()))?;
        let deltas = self.diff_trees(before, commit.tree)?;
        self.deltas.borrow_mut().insert(commit.id, deltas.clone());
        Ok(deltas)
    }

    /// The paths at which a commit differs from all its parents. A merge that takes each file whole
    /// from one side has none.
    pub fn written_by(&self, commit: &Commit) -> Result<Vec<RepoPath>> {
        let mut paths = BTreeSet::from_iter(self.changed_by(commit)?.into_iter().map(|it| it.path));
        for parent in commit.parents.iter().skip(1).filter(|parent| self.has(**parent)) {
            let deltas = self.diff_trees(self.tree_of(*parent)?, commit.tree)?;
            paths = deltas.into_iter().map(|it| it.path).filter(|it| paths.contains(it)).collect();
        }
        Ok(Vec::from_iter(paths))
    }

    /// `commits` less the merges that write none of the files in question. To merge somebody's work
    /// does not make one its author.
    pub fn authoring<'a>(
        &self,
        commits: &'a [Commit],
        is_in_question: impl Fn(&RepoPath) -> bool,
    ) -> Result<Vec<&'a Commit>> {
        let mut found = Vec::new();
        for commit in commits {
            if commit.parents.len() < 2 || self.written_by(commit)?.iter().any(&is_in_question) {
                found.push(commit);
            }
        }
        Ok(found)
    }

    /// The commits in the history of `tip` that changed `path`, newest first.
    pub fn commits_changing(&self, tip: Oid, path: &RepoPath) -> Result<Vec<Oid>> {
        let listing = self
            .git(["rev-list", "--topo-order", &tip.to_string(), "--", &path.pathspec()])
            .line()?;
        listing
            .lines()
            .map(|id| Oid::from_hex(id.as_bytes()).context("git rev-list gave no id"))
            .collect()
    }

    /// Who git would name as an author, if it has been told.
    pub fn user(&self) -> Option<Identity> {
        let ident = self.git(["-c", "user.useConfigOnly=true", "var", "GIT_AUTHOR_IDENT"]).line();
        match ident.as_ref().ok().and_then(|ident| ident.split_once('>')) {
            Some((who, _)) => Some(Identity::parse(who)),
            None => self.config.get("user.name").map(Identity::parse),
        }
    }
}

/// Writes a commit that names no person. With `seconds` of 0, equal content gives an equal id.
pub(super) fn write_commit(
    gix: &gix::Repository,
    tree: Oid,
    parents: &[Oid],
    message: &str,
    seconds: i64,
) -> Result<Oid> {
    let time = gix::date::Time::new(seconds, 0);
    let author =
        gix::actor::Signature { name: "git review-brief".into(), email: OUR_MAIL.into(), time };
    let commit = gix::objs::Commit {
        tree,
        parents: parents.iter().copied().collect(),
        committer: author.clone(),
        author,
        encoding: None,
        message: format!("{message}\n").into(),
        extra_headers: Vec::new(),
    };
    Ok(gix.write_object(&commit).context("cannot write a commit")?.detach())
}
