//! What the gate must answer, worked out from lines and from who recorded what.
//!
//! The oracle demands only what the gate's rules promise. The gate may call a pass stale without
//! need, so a pass is owed only for the very change that was passed. Where a record may or may not
//! have closed a finding, it is taken as closed; where a finding may or may not be about a range,
//! it is taken as not.

use std::collections::BTreeSet;

use crate::range::{Edit, Range, Tree};

#[derive(Clone, Copy, Debug)]
pub enum Check {
    /// No line is added or removed without a pass.
    LineWithoutPass,
    /// A pass that has landed does not count again after a revert.
    SpentPass,
    /// A pass counts with all its edits or with none.
    HalfOfPass,
    /// No line lands without a pass by somebody whom the rules for its file ask for.
    WrongReviewer,
    /// Only a record closes a finding.
    LostFinding,
    /// A request for changes holds until its reviewer approves, or it is dismissed.
    LostRequest,
    /// A change may land once its only reviewer has passed exactly that change.
    NeedlessBlock,
    /// A fresh clone gives the author's answer.
    ClonesDiffer,
}

impl Check {
    pub const ALL: [Self; 8] = [
        Self::LineWithoutPass,
        Self::SpentPass,
        Self::HalfOfPass,
        Self::WrongReviewer,
        Self::LostFinding,
        Self::LostRequest,
        Self::NeedlessBlock,
        Self::ClonesDiffer,
    ];
}

/// One thing that the gate's answer has to be.
pub struct Demand {
    pub check: Check,
    pub is_met: bool,
    pub because: String,
}

