//! Gathering what the brief is assembled from.

use std::collections::HashMap;

use super::{Project, Request, Session};
use crate::change::Change;
use crate::git::{Files, RepoPath};
use crate::integrations::beadloom::{Beadloom, WorkItem};
use crate::integrations::beads;
use crate::integrations::scenarios::Suite;
use crate::model::brief::{
    Brief, BriefInput, Covered, Details, DocumentState, Reach, ScenarioSearch, assemble_brief,
};
use crate::model::changed_file::ChangedFile;
use crate::model::finding::{Finding, FindingKind};
use crate::model::item::{Item, ItemKind};
use crate::model::mentions;
use crate::model::rounds::Tracked;
use crate::settings;
use crate::support::error::{Error, Next, Result};
use crate::support::text;

/// How a brief is shown.
#[derive(Clone, Copy, Default)]
pub struct BriefOptions {
    pub patch: bool,
    pub blind: bool,
    pub reach: Reach,
    pub has_ask: bool,
}

impl Session {
    /// The files under review; where there is no change, those that can be read.
    pub(super) fn files(&self) -> &Files {
        self.change.as_ref().map_or(self.project.trees.newest(), |change| &change.after)
    }

    pub fn brief(&self, options: BriefOptions) -> Result<Brief> {
        let work_item = self.work_item()?;
        let changed = self.change.as_ref().ok().map(|change| self.listing(change)).transpose()?;
        let reachability = self.reachability(options, work_item.as_ref())?;
        let details = self.details(options, changed.as_deref())?;
        let mut input = self.input(changed, details, work_item.as_ref())?;
        input.reachability = reachability;
        let damaged = self.history()?.damaged.iter();
        input
            .findings
            .extend(damaged.map(|line| FindingKind::UnreadableInput.because(&line.problem)));
        Ok(assemble_brief(input))
    }

    /// The names of the findings that each item's brief would have. What the briefs share is read
    /// once, and what makes no finding is not read.
    pub fn findings_of(
        request: &Request,
        project: Project,
        change: Change,
        items: Vec<Result<Item>>,
    ) -> Vec<Result<Vec<String>>> {
        let listing = change.listing();
        let mut session = Session::new(request, project, Item::default(), Ok(change));
        let work_item = session.work_item();
        let findings = |item: Result<Item>| {
            session.item = item?;

            let input = session.input(
                Some(listing.clone()?),
                Details::default(),
                work_item.as_ref().map_err(Error::clone)?.as_ref(),
            )?;
            let findings = assemble_brief(input).findings;
            let mut names: Vec<String> = findings
                .iter()
                .filter_map(|finding| finding.split(':').next())
                .map(str::to_owned)
                .collect();
            names.dedup();
            Ok(names)
        };
        items.into_iter().map(findings).collect()
    }

    /// All of the brief's input that neither the ledger nor a channel gives.
    fn input(
        &self,
        changed: Option<Vec<ChangedFile>>,
        details: Details,
        work_item: Option<&WorkItem>,
    ) -> Result<BriefInput> {
        let (item, project) = (&self.item, &self.project);
        let specification =
            self.specification.get_or_try_init(|| project.specification(self.files()))?;
        let mut input = BriefInput {
            bead: item.id.clone(),
            title: item.wording.title.clone(),
            description: item.wording.description.clone(),
            criteria: item.wording.criteria.clone(),
            nodes: specification.nodes.clone(),
            base_ref: project
                .trees
                .range
                .as_ref()
                .map(|range| range.base_ref.clone())
                .ok()
                .or(self.request.since.clone())
                .unwrap_or_default(),
            scope_is_optional: !matches!(item.kind, ItemKind::Bead | ItemKind::Document)
                || item.ticket.is_some(),
            scenarios_are_optional: item.kind != ItemKind::Bead,
            findings: item.all().flat_map(|item| item.findings.clone()).collect(),
            excuse: project.settings.excuse.clone(),
            details: Details {
                file_scope: item.ticket.as_ref().map(|ticket| ticket.scope.clone()),
                ..details
            },
            changed,
            ..BriefInput::default()
        };
        item.all().for_each(|item| input.declared.extend(&item.declared));
        input.findings.extend(specification.unreadable.iter().map(unreadable));

        self.add_rule_edits(&mut input)?;
        self.add_scenarios(&mut input, &specification.suite);
        self.add_documents(&mut input, work_item)?;
        Ok(input)
    }

