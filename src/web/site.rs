//! What the command keeps between requests: the reviews that its pages show, and their last patches.

use std::rc::Rc;
use std::time::{Duration, Instant};

use super::first_look::FirstLook;
use super::http::Query;
use super::patch::Patches;
use super::review::Review;
use crate::commands::Console;
use crate::commands::remark::WriterFlags;
use crate::support::error::{Error, Result};
use crate::workspace::Workspace;
use crate::workspace::selection::Selection;
use crate::workspace::subject::Subject;

/// How many reviews are kept. Another is gathered again when a tab asks for it.
const MOST_KEPT: usize = 3;

/// Watching for news takes at most one part in this many of the time.
const IDLE_SHARE: u32 = 20;

pub struct Site<'a> {
    /// Each request reopens this, so that it sees the repository as it is then.
    pub workspace: &'a Workspace,
    pub console: &'a dyn Console,
    pub who: WriterFlags,
    pub patches: Patches,
    /// What the last action had to say, for the page that is loaded after it.
    pub notices: Vec<String>,
    selection: Selection,
    /// Oldest first.
    kept: Vec<Kept>,
    /// The review that was gathered at the start, until the first page takes it.
    first: Option<Rc<Review>>,
    /// What stands in for that, where the change is very large.
    pub first_look: Option<FirstLook>,
}

struct Kept {
    /// The branch that was chosen in the queue; `None` for what the command line selects.
    branch: Option<String>,
    review: Rc<Review>,
    last_used: Instant,
    /// When it is worth looking for news again.
    next_look: Instant,
}

impl<'a> Site<'a> {
    /// Fails as `show` would, so that a wrong argument is told in the terminal.
    pub fn open(
        workspace: &'a Workspace,
        console: &'a dyn Console,
        selection: Selection,
        who: WriterFlags,
    ) -> Result<Site<'a>> {
        let (patches, notices, kept, first) = Default::default();
        // Whatever fails here fails again below, with the command's own words.
        let first_look = FirstLook::of(workspace, &selection, &who).ok().flatten();
        let mut site =
            Site { workspace, console, who, patches, notices, selection, kept, first, first_look };
        if site.first_look.is_none() {
            site.first = Some(site.gather_in(workspace, None)?);
        }
        Ok(site)
    }

    /// The review as it stands, for a page that is being loaded.
    pub fn current(&mut self, branch: Option<&str>) -> Result<Rc<Review>> {
        match self.first.take().filter(|_| branch.is_none()) {
            Some(first) => Ok(first),
            None => {
                self.fetch_anew();
                self.gather(branch)
            }
        }
    }

    /// Has `--pr` ask GitHub again. That is done for a reload and for a verdict, and never unasked.
    pub fn fetch_anew(&self) {
        let known = &self.workspace.from_github;
        known.pull_requests.take();
        known.records.take();
        known.not_counted.take();
    }

    /// The same, but it may be a little old. Open pages ask for it every few seconds.
    pub fn recent(&mut self, branch: Option<&str>) -> Result<Rc<Review>> {
        match self.kept.iter().rfind(|kept| kept.branch.as_deref() == branch) {
            Some(kept) if Instant::now() < kept.next_look => Ok(Rc::clone(&kept.review)),
            _ => self.gather(branch),
        }
    }

    /// The review of the very change that the asking page shows.
    pub fn shown(&mut self, query: &Query) -> Result<Rc<Review>> {
        let (branch, change) = (query.get("branch"), query.get("change").unwrap_or_default());
        let is_it =
            |kept: &Kept| kept.branch.as_deref() == branch && kept.review.change.id == change;
        if let Some(kept) = self.kept.iter_mut().find(|kept| is_it(kept)) {
            kept.last_used = Instant::now();
            return Ok(Rc::clone(&kept.review));
        }
        let review = self.gather(branch)?;
        match review.change.id == change {
            true => Ok(review),
            false => {
                Err(Error::refused("the code has changed since this page was loaded; reload it"))
            }
        }
    }

    /// After a record was written, the next look for news is a new one.
    pub fn look_again(&mut self) {
        self.kept.iter_mut().for_each(|kept| kept.next_look = Instant::now());
    }

    fn gather(&mut self, branch: Option<&str>) -> Result<Rc<Review>> {
        self.gather_in(&self.workspace.reopened(), branch)
    }

    fn gather_in(&mut self, workspace: &Workspace, branch: Option<&str>) -> Result<Rc<Review>> {
        let started = Instant::now();
        let mut selection = self.selection.clone();
        if let Some(branch) = branch {
            selection = Selection::default();
            selection.range.head = Some(branch.to_owned());
        }
        let review = Rc::new(Review::of(&Subject::open(workspace, &selection)?, &self.who)?);
        let branch = branch.map(str::to_owned);
        self.kept.retain(|kept| kept.branch != branch || kept.review.change.id != review.change.id);
        if self.kept.len() == MOST_KEPT {
            let unused = self.kept.iter().map(|kept| kept.last_used).min();
            self.kept.retain(|kept| Some(kept.last_used) != unused);
        }
        let pause = (started.elapsed() * IDLE_SHARE).max(Duration::from_secs(1));
        let (last_used, next_look) = (started, Instant::now() + pause);
        self.kept.push(Kept { branch, review: Rc::clone(&review), last_used, next_look });
        Ok(review)
    }
}