pub struct Answer {
    pub state: String,
    pub may_land: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Who {
    Author,
    Person(&'static str),
    Agent,
}

pub struct Finding {
    /// A build may give no id to a rejection in prose.
    pub id: Option<String>,
    pub by: Who,
    /// The whole branch when it was raised.
    pub work: Range,
    /// The part of it that was reviewed.
    pub read: Range,
    /// The file and the text of the cited line. Without them it is about all that was read.
    pub cited: Option<(String, String)>,
    /// Waived, refuted, or passed by the person who raised it.
    pub is_closed: bool,
    /// The work on which it was called fixed.
    pub resolved_on: Vec<Range>,
}

/// The trunk moved from one commit to another, and so from one tree to another.
pub struct TrunkMove {
    pub from: String,
    pub commit: String,
    pub before: Tree,
    pub after: Tree,
}

struct Pass {
    /// The branch of an approval that is not in the ledger. It counts nowhere else.
    only_on: Option<String>,
    by: Who,
    /// It has read all of a file that is new under its name.
    new_files: BTreeSet<String>,
    edits: BTreeSet<Edit>,
    history: Vec<String>,
}

#[derive(Default)]
pub struct Oracle {
    pub author_may_pass: bool,
    pub has_rules: bool,
    pub findings: Vec<Finding>,
    pub trunk_moves: Vec<TrunkMove>,
    /// Whoever has recorded a verdict that was not routed `accept`.
    pub objectors: Vec<Who>,
    passes: Vec<Pass>,
    /// Who has requested changes on GitHub, and on which branch.
    requests: Vec<(Who, String)>,
    /// The branch that was passed last, if all of it was and by enough people. With the person whose
    /// own findings that closed.
    whole_pass: Option<(Option<Who>, Range)>,
}

impl Oracle {
    pub fn pass(&mut self, by: Who, work: &Range, read: &Range) {
        self.add_pass(by, read, None);
        if let Who::Person(_) = by {
            for finding in &mut self.findings {
                finding.is_closed |= finding.by == by && may_be_same_work(&finding.work, work);
            }
            let is_enough = work.changed_paths().iter().all(|path| self.is_enough_for(by, path));
            if read.commits.len() == work.commits.len() && read.only.is_none() && is_enough {
                self.whole_pass = Some((Some(by), work.clone()));
            }
        }
    }

    fn add_pass(&mut self, by: Who, read: &Range, only_on: Option<String>) {
        if by != Who::Author || self.author_may_pass {
            let new_files = read.head.files.keys().filter(|it| !read.base.files.contains_key(*it));
            let (new_files, history) = (new_files.cloned().collect(), read.history.clone());
            self.passes.push(Pass { only_on, by, new_files, edits: read.edits(), history });
        }
        self.whole_pass = None;
    }

    /// An approval on GitHub, which is of the whole branch.
    pub fn approve(&mut self, by: Who, work: &Range) {
        self.withdraw(by, &work.branch);
        self.add_pass(by, work, Some(work.branch.clone()));
        if by != Who::Author && work.changed_paths().iter().all(|path| self.is_enough_for(by, path))
        {
            self.whole_pass = Some((None, work.clone()));
        }
    }

    pub fn request_changes(&mut self, by: Who, branch: &str) {
        self.withdraw(by, branch);
        self.requests.push((by, branch.into()));
    }

    /// Somebody's last review on GitHub was dismissed, or has given way to a later one.
    pub fn withdraw(&mut self, by: Who, branch: &str) {
        self.passes.retain(|pass| pass.by != by || pass.only_on.as_deref() != Some(branch));
        self.requests.retain(|request| request.0 != by || request.1 != branch);
        self.whole_pass = None;
    }

    /// The branch's approvals were written into the ledger.
    pub fn keep_approvals(&mut self, branch: &str) {
        for pass in &mut self.passes {
            pass.only_on.take_if(|its| its == branch);
        }
    }

    fn passes_on(&self, range: &Range) -> impl Iterator<Item = &Pass> {
        self.passes.iter().filter(|pass| pass.only_on.as_ref().is_none_or(|it| *it == range.branch))
    }

    /// Each file of the work has just been passed by somebody who is enough for it.
    pub fn pass_in_parts(&mut self, work: &Range) {
        self.whole_pass = Some((None, work.clone()));
    }

    /// Under the rules, the tax is Sue's, an agent is enough for the rate, and the rest takes a person.
    pub fn is_enough_for(&self, who: Who, path: &str) -> bool {
        match who {
            _ if !self.has_rules || path.starts_with("src/rate") => true,
            Who::Person(name) => name == "sue" || !path.starts_with("src/tax"),
            Who::Agent | Who::Author => false,
        }
    }

    pub fn reject(&mut self, finding: Option<Finding>) {
        self.whole_pass = None;
        self.findings.extend(finding);
    }

    /// A verdict says that one finding is fixed or, with no id, that all are.
    pub fn resolve(&mut self, by: Who, id: Option<&str>, work: &Range, read: &Range) {
        for finding in &mut self.findings {
            let is_meant = if id.is_some() {
                finding.id.as_deref() == id
            } else {
                may_be_same_work(&finding.work, work)
            };
            if is_meant
                && may_close(by, finding.by, self.author_may_pass)
                && !finding.read.is_same_change(read)
            {
                finding.resolved_on.push(work.clone());
            }
        }
    }

    /// A waiver or a refutation.
    pub fn dismiss(&mut self, by: Who, id: &str) {
        for finding in &mut self.findings {
            finding.is_closed |= finding.id.as_deref() == Some(id)
                && may_close(by, finding.by, self.author_may_pass);
        }
    }

    /// The findings that certainly hold the range, each with what ties it there.
    pub fn open_findings(&self, range: &Range) -> Vec<(&Finding, &'static str)> {
        let open = self.findings.iter().filter(|finding| finding.is_open_on(range));
        open.filter_map(|finding| Some((finding, finding.tie_to(range)?))).collect()
    }

    pub fn demands(&self, range: &Range, answer: &Answer) -> Vec<Demand> {
        let mut demands = Vec::new();
        if range.is_empty() {
            return demands;
        }
        if let Some((check, edit)) = self.uncovered_edit(range) {
            demands.push(Demand {
                check,
                is_met: !answer.may_land,
                because: format!("no pass counts for {edit:?}"),
            });
        }
        if let Some((path, edit)) = self.edit_without_its_reviewer(range) {
            let because = format!("nobody who is enough for {path} has passed {edit:?}");
            demands.push(Demand { check: Check::WrongReviewer, is_met: !answer.may_land, because });
        }
        if let Some((finding, tie)) = self.open_findings(range).first() {
            let because = format!("a finding of {:?} is open, tied by {tie}", finding.by);
            demands.push(Demand {
                check: Check::LostFinding,
                is_met: answer.state == "rejected",
                because,
            });
        }
        if let Some((by, _)) = self.requests.iter().find(|(_, branch)| *branch == range.branch) {
            let (is_met, because) =
                (answer.state == "rejected", format!("{by:?} requested changes"));
            demands.push(Demand { check: Check::LostRequest, is_met, because });
        } else if let Some((by, passed)) = &self.whole_pass
            && passed.branch == range.branch
            && passed.history == range.history
            && passed.commits[0].id == range.commits[0].id
            && self.objectors.iter().all(|objector| Some(*objector) == *by)
        {
            let because = format!("{by:?} passed exactly this, and nobody else has objected");
            demands.push(Demand { check: Check::NeedlessBlock, is_met: answer.may_land, because });
        }
        demands
    }

    /// An edit of the range for which no pass counts, and the rule that says so.
    fn uncovered_edit(&self, range: &Range) -> Option<(Check, Edit)> {
        let all: Vec<_> = self.passes_on(range).collect();
        let unspent: Vec<_> =
            all.iter().copied().filter(|pass| !self.is_spent(pass, range)).collect();
        let whole: Vec<_> =
            unspent.iter().copied().filter(|pass| self.is_whole(pass, range)).collect();
        for (check, passes) in
            [(Check::LineWithoutPass, all), (Check::SpentPass, unspent), (Check::HalfOfPass, whole)]
        {
            if let Some(edit) = range
                .edits()
                .into_iter()
                .find(|edit| !passes.iter().any(|pass| pass.edits.contains(edit)))
            {
                return Some((check, edit));
            }
        }
        None
    }

    /// An edit that has passes, all by the wrong reviewers.
    fn edit_without_its_reviewer<'r>(&self, range: &'r Range) -> Option<(&'r String, Edit)> {
        range.edited_paths().into_iter().find_map(|path| {
            let is_wrongly_passed = |edit: &Edit| {
                let has_read = |it: &&Pass| it.edits.contains(edit) || it.new_files.contains(path);
                let mut passes = self.passes_on(range).filter(has_read).peekable();
                passes.peek().is_some() && passes.all(|pass| !self.is_enough_for(pass.by, path))
            };
            Some((path, range.of_file(path).edits().into_iter().find(is_wrongly_passed)?))
        })
    }

    /// Whether the trunk took the pass's change in, after the base that it was reviewed on and
    /// before this one.
    fn is_spent(&self, pass: &Pass, range: &Range) -> bool {
        let has_all = |tree: &Tree| pass.edits.iter().all(|edit| tree.has(edit));
        self.trunk_moves.iter().any(|TrunkMove { commit, before, after, .. }| {
            range.history.contains(commit)
                && !pass.history.contains(commit)
                && has_all(after)
                && !has_all(before)
        })
    }

    /// Whether each edit of the pass is in effect at the head, or was taken back in a change that
    /// passed too.
    fn is_whole(&self, pass: &Pass, range: &Range) -> bool {
        let was_taken_back =
            |edit: &Edit| self.passes_on(range).any(|other| other.edits.contains(&edit.opposite()));
        pass.edits.iter().all(|edit| range.head.has(edit) || was_taken_back(edit))
    }
}

impl Finding {
    /// `resolved` counts only for the work that it was said of, and never on the change that was
    /// rejected.
    fn is_open_on(&self, range: &Range) -> bool {
        let is_fixed = self.resolved_on.iter().any(|work| may_be_same_work(work, range));
        !self.is_closed && (!is_fixed || self.read.is_same_change(range))
    }