    fn work_item(&self) -> Result<Option<WorkItem>> {
        let folders = &self.project.account.work_items;
        let Some(key) = &self.request.work_item else {
            return self
                .project
                .branch
                .as_ref()
                .map_or(Ok(None), |branch| WorkItem::named(self.files(), folders, branch));
        };
        let missing = || {
            Error::new(format!(
                "--work-item {key} names no folder of Markdown files in {}; see the work_items setting",
                text::joined(folders)
            ))
        };
        WorkItem::named(self.files(), folders, key)?.ok_or_else(missing).map(Some)
    }

    /// The change list, with the beads whose commits touched each file.
    fn listing(&self, change: &Change) -> Result<Vec<ChangedFile>> {
        let mut touched: HashMap<RepoPath, Vec<String>> = HashMap::new();
        for commit in self.project.trees.commits.iter().filter(|commit| commit.parents.len() < 2) {
            let mut beads = beads::in_commit(&self.project.tracker, commit)?;
            beads.extend(
                self.item
                    .all()
                    .filter(|item| {
                        item.kind == ItemKind::Bead
                            && mentions::words(&commit.message).any(|word| word == item.id)
                    })
                    .map(|item| item.id.clone()),
            );
            for delta in
                if beads.is_empty() { Vec::new() } else { change.repo.changed_by(commit)? }
            {
                touched.entry(delta.path).or_default().extend(beads.iter().cloned());
            }
        }
        let mut listing = change.listing()?;
        for file in &mut listing {
            file.beads =
                file.paths().filter_map(|path| touched.get(path)).flatten().cloned().collect();
            file.beads.sort();
            file.beads.dedup();
        }
        Ok(listing)
    }

    fn details(&self, options: BriefOptions, listing: Option<&[ChangedFile]>) -> Result<Details> {
        let (item, trees) = (&self.item, &self.project.trees);
        let covered = |item: &Item| Covered {
            bead: item.id.clone(),
            title: item.wording.title.clone(),
            assignment: item.wording.text(),
            criteria: item.wording.criteria.clone(),
        };
        let mut details = Details {
            source: item.source.clone(),
            protocol: self.protocol.to_string(),
            plan: item.plan.clone(),
            reviews: item.covers.iter().map(covered).collect(),

            unmeasured_reason: self.change.as_ref().err().map(Error::to_string),
            round: self.history()?.round_of(self.change.as_ref().map_or("", |change| &change.id)),
            checks: self.check_states()?,
            open_findings: self.tracked()?.iter().filter_map(Tracked::as_open).collect(),
            withheld: item.account.summary.clone(),
            ..Details::default()
        };
        details.withheld.extend((!item.covers.is_empty()).then(|| {
            format!("the accounts of the {} under review", text::count(item.covers.len(), "bead"))
        }));
        let (Ok(change), Some(listing)) = (&self.change, listing) else { return Ok(details) };
        details.base = Some(change.base.to_string());
        details.head = Some(change.head.to_string());
        details.base_reason = trees.range.as_ref().ok().map(|range| range.reason.clone());
        details.commits = trees.commits.len();
        details.includes_uncommitted = trees.with_uncommitted;
        details.change_id = Some(change.id.clone());
        details.left_out = change.left_out.clone();
        details.mutation = self.history()?.mutation(&change.id).cloned();
        details.since_last_review = self.since_last_review(change, options.patch)?;
        if options.patch {
            let patch = change.patch(listing.iter())?;
            (details.patch, details.not_shown) = (Some(text::lossy(&patch.text)), patch.not_shown);
        } else if options.reach != Reach::Repository {
            let edits: Vec<&ChangedFile> = listing
                .iter()
                .filter(|file| file.paths().any(|path| self.project.account.is_instruction(path)))
                .collect();
            details.instructions_patch = (!edits.is_empty())
                .then(|| change.patch(edits.into_iter()))
                .transpose()?
                .map(|patch| text::lossy(&patch.text));
        }
        Ok(details)
    }

