//! How each first-parent commit of a range got there.
//!
//! Each commit is put to the gate under the rules that its parent had: with the neighbours that were
//! reviewed together with it, and unless it passes so, by itself.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use schemars::JsonSchema;
use serde::Serialize;

use super::Passer;
use super::progress::Progress;
use super::report::Report;
use super::stretches::{Span, Stretch, Timeline};
use crate::change::{CommitRange, Trees, UncommittedWork};
use crate::gate::{self, State};
use crate::git::{self, Commit, Entry, Files, Identity, Oid, RepoPath};
use crate::model::SETTINGS_FILE;
use crate::model::record::Record;
use crate::support::error::{Error, Result};
use crate::workspace::Workspace;
use crate::workspace::policy::RulesOf;
use crate::workspace::project::Project;

/// A range may start in the middle of a reviewed branch, so this many earlier commits are read too.
const LOOK_BACK: usize = 100;

#[derive(Serialize, JsonSchema)]
pub struct AuditedCommit {
    pub id: String,
    pub state: State,
    pub subject: String,
    pub author: Identity,
    /// When it was committed, in seconds since 1970.
    pub committed_at: i64,
    pub items: Vec<String>,
    /// Who passed it.
    pub reviewers: Vec<String>,
    pub passes: Vec<Passer>,
    pub reason: String,
    /// False where the rules of its time cannot be read. It then counts as `unreviewed`.
    pub judged: bool,
}

/// What the gate says of one commit, or of a stretch.
#[derive(Clone)]
struct Outcome {
    state: State,
    items: Vec<String>,
    passes: Vec<Passer>,
    reason: String,
    judged: bool,
}

struct Auditor<'a> {
    workspace: &'a Workspace,
    /// Oldest first. The first `earlier` of them lie before the range.
    commits: &'a [Commit],
    earlier: usize,
    places: HashMap<Oid, usize>,
}

/// Newest first.
pub fn audit(
    workspace: &Workspace,
    range: &CommitRange,
    progress: &mut Progress,
) -> Result<Vec<AuditedCommit>> {
    let (commits, earlier) = commits_of(workspace, range)?;
    let places = commits.iter().map(|commit| commit.id).zip(0..).collect();
    let auditor = Auditor { workspace, commits: &commits, earlier, places };
    let mut together = auditor.together(progress)?;
    let mut rows = Vec::new();
    for (place, commit) in commits.iter().enumerate().skip(earlier) {
        progress.at(rows.len(), commits.len() - earlier, "commits");
        let outcome = match together.remove(&place) {
            Some(passed) if passed.state == State::Passed => passed,
            together => {
                let alone = auditor.judge(
                    auditor.project(place..=place)?,
                    place..=place,
                    &UncommittedWork::default(),
                )?;
                together.filter(|it| it.says_more_than(&alone)).unwrap_or(alone)
            }
        };
        rows.push(AuditedCommit {
            id: commit.id.to_string(),
            state: outcome.state,
            subject: Commit::subject(&commit.message).to_owned(),
            author: commit.author.clone(),
            committed_at: commit.seconds,
            items: outcome.items,
            reviewers: Passer::names(&outcome.passes),
            passes: outcome.passes,
            reason: outcome.reason,
            judged: outcome.judged,
        });
    }
    rows.reverse();
    Ok(rows)
}

/// The first-parent commits, oldest first, and how many of them lie before the range.
fn commits_of(workspace: &Workspace, range: &CommitRange) -> Result<(Vec<Commit>, usize)> {
    let repo = workspace.repo()?;
    let in_range: HashSet<_> =
        repo.commits(range.base, range.head)?.into_iter().map(|commit| commit.id).collect();
    let (mut commits, mut earlier) = (Vec::new(), 0);
    for commit in repo.first_parents(range.head) {
        let commit = commit?;
        earlier += usize::from(!in_range.contains(&commit.id));
        commits.push(commit);
        if earlier == LOOK_BACK {
            break;
        }
    }
    commits.reverse();
    Ok((commits, earlier))
}

