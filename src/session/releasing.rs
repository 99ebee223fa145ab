//! Gathering the whole account, and the verdict that may open it.

use super::Session;
use crate::change::{Change, File};
use crate::git::{self, Entry, lines};
use crate::integrations::item_source::AssignmentVersion;
use crate::model::account::{Part, Recorded, Release, ReleaseInput, release_notes};
use crate::model::item::ItemKind;
use crate::support::error::Result;
use crate::support::{limits, text};

impl Session {
    /// `reader` matters only while a second reviewer is awaited.
    pub fn release(&self, reader: Option<&str>) -> Result<Release> {
        let mut item = self.item.clone();
        self.project.reader(AssignmentVersion::HashOnly).add_uncommitted_account(&mut item);
        let mut input = ReleaseInput {
            bead: item.id,
            comments: item.account.comments,
            unexported: item.account.unexported,
            parts: item.account.parts,
            covered: item.covers.into_iter().map(|covered| (covered.id, covered.account)).collect(),
            authors: self.authors(),
            noted: self.noted()?,
            awaiting: self.awaiting(reader)?,
            ..ReleaseInput::default()
        };
        input.parts.extend(self.project.trees.commits.iter().map(|commit| {
            Part::new(
                format!("commit {} by {}", git::short(commit.id), commit.author.name),
                commit.message.trim_end(),
            )
        }));
        match &self.change {
            Ok(change) => self.add_files(change, &mut input)?,
            Err(why) => input.only_named.push(format!(
                "the range's commit messages and account files could not be read: {why}"
            )),
        }
        Ok(release_notes(&input))
    }

    fn noted(&self) -> Result<Option<Recorded>> {
        let history = self.history()?;
        let recorded = history.latest().and_then(|record| {
            Some(Recorded {
                marker: record.route?.marker(),
                author: record.reviewer.name.clone(),
                dependence: record.independence_note.clone(),
            })
        });
        let by_hand = |marker| Recorded {
            marker,
            author: String::new(),
            dependence: Some(
                "the verdict is a line written by hand, and names no reviewer".to_owned(),
            ),
        };
        Ok(recorded.or(history.handwritten.map(by_hand)))
    }

    pub(super) fn awaiting(&self, reader: Option<&str>) -> Result<Option<String>> {
        let history = self.history()?;
        let Some(latest) = history
            .latest()
            .filter(|_| history.awaits_reviewer(self.project.settings.require.reviewers.get()))
        else {
            return Ok(None);
        };
        let reader = self.reviewer(reader);
        let has_recorded =
            history.on_change(&latest.change_id).any(|record| record.reviewer.is(&reader));
        Ok((!has_recorded).then(|| {
            "a second reviewer is awaited, and you have recorded no verdict (see --reviewer)"
                .to_owned()
        }))
    }

    fn add_files(&self, change: &Change, input: &mut ReleaseInput) -> Result<()> {
        for file in change.files.iter().filter(|file| file.holds_account()) {
            let path = file.path().to_string();
            if self.is_tracker_file(file) {
                input.only_named.push(format!("{path}: the tracker's own file"));
            } else if self.belongs_to_another(file) {
                input.only_named.push(format!("{path}: another item's account"));
            } else if path != self.item.id && input.parts.iter().all(|part| part.source != path) {
                match written_in(change, file)? {
                    Some(text) => {
                        input.parts.push(Part::new(format!("{path}: what the range wrote"), text))
                    }
                    None => input
                        .only_named
                        .push(format!("{path}: binary, very large, or only cut down")),
                }
            }
        }
        Ok(())
    }

    fn belongs_to_another(&self, file: &File) -> bool {
        let path = file.path();
        let owner = path
            .parts()
            .nth(2)
            .map(text::lossy)
            .filter(|_| path.matches_any(&[".beads/artifacts/*/**", "seal/specs/*/**"]));
        match owner {
            Some(owner) => !self.item.all().any(|item| item.id.rsplit('/').next() == Some(&owner)),
            // A story other than the item.
            None => {
                file.new.is_some()
                    && self.item.kind == ItemKind::Story
                    && path.to_string() != self.item.id
            }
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
    Ok((!added.is_empty() && !lines::is_binary(&new)).then(|| text::lossy(&added)))
}