    fn add_rule_edits(&self, input: &mut BriefInput) -> Result<()> {
        let is_rule = |path: &&RepoPath| {
            path.matches(settings::FILE)
                || path.name() == ".gitattributes"
                || Beadloom::governs(path)
        };
        let edited: Vec<&RepoPath> = self
            .change
            .iter()
            .flat_map(|change| &change.files)
            .map(|file| file.path())
            .filter(is_rule)
            .collect();
        if edited.is_empty() {
            return Ok(());
        }
        let applied = match self.project.settings_from_base
            || !edited.iter().any(|path| path.matches(settings::FILE))
        {
            true => "this brief follows the base's rules",
            false => "the base has no settings to follow, so this brief follows the change's",
        };
        input.findings.push(
            FindingKind::RulesEdited.because(format!("{}; {applied}", text::some_of(edited, 10))),
        );
        let mut broken = Vec::new();
        input.nodes_after_change = Beadloom(self.files()).nodes(self.files(), &mut broken)?;
        match self
            .files()
            .text(&RepoPath::new(settings::FILE))
            .and_then(|text| settings::Settings::parse(&text.unwrap_or_default()))
        {
            Ok(settings) => input.nodes_after_change.extend(settings.nodes),
            Err(error) => broken.push(error),
        }
        input.findings.extend(broken.iter().map(unreadable));
        Ok(())
    }

    fn add_scenarios(&self, input: &mut BriefInput, suite: &Suite) {
        if self.item.kind == ItemKind::Bead {
            let mut broken = Vec::new();
            input.scenarios = suite.bound_to(&self.item.ids(), &mut broken);
            input.findings.extend(broken.iter().map(unreadable));
            input.details.scenario_search =
                Some(ScenarioSearch { glob: suite.glob.clone(), files: suite.files() });
        }
    }

    fn add_documents(&self, input: &mut BriefInput, work_item: Option<&WorkItem>) -> Result<()> {
        let account = &self.project.account;
        let planned =
            work_item.iter().flat_map(|work_item| &work_item.documents).chain(&self.item.documents);
        input.planning = planned
            .filter(|path| account.by_path(path).is_none())
            .map(|path| (path.parent().name().into_owned(), path.to_string()))
            .collect();
        for document in
            input.nodes.iter().chain(&input.nodes_after_change).flat_map(|node| &node.docs)
        {
            let state = match RepoPath::normalized(document) {
                Some(path) if account.by_path(&path).is_some() => DocumentState::Withheld,
                Some(path)
                    if self.files().exists(&path)? || !self.files().children(&path)?.is_empty() =>
                {
                    continue;
                }
                _ => DocumentState::Missing,
            };
            input.unavailable.insert(document.clone(), state);
        }
        Ok(())
    }

    /// What to run after reading the brief.
    pub fn after_brief(&self, brief: &Brief) -> Result<Vec<Next>> {
        let change = match &self.change {
            Ok(change) => change,
            Err(why) => return Ok(why.next.clone()),
        };
        let mut next = self.base_suggestions(change)?;
        if change.is_empty() {
            return Ok(next);
        }
        next.extend(brief.details.patch.is_none().then(|| self.next("read the change", "diff")));
        next.extend(self.verify_first()?);
        let why =
            "record your verdict: open it with REVIEW PASSED:, REVIEW ISSUES: or REVIEW FINDINGS:";
        next.push(self.next(why, "verdict").with(["--change", &change.id, "-F", "-"]));
        next.push(self.next("then read the author's account", "show").with(["--release"]));
        Ok(next)
    }
}

fn unreadable(error: &Error) -> Finding {
    FindingKind::UnreadableInput.because(error)
}
