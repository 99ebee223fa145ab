//! Who is reviewing, and who wrote the change.

use super::Session;
use crate::git::{Identity, Mailmap, RepoPath};
use crate::model::verdict::Authors;

impl Session {
    pub fn reviewer(&self, named: Option<&str>) -> Identity {
        let named = named.or(self.request.actor.as_deref()).map(Identity::parse);
        let who = named.or_else(|| self.project.trees.repo.as_ref()?.user()).unwrap_or_default();
        self.mailmap().resolve(&who)
    }

    /// The base's, so that a change cannot rename its own author.
    fn mailmap(&self) -> Mailmap {
        Mailmap::parse(
            &self
                .project
                .trees
                .base
                .text(&RepoPath::new(".mailmap"))
                .ok()
                .flatten()
                .unwrap_or_default(),
        )
    }

    pub(super) fn authors(&self) -> Authors {
        // A review bead's own assignee is its reviewer.
        let worked = if self.item.covers.is_empty() {
            std::slice::from_ref(&self.item)
        } else {
            &self.item.covers
        };
        let mailmap = self.mailmap();
        let names = |who: &Identity| [mailmap.resolve(who), who.clone()];
        let assigned = worked
            .iter()
            .filter_map(|item| Some((&item.id, Identity::parse(item.assignee.as_ref()?))));
        Authors {
            assignees: assigned
                .flat_map(|(id, who)| {
                    names(&who).map(|who| (id.clone(), format!("{} <{}>", who.name, who.mail)))
                })
                .collect(),
            of_commits: self
                .project
                .trees
                .commits
                .iter()
                .flat_map(|commit| names(&commit.author))
                .collect(),
        }
    }
}