impl Auditor<'_> {
    /// Successive commits as a project, under the rules that held before the first of them. Nothing
    /// is read from the working tree, which is of another time.
    fn first_parents(&self, span: Span) -> Result<Project> {
        let (repo, commits) = (self.workspace.repo()?, &self.commits[span]);
        let (first, last) = commits
            .first()
            .zip(commits.last())
            .ok_or_else(|| Error::new("there are no commits"))?;
        let (base, head) = (first.parents.first().copied().unwrap_or(repo.empty_tree()), last.id);
        let trees = Trees {
            repo: Some(Rc::clone(repo)),
            range: Ok(CommitRange::between(base, head, git::short(base), "the first parent")),
            base_commit: Some(base),
            base: Files::at(repo, base)?,
            head: Files::at(repo, head)?,
            working: None,
            with_uncommitted: false,
            commits: commits.to_vec(),
        };
        // No key is valid at a time that cannot be written down.
        let time = jiff::Timestamp::from_second(last.seconds).unwrap_or(jiff::Timestamp::MAX);
        Project::under(self.workspace, trees, None, RulesOf::ItsTime(time))
    }

    /// The same with the commits that merges bring in, since those name the items.
    fn project(&self, span: Span) -> Result<Project> {
        let mut project = self.first_parents(span)?;
        if project.trees.commits.iter().any(|commit| commit.parents.len() > 1) {
            let range = project.range()?;
            project.trees.commits = self.workspace.repo()?.commits(range.base, range.head)?;
        }
        Ok(project)
    }

    /// For the commits that were reviewed with others, by their places: the best that the gate says of those.
    fn together(&self, progress: &mut Progress) -> Result<HashMap<usize, Outcome>> {
        let (ledger, mut outcomes) = (self.workspace.ledger()?, HashMap::<usize, Outcome>::new());
        if ledger.is_empty() || self.commits.len() == self.earlier {
            return Ok(outcomes);
        }
        let mut all = self.first_parents(0..=self.commits.len() - 1)?;
        // Here a merge is one commit that makes all the edits of its branch.
        all.trees.commits.iter_mut().for_each(|commit| commit.parents.truncate(1));
        let change = all.measure(&UncommittedWork::default())?;
        let range = all.at_the_gate(&change, ledger);
        let timeline = Timeline::new(&range)?;
        let stretches = timeline.stretches()?;
        for (done, stretch) in stretches.iter().enumerate() {
            progress.at(done, stretches.len(), "reviews of several commits");
            // The last outcome, and the rules that gave it.
            let mut known: Option<(Rules, Outcome)> = None;
            for &place in stretch
                .members
                .iter()
                .filter(|it| **it >= self.earlier && !timeline.is_empty_at(**it))
            {
                if outcomes
                    .get(&place)
                    .is_some_and(|it| it.state == State::Passed || stretch.objects)
                {
                    continue;
                }
                // The rules are the member's own: a review that starts far back does not escape later ones.
                let own = self.first_parents(place..=place)?;
                let rules = rules_of(&own)?;
                let outcome = match known.take().filter(|(earlier, _)| *earlier == rules) {
                    Some((_, outcome)) => outcome,
                    None => self.judge_stretch(stretch, own)?,
                };
                let is_telling = !matches!(outcome.state, State::Stale | State::Unreviewed);
                if is_telling && outcomes.get(&place).is_none_or(|it| it.state < outcome.state) {
                    outcomes.insert(place, outcome.clone());
                }
                known = Some((rules, outcome));
            }
        }
        Ok(outcomes)
    }

    /// Under the rules of `member`, and as if the foreign files had been left alone.
    fn judge_stretch(&self, stretch: &Stretch, member: Project) -> Result<Outcome> {
        let mut project = self.project(stretch.span())?;
        (project.policy, project.account) = (member.policy, member.account);
        project.trees.commits.retain(|commit| {
            self.places.get(&commit.id).is_none_or(|at| stretch.members.binary_search(at).is_ok())
        });
        let mut undone = UncommittedWork::default();
        for path in &stretch.foreign {
            undone.overlay.insert(path.clone(), project.trees.base.entry(path)?);
        }
        self.judge(project, stretch.span(), &undone)
    }

    /// Whether the record's work began when `span` had landed. An item's later work, and its findings,
    /// say nothing of how the earlier commits got here.
    fn is_later(&self, record: &Record, span: &Span) -> bool {
        let place = |id: &String| self.places.get(&Oid::from_hex(id.as_bytes()).ok()?);
        let began = place(&record.base)
            .or_else(|| place(&record.head).is_none().then(|| place(record.trunk.as_ref()?))?);
        began.is_some_and(|place| place >= span.end())
    }

    fn judge(&self, project: Project, span: Span, undone: &UncommittedWork) -> Result<Outcome> {
        let change = project.measure(undone)?;
        if let Err(error) = project.policy.require_readable_or_repaired(&change) {
            let reason = format!("not judged, since the rules of its time cannot be read: {error}");
            return Ok(Outcome { judged: false, ..Outcome::plain(State::Unreviewed, &reason) });
        }
        let is_later = &|record: &Record| self.is_later(record, &span);
        let range =
            gate::Range { is_later, ..project.at_the_gate(&change, self.workspace.ledger()?) };
        let Some(answer) = project.judge(&range)? else {
            return Ok(Outcome::plain(State::Empty, "it changes nothing that needs a review"));
        };
        let (state, mut rows) =
            (answer.state, Report { project: &project, range: &range, answer: &answer }.items()?);
        rows.sort_by_key(|row| (row.state, row.passes.is_empty()));
        let reason = answer.exemption.as_ref().filter(|_| state == State::Exempt);
        let reason = reason.or(rows.iter().find(|row| row.state == state).map(|row| &row.reason));
        // Nothing but a move to an archive passes without a verdict.
        let usual = if state == State::Passed { "it only archives an item" } else { "no verdict" };
        Ok(Outcome {
            items: rows.iter().map(|row| row.item.clone()).collect(),
            passes: Passer::all(answer.counted.iter().filter(|_| state.is_clear())),
            ..Outcome::plain(state, reason.map_or(usual, String::as_str))
        })
    }
}

/// The versions of the settings and of the signers.
type Rules = [Option<Entry>; 2];

fn rules_of(project: &Project) -> Result<Rules> {
    let base = &project.trees.base;
    let signers = project.policy.signers.as_ref().map(|signers| base.entry(&signers.path));
    Ok([base.entry(&RepoPath::new(SETTINGS_FILE))?, signers.transpose()?.flatten()])
}

impl Outcome {
    fn plain(state: State, reason: &str) -> Outcome {
        Outcome {
            state,
            items: Vec::new(),
            passes: Vec::new(),
            reason: reason.to_owned(),
            judged: true,
        }
    }

    /// Whether this outcome of a stretch replaces `alone`, which is that of one of its members.
    fn says_more_than(&self, alone: &Outcome) -> bool {
        match self.state {
            State::Bypassed => alone.judged && !alone.state.is_clear(),
            State::Rejected | State::Pending => {
                alone.judged && matches!(alone.state, State::Stale | State::Unreviewed)
            }
            _ => false,
        }
    }
}
