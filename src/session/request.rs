//! What the user asked for, with the environment already read.

use std::path::PathBuf;
use std::rc::Rc;

use super::Head;
use crate::change::CommitRange;
use crate::git::Repo;
use crate::integrations::item_source::AssignmentVersion;
use crate::settings::Protocol;

#[derive(Clone, Default)]
pub struct Request {
    pub item: Option<String>,
    pub no_item: bool,
    pub since: Option<String>,
    pub head: Option<String>,
    pub protocol: Option<Protocol>,
    pub work_item: Option<String>,
    pub newest_assignment: bool,
    pub exclude: Vec<String>,
    /// `--project`, which has been entered already. It is kept to be printed in commands.
    pub project: Option<String>,
    pub beads_dir: Option<PathBuf>,
    /// The tracker's name for the user.
    pub actor: Option<String>,
    /// The device and inode of each file that the command reads a verdict from or writes to.
    pub streams: Vec<(u64, u64)>,
    /// Whether a brief will be assembled, so that the specification is worth reading early.
    pub is_for_a_brief: bool,
}

impl Request {
    pub fn version(&self) -> AssignmentVersion {
        if self.newest_assignment { AssignmentVersion::Newest } else { AssignmentVersion::Earliest }
    }

    /// The flags with which another command sees the same change.
    pub fn flags(&self) -> Vec<String> {
        let valued = [
            ("--project", self.project.clone()),
            ("--since", self.since.clone()),
            ("--head", self.head.clone()),
            ("--protocol", self.protocol.map(|protocol| protocol.to_string())),
            ("--work-item", self.work_item.clone()),
            ("--assignment", self.newest_assignment.then(|| "head".to_owned())),
        ];
        let excluded = self.exclude.iter().map(|path| ("--exclude", Some(path.clone())));
        let given = valued
            .into_iter()
            .chain(excluded)
            .filter_map(|(flag, value)| Some([flag.to_owned(), value?]));
        self.no_item.then(|| "--no-item".to_owned()).into_iter().chain(given.flatten()).collect()
    }

    /// [`Request::flags`], with `--since` where a brief would not choose this window by itself.
    pub fn flags_for(&self, repo: &Rc<Repo>, range: &CommitRange) -> Vec<String> {
        let usual = Head::find(repo, self.head.as_deref()).and_then(|head| head.range(repo));
        let differs =
            range.base != repo.empty_tree() && !usual.is_ok_and(|usual| usual.base == range.base);
        Request {
            since: self.since.clone().or(differs.then(|| range.base_ref.clone())),
            ..self.clone()
        }
        .flags()
    }
}
