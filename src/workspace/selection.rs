//! The flags that choose what a command is about. The doc comments on them are `--help`.

use clap::{Args, ValueEnum};

use super::head::Head;
use crate::change::CommitRange;
use crate::git::Repo;
use crate::integrations::items::item_source::AssignmentVersion;
use crate::integrations::protocols::protocol::ProtocolRef;

#[derive(Args, Clone, Default)]
pub struct RangeSelection {
    /// Measure from the merge-base with REF, not with the trunk
    #[arg(long, value_name = "REF")]
    pub since: Option<String>,
    /// Measure up to REV, and leave out uncommitted work
    #[arg(long, value_name = "REV")]
    pub head: Option<String>,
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
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum RangeEnd {
    Base,
    Head,
}

impl RangeSelection {
    pub fn flags(&self) -> Vec<String> {
        flags([("--since", self.since.as_deref()), ("--head", self.head.as_deref())])
    }

    /// The selection with which a brief sees `range`: it has `--since` unless a brief would choose
    /// that base by itself.
    pub fn showing(&self, repo: &std::rc::Rc<Repo>, range: &CommitRange) -> RangeSelection {
        let usual = Head::find(repo, self.head.as_deref()).and_then(|head| head.review_range(repo));
        let differs =
            range.base != repo.empty_tree() && !usual.is_ok_and(|usual| usual.base == range.base);
        RangeSelection {
            since: self.since.clone().or(differs.then(|| range.base_ref.clone())),
            head: self.head.clone(),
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
