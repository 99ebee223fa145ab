//! Who is reviewing, and who wrote the change.

use super::project::Project;
use super::subject::Subject;
use crate::git::{Identity, Mailmap, RepoPath};
use crate::integrations::beads;
use crate::model::verdict::Authors;
use crate::support::error::Result;

/// `named`, or else the tracker's name for the user, or else git's.
pub fn reviewer(subject: &Subject, named: Option<&str>) -> Result<Identity> {
    let named = match named {
        Some(name) => Some(name.to_owned()),
        None => {
            let (workspace, project) = (subject.workspace, &subject.project);
            let here = project.paths_for(workspace, b"").into_iter().next().unwrap_or_default();
            beads::actor(&project.trees, &here, &|name| workspace.env.text(name))?
        }
    };
    let who = named
        .as_deref()
        .map(Identity::parse)
        .or_else(|| subject.project.trees.repo.as_ref()?.user());
    // With no name at all, the verdict is recorded as not independent.
    Ok(mailmap(&subject.project)?.resolve(&who.unwrap_or_default()))
}

pub fn authors(subject: &Subject) -> Result<Authors> {
    let mailmap = mailmap(&subject.project)?;
    let names = |who: &Identity| [mailmap.resolve(who), who.clone()];
    let mut authors = Authors::default();
    for item in subject.all_items().filter(|item| !item.is_review) {
        let assignee = item.assignee.iter().flat_map(|who| names(&Identity::parse(who)));
        authors
            .assignees
            .extend(assignee.map(|who| (item.id.clone(), format!("{} <{}>", who.name, who.mail))));
    }
    authors
        .of_commits
        .extend(subject.project.trees.commits.iter().flat_map(|commit| names(&commit.author)));
    Ok(authors)
}

/// The base's, so that a change cannot rename its own author.
fn mailmap(project: &Project) -> Result<Mailmap> {
    Ok(Mailmap::parse(
        project.trees.base.text(&RepoPath::new(".mailmap"))?.as_deref().unwrap_or(""),
    ))
}
