//! Who is reviewing, and who wrote the change.

use super::Workspace;
use super::project::Project;
use super::subject::Subject;
use crate::change::Change;
use crate::git::{Commit, Identity, Mailmap, RepoPath, Stage};
use crate::integrations::items::beads;
use crate::model::record::Record;
use crate::model::verdict::Authors;
use crate::support::error::Result;

/// `named`, or else the tracker's name for the user, or else git's.
pub fn reviewer(subject: &Subject, named: Option<&str>) -> Result<Identity> {
    user(subject.workspace, &subject.project, named)
}

/// The same, where there is no subject.
pub fn user(workspace: &Workspace, project: &Project, named: Option<&str>) -> Result<Identity> {
    let named = match named {
        Some(name) => Some(name.to_owned()),
        None => {
            let here = project.paths_for(workspace, b"").into_iter().next().unwrap_or_default();
            beads::actor(&project.trees, &here, &|name| workspace.env.text(name))?
        }
    };
    let who = named.as_deref().map(Identity::parse).or_else(|| project.trees.repo.as_ref()?.user());
    // With no name at all, the verdict is recorded as not independent.
    Ok(mailmap(project)?.resolve(&who.unwrap_or_default()))
}

pub fn authors(subject: &Subject) -> Result<Authors> {
    let mailmap = mailmap(&subject.project)?;
    let commits = &subject.project.trees.commits;
    let mut authors = match &subject.change {
        Ok(change) => {
            let own = change.repo.authoring(commits, |path| change.reviewable(path).is_some())?;
            Authors {
                of_uncommitted_work: owner_of_edits(change, &mailmap),
                ..of_commits(&mailmap, own)
            }
        }
        Err(_) => of_commits(&mailmap, commits),
    };
    for item in subject.all_items().filter(|item| !item.is_review) {
        let assignee = item.assignee.iter().flat_map(|who| names(&mailmap, &Identity::parse(who)));
        authors
            .assignees
            .extend(assignee.map(|who| (item.id.clone(), format!("{} <{}>", who.name, who.mail))));
    }
    Ok(authors)
}

/// Whether `person` is the author of one of the range's commits, merges aside.
pub fn wrote_any_of(project: &Project, person: &Identity) -> Result<bool> {
    let commits = project.trees.commits.iter().filter(|commit| commit.parents.len() < 2);
    let authors = of_commits(&mailmap(project)?, commits).of_commits;
    Ok(authors.iter().any(|author| project.settings().people.are_one(author, person)))
}

/// git's user, who is going to commit what is uncommitted.
fn owner_of_edits(change: &Change, mailmap: &Mailmap) -> Option<Identity> {
    let has_edits = change.reviewable_files().any(|file| file.stage != Stage::Committed);
    let user = has_edits.then(|| change.repo.user()).flatten();
    user.map(|user| mailmap.resolve(&user))
}

/// Who wrote the work that `verdict` is about; `None` if this clone lacks its commits.
///
/// The present range need not hold that work: its author could choose one with no commits, and so
/// close their own findings.
pub fn authors_at(subject: &Subject, verdict: &Record) -> Result<Option<Authors>> {
    let repo = &subject.measured()?.repo;
    let range = verdict.base_and_head().filter(|(base, head)| repo.has(*base) && repo.has(*head));
    let Some((base, head)) = range else { return Ok(None) };
    let commits = repo.commits(base, head)?;
    let own = repo.authoring(&commits, |path| verdict.step_on(path).is_some())?;
    Ok(Some(of_commits(&mailmap(&subject.project)?, own)))
}

/// Why `reviewer` is not independent of `authors`, under any name that `[people]` or their key gives.
pub fn dependence(subject: &Subject, authors: &Authors, reviewer: &Identity) -> Option<String> {
    let by_another_name = || {
        let mut all = authors.of_commits.iter().chain(&authors.of_uncommitted_work);
        let author = all.find(|it| subject.project.settings().people.are_one(it, reviewer))?;
        Some(format!("{} is the author {}, as [people] has it", reviewer.name, author.name))
    };
    authors.dependence(reviewer).or_else(by_another_name).or_else(|| {
        let signers = subject.project.policy.signers.as_ref()?;
        let author = authors.of_commits.iter().find(|author| signers.may_be(reviewer, author))?;
        Some(format!("the key of {} is also that of the author {}", reviewer.name, author.name))
    })
}

fn of_commits<'a>(mailmap: &Mailmap, commits: impl IntoIterator<Item = &'a Commit>) -> Authors {
    let of_commits =
        commits.into_iter().flat_map(|commit| names(mailmap, &commit.author)).collect();
    Authors { of_commits, ..Authors::default() }
}

fn names(mailmap: &Mailmap, who: &Identity) -> [Identity; 2] {
    [mailmap.resolve(who), who.clone()]
}

/// The base's, so that a change cannot rename its own author.
fn mailmap(project: &Project) -> Result<Mailmap> {
    Ok(Mailmap::parse(
        project.trees.base.text(&RepoPath::new(".mailmap"))?.as_deref().unwrap_or(""),
    ))
}