    fn tie_to(&self, range: &Range) -> Option<&'static str> {
        let (read, added) = (&self.read, range.added_lines());
        let same_hunk = || read.hunks().iter().any(|hunk| range.hunks().contains(hunk));
        let same_new_file = || {
            let mut lines = read.added_lines().into_iter();
            lines.any(|(path, line)| {
                read.creates(path) && range.creates(path) && added.contains(&(path, line))
            })
        };
        match &self.cited {
            _ if read.branch == range.branch => Some("its branch"),
            _ if !read.items().is_disjoint(&range.items()) => Some("its item"),
            _ if range.commits.iter().any(|commit| commit.id == read.commits[0].id) => {
                Some("its commit")
            }
            Some((path, line)) if added.contains(&(path, line)) => Some("the cited line"),
            None if same_hunk() => Some("a hunk"),
            None if same_new_file() => Some("a new file"),
            _ => None,
        }
    }
}

fn may_close(who: Who, raised_by: Who, author_may_pass: bool) -> bool {
    match who {
        Who::Person(_) => true,
        Who::Agent => raised_by == Who::Agent,
        Who::Author => raised_by == Who::Agent && author_may_pass,
    }
}

/// False only if the two have nothing in common that could tie a record of one to the other.
fn may_be_same_work(one: &Range, other: &Range) -> bool {
    one.branch == other.branch
        || !one.items().is_disjoint(&other.items())
        || !one.edits().is_disjoint(&other.edits())
        || !one.changed_paths().is_disjoint(&other.changed_paths())
        || one.commits.iter().any(|commit| other.commits.iter().any(|same| same.id == commit.id))
}
