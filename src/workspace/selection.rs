//! The flags that choose what a command is about. The doc comments on them are `--help`.

use std::ffi::OsString;
use std::rc::Rc;

use clap::{Args, ValueEnum};

use super::head::Head;
use super::pull_request::{self, Fetched};
use super::{Workspace, approvals};
use crate::change::CommitRange;
use crate::git::{Config, Oid, Repo};
use crate::integrations::items::item_source::AssignmentVersion;
use crate::integrations::protocols::protocol::ProtocolRef;
use crate::support::error::Result;

#[derive(Args, Clone, Default)]
pub struct RangeSelection {
    /// Measure from the merge-base with REF, not with the trunk
    #[arg(long, value_name = "REF")]
    pub since: Option<String>,
    /// Measure up to REV, and leave out uncommitted work
    #[arg(long, value_name = "REV")]
    pub head: Option<String>,
    /// Fetch GitHub's pull request N and the verdicts, and measure it from its base
    #[arg(long, value_name = "N", conflicts_with = "head", value_parser = pull_request::number)]
    pub pr: Option<u32>,
}

#[derive(Args, Clone, Default)]
pub struct Selection {
    /// Ids or paths of the items [default: those that the branch or its commits name]
    #[arg(value_name = "ITEM")]
    pub items: Vec<String>,
    /// Review a change that has no assignment
    #[arg(long, conflicts_with = "items")]
    pub no_item: bool,
    #[command(flatten)]
    pub range: RangeSelection,
    /// The rules that a structured review is checked by
    #[arg(long, value_name = "NAME")]
    pub protocol: Option<ProtocolRef>,
    /// The work item whose documents apply, if the branch does not name it
    #[arg(long, value_name = "KEY")]
    pub work_item: Option<String>,
    /// Which wording to hand over where the range edited it
    #[arg(long, value_name = "WHICH")]
    pub assignment: Option<RangeEnd>,
    /// Leave an untracked file out of the change; may be repeated
    #[arg(long, value_name = "PATH")]
    pub exclude: Vec<String>,
    /// Whether the command reads only an item's records, and can do without the item itself.
    #[arg(skip)]
    pub records_suffice: bool,
    /// The part of the change that is reviewed; all of it if this is empty. See [`Paths`].
    #[arg(skip)]
    pub paths: Vec<OsString>,
}

// For the commands that can be about a part of the change.
#[derive(Args, Clone, Default)]
pub struct Paths {
    /// Only these files and folders
    #[arg(last = true, value_name = "PATH")]
    paths: Vec<OsString>,
}

impl Paths {
    pub const TAKEN_BY: [&str; 6] = ["show", "diff", "verdict", "room", "run", "open"];

    pub fn narrowing(&self, selection: &Selection) -> Selection {
        Selection { paths: self.paths.clone(), ..selection.clone() }
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum RangeEnd {
    Base,
    Head,
}

impl RangeSelection {
    /// Where records are published: with `--pr`, the remote that has the pull request.
    pub fn remote<'c>(&self, config: &'c Config) -> Option<&'c str> {
        match self.pr {
            Some(_) => pull_request::remote(config),
            None => config.default_remote(),
        }
    }

    pub fn flags(&self) -> Vec<String> {
        let (since, head, pr) = (&self.since, &self.head, self.pr.map(|number| number.to_string()));
        flags([("--since", since.as_deref()), ("--head", head.as_deref()), ("--pr", pr.as_deref())])
    }

    /// Whether the range ends at what is checked out, with any uncommitted work.
    pub fn ends_at_the_checkout(&self) -> bool {
        self.head.is_none() && self.pr.is_none()
    }

    pub fn names_a_base(&self) -> bool {
        self.since.is_some() || self.pr.is_some()
    }

    /// The first call fetches it, and so has to come before any ref or record is read.
    pub fn pull_request(&self, workspace: &Workspace) -> Result<Option<Rc<Fetched>>> {
        let Some(number) = self.pr else { return Ok(None) };
        if let Some(known) = workspace.from_github.pull_requests.borrow().get(&number) {
            return Ok(Some(Rc::clone(known)));
        }
        let fetched = Rc::new(Fetched::with_verdicts(workspace, number)?);
        let range = fetched.range(workspace.reopened().repo()?, fetched.request.head)?;
        if approvals::are_on(&workspace.reopened(), range)? {
            approvals::count(workspace, [&*fetched])?;
        }
        workspace.from_github.pull_requests.borrow_mut().insert(number, Rc::clone(&fetched));
        Ok(Some(fetched))
    }

    pub fn find_head(&self, workspace: &Workspace) -> Result<Head> {
        match self.pull_request(workspace)? {
            Some(fetched) => Ok(fetched.head()),
            None => Head::find(workspace.repo()?, self.head.as_deref()),
        }
    }

    /// The range up to `head`, if a flag says where it starts.
    pub fn given_range(&self, workspace: &Workspace, head: Oid) -> Result<Option<CommitRange>> {
        match (&self.since, self.pull_request(workspace)?) {
            (Some(since), _) => CommitRange::since(workspace.repo()?, head, since).map(Some),
            (None, Some(fetched)) => fetched.range(workspace.repo()?, head).map(Some),
            (None, None) => Ok(None),
        }
    }

    /// The selection with which a brief sees `range`: it has `--since` unless a brief would choose
    /// that base by itself.
    pub fn showing(&self, repo: &Rc<Repo>, range: &CommitRange) -> RangeSelection {
        if self.pr.is_some() {
            return self.clone();
        }
        let usual = Head::find(repo, self.head.as_deref()).and_then(|head| head.review_range(repo));
        let differs =
            range.base != repo.empty_tree() && !usual.is_ok_and(|usual| usual.base == range.base);
        RangeSelection {
            since: self.since.clone().or(differs.then(|| range.base_ref.clone())),
            ..self.clone()
        }
    }
}

impl Selection {
    pub fn version(&self) -> AssignmentVersion {
        match self.assignment {
            Some(RangeEnd::Head) => AssignmentVersion::Newest,
            _ => AssignmentVersion::Earliest,
        }
    }

    /// The flags with which another command sees the same change.
    pub fn flags(&self) -> Vec<String> {
        let others = [
            ("--protocol", self.protocol.map(|protocol| protocol.name())),
            ("--work-item", self.work_item.as_deref()),
            ("--assignment", (self.assignment == Some(RangeEnd::Head)).then_some("head")),
        ];
        let excluded = self.exclude.iter().map(|path| ("--exclude", Some(path.as_str())));
        [self.range.flags(), flags(others), flags(excluded)].concat()
    }
}

fn flags<'a>(pairs: impl IntoIterator<Item = (&'a str, Option<&'a str>)>) -> Vec<String> {
    let given = pairs.into_iter().filter_map(|(flag, value)| Some([flag, value?]));
    given.flatten().map(str::to_owned).collect()
}
