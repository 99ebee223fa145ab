//! `--release`: the whole account, and the verdict that opens it.

use std::collections::HashSet;

use crate::change::{Change, File, SAVED_OUTPUT_OPENINGS};
use crate::commands::Output;
use crate::git::{self, Commit, Entry, lines};
use crate::integrations::items::bead_items;
use crate::integrations::items::item_source::{AssignmentVersion, Clue};
use crate::model::account::{Part, Recorded, Release, ReleaseInput, release_notes};
use crate::model::history::History;
use crate::model::item::{Item, ItemKind};
use crate::render::{PLAIN, Page, STRONG, View, WARN};
use crate::support::error::{Exit, Result};
use crate::support::text::{self, count};
use crate::support::{decode, limits};
use crate::workspace::identity;
use crate::workspace::subject::Subject;

/// `reader` matters only while a second reviewer is awaited.
pub fn output(subject: &Subject, reader: Option<&str>) -> Result<Output> {
    let (release, warnings) = release(subject, reader)?;
    let findings = Vec::from_iter(
        release.independence_note.iter().map(|why| format!("not-independent: {why}")),
    );
    let is_refused = release.refused_reason.is_some();
    let output = Output::reading(release)
        .findings(findings)
        .warnings(subject.all_warnings())
        .warnings(warnings);
    if !is_refused {
        return Ok(output);
    }
    let verdict = subject.next("record your verdict", "verdict").with(["-F", "-"]);
    Ok(output.exit(Exit::Refused).next([subject.next("read the brief", "show"), verdict]))
}

/// The account, and warnings about the parts of it that could not be read.
pub fn release(subject: &Subject, reader: Option<&str>) -> Result<(Release, Vec<String>)> {
    let mut items = subject.items.clone();
    for item in &mut items {
        item.warnings.clear();
        bead_items::add_uncommitted_account(
            &subject.project.reader(AssignmentVersion::HashOnly),
            item,
        );
    }
    let warnings = items.iter().flat_map(|item| item.warnings.clone()).collect();
    // A verdict on one item opens no other's account, so each has to have its own.
    let (authors, mut inputs) = (identity::authors(subject)?, Vec::new());
    for item in &items {
        let input = ReleaseInput {
            bead: item.id.clone(),
            comments: item.account.comments.clone(),
            unexported: item.account.unexported,
            parts: item.account.parts.clone(),
            authors: authors.clone(),
            noted: Recorded::in_notes(&verdicts_that_open(subject, item)?),
            awaiting: awaiting(subject, item, reader)?,
            ..ReleaseInput::default()
        };
        let alone = release_notes(&input);
        if alone.refused_reason.is_some() {
            return Ok((alone, warnings));
        }
        inputs.push(input);
    }
    let mut input = inputs.swap_remove(0);
    let others = items.iter().flat_map(Item::all).skip(1);
    input.covered = others.map(|item| (item.id.clone(), item.account.clone())).collect();
    for commit in &subject.project.trees.commits {
        let source = format!("commit {} by {}", git::short(commit.id), commit.author.name);
        match unreviewed_others(subject, commit)? {
            Some(others) => {
                input.only_named.push(format!("{source}: it is for {others}, which has no verdict"))
            }
            None => input.parts.push(Part::new(source, commit.message.trim_end())),
        }
    }
    match &subject.change {
        Ok(change) => add_files(subject, change, &mut input)?,
        Err(why) => input.only_named.push(format!(
            "the range's commit messages and account files could not be read: {why}"
        )),
    }
    if let Some(fetched) = subject.selection.range.pull_request(subject.workspace)? {
        let (parts, left_out) = fetched.github.account(fetched.request.number)?;
        input.parts.extend(parts);
        input.only_named.extend(left_out);
    }
    Ok((release_notes(&input), warnings))
}

/// A branch's name is used again, so a verdict that has only the name opens no account.
fn verdicts_that_open(subject: &Subject, item: &Item) -> Result<History> {
    let history = subject.history_of(std::slice::from_ref(item))?;
    let mut of_other_work = HashSet::new();
    for verdict in history.verdicts().filter(|_| item.kind == ItemKind::Branch) {
        of_other_work.extend((!subject.is_about_this_code(verdict)?).then(|| verdict.id.clone()));
    }
    Ok(history.retaining(|record| !of_other_work.contains(&record.id)))
}

/// The items that a commit is for, if it names only others, and none of those has a verdict.
fn unreviewed_others(subject: &Subject, commit: &Commit) -> Result<Option<String>> {
    let named = subject
        .project
        .reader(AssignmentVersion::HashOnly)
        .named_in(Clue::Commits(std::slice::from_ref(commit)))?;
    for id in &named {
        let is_ours = subject.all_items().any(|item| item.id == *id);
        if is_ours || subject.workspace.ledger()?.history(id)?.latest().is_some() {
            return Ok(None);
        }
    }
    Ok((!named.is_empty()).then(|| text::joined(named)))
}

/// Why `reader` may not have the item's account yet, although it has a verdict.
pub fn awaiting(subject: &Subject, item: &Item, reader: Option<&str>) -> Result<Option<String>> {
    let history = subject.history_of(std::slice::from_ref(item))?;
    let awaits = subject.awaits_reviewer(&history)?;
    let Some(latest) = history.latest().filter(|_| awaits) else { return Ok(None) };
    let reader = identity::reviewer(subject, reader)?;
    let has_recorded =
        history.on_change(&latest.change_id).any(|record| record.reviewer.is(&reader));
    Ok((!has_recorded).then(|| {
        "a second reviewer is awaited, and you have recorded no verdict (see --reviewer)".to_owned()
    }))
}

fn add_files(subject: &Subject, change: &Change, input: &mut ReleaseInput) -> Result<()> {
    for file in change.files.iter().filter(|file| file.holds_account()) {
        let path = file.path().to_string();
        if subject.project.account.is_tracker_data(file.path()) {
            input.only_named.push(format!("{path}: the tracker's own file"));
        } else if belongs_to_another(subject, file) {
            input.only_named.push(format!("{path}: another item's account"));
        } else if subject.items.iter().all(|item| item.id != path)
            && input.parts.iter().all(|part| part.source != path)
        {
            match written_in(change, file)? {
                Some(text) => {
                    input.parts.push(Part::new(format!("{path}: what the range wrote"), text))
                }
                None => {
                    input.only_named.push(format!("{path}: binary, very large, or only cut down"))
                }
            }
        }
    }
    Ok(())
}

fn belongs_to_another(subject: &Subject, file: &File) -> bool {
    match subject.project.account.owner(file.path()) {
        Some(owner) => subject.all_items().all(|item| item.id != owner),
        // A file that is only partly account is an item itself, such as a story.
        None => {
            file.new.is_some()
                && subject.first().kind == ItemKind::File
                && !subject.states_the_work(file.path())
        }
    }
}

/// The lines that the change added to a file.
fn written_in(change: &Change, file: &File) -> Result<Option<String>> {
    let content = |side: Option<Entry>| match side.filter(|entry| entry.mode.is_file()) {
        Some(entry) if change.repo.size(entry.id)? <= limits::FILE.bytes => {
            change.repo.blob(entry.id)
        }
        _ => Ok(Vec::new()),
    };
    let (old, new) = (content(file.delta.old)?, content(file.delta.new)?);
    let new_lines = lines::split(&new);
    let added: Vec<u8> =
        lines::diff(&old, &new).into_iter().flat_map(|edit| new_lines[edit.new].concat()).collect();
    Ok((!added.is_empty() && !lines::is_binary(&new)).then(|| decode::lossy(&added)))
}

impl View for Release {
    const SCHEMA: &'static str = "release";

    fn write(&self, page: &mut Page) {
        let [_, released, withheld] = SAVED_OUTPUT_OPENINGS;
        if let Some(why) = &self.refused_reason {
            return page.row(&[
                (STRONG, withheld),
                (
                    PLAIN,
                    &format!(
                        "bead comments on {}: {} item(s) stay withheld: {why}",
                        self.bead, self.withheld_count
                    ),
                ),
            ]);
        }
        let author = self
            .verdict_author
            .as_deref()
            .filter(|name| !name.is_empty())
            .map(|name| format!(" from {name}"));
        page.row(&[
            (STRONG, released),
            (
                PLAIN,
                &format!(
                    "{}, on {}{}",
                    self.bead,
                    self.verdict_marker.as_deref().unwrap_or_default(),
                    author.unwrap_or_default()
                ),
            ),
        ]);
        self.independence_note
            .iter()
            .for_each(|why| page.styled(WARN, format_args!("not independent: {why}")));
        let unexported = if self.not_exported > 0 {
            format!("; {} comment(s), not exported", self.not_exported)
        } else {
            String::new()
        };
        page.heading("Comments", format_args!("{}{unexported}", self.released.len()));
        for comment in &self.released {
            page.line(format_args!("by {}, {}", comment.author, comment.created));
            page.quote(&comment.text);
        }
        page.heading("The rest of the account", count(self.account.len(), "part"));
        for part in &self.account {
            page.line(&part.source);
            page.quote(&part.text);
        }
        if !self.only_named.is_empty() {
            page.heading("Not printed", "");
            self.only_named.iter().for_each(|name| page.line(name));
        }
    }
}
