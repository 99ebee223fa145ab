//! A bead as an item, and the beads that a review bead covers.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use crate::integrations::items::beads::{self, Bead};
use crate::integrations::items::item_source::{AssignmentVersion, ItemReader};
use crate::model::account::Part;
use crate::model::finding::FindingKind;
use crate::model::item::{Item, ItemKind, Parent, Wording};
use crate::model::scope::Declaration;
use crate::support::error::{Error, Result};
use crate::support::lookup::Lookup;
use crate::support::next::Next;
use crate::support::text;

pub fn read_bead(reader: &ItemReader, id: &str) -> Result<Item> {
    if reader.version == AssignmentVersion::HashOnly {
        return reader.tracker.once(id, || bead_alone(reader, id));
    }
    let mut item = bead_alone(reader, id)?;
    if reader.tracker.find(id)?.is_some_and(|found| found.bead.is_review()) {
        for covered in covered_by(reader, id, &mut item)? {
            item.covers.push(bead_alone(reader, &covered)?);
            item.is_review = true;
        }
    }
    Ok(item)
}

fn bead_alone(reader: &ItemReader, id: &str) -> Result<Item> {
    let found = reader.tracker.find(id)?.ok_or_else(|| reader.tracker.not_found(id))?;
    let (bead, path) = (&found.bead, &found.export.path);
    if bead.is_deleted() {
        return Err(Error::not_found(format!("{id} was deleted from the tracker"))
            .then(Next::ours("review without an assignment", ["show", "--no-item"])));
    }
    let newest = bead.wording();
    let mut findings = Vec::from_iter(
        found.export.damage().map(|damage| FindingKind::UnreadableInput.because(damage)),
    );
    let at_base = match reader.version {
        AssignmentVersion::Earliest => reader.tracker.at_base(id).unwrap_or_else(|error| {
            findings.push(
                FindingKind::UnreadableInput
                    .because(format!("edits to {id} were not checked: at the base, {error}")),
            );
            None
        }),
        _ => None,
    };
    let at_base = at_base.filter(|old| !old.is_deleted());
    let earlier = at_base.as_ref().filter(|old| old.wording().hash() != newest.hash());
    let handed = earlier.unwrap_or(bead);
    if handed.is_compacted() {
        findings.push(
            FindingKind::AssignmentEdited
                .because(format!("{id} was compacted: its description is a later summary")),
        );
    }
    if !found.place.committed {
        findings.push(
            FindingKind::UncommittedAssignment
                .because(format!("{id} is in no committed export; commit {path}")),
        );
    }
    let place = if earlier.is_some() { "the base" } else { &found.place.name };
    let wording = earlier.map_or_else(|| newest.clone(), Bead::wording);
    let mut item =
        Item { source: format!("{path} ({place})"), findings, ..as_item(id, bead, wording) };
    // The change does not choose its reviewer's specification or context.
    let before = at_base.as_ref().unwrap_or(bead);
    item.cites = before.cites();
    item.package = beads::package_of(path);
    if (before.cites(), before.parent()) != (bead.cites(), bead.parent()) {
        item.warnings.push(format!(
            "the range changed the spec_id or the parent of {id}; the brief has the base's (--assignment head takes the newer)"
        ));
    }
    if let Some(id) = before.parent().filter(|_| reader.version != AssignmentVersion::HashOnly) {
        match read_parent(reader, id) {
            Ok(parent) => item.parent = parent,
            Err(error) => {
                item.warnings.push(format!("the parent of {} was not read: {error}", item.id))
            }
        }
    }
    let noted = bead.noted_scope();
    if let Some(old) = &at_base {
        item.warnings.extend(rescoped(&item, &old.noted_scope(), &noted));
    }
    item.declared.extend(&noted);
    if earlier.is_some() {
        item.edited_to(&newest);
    }
    Ok(item)
}

/// `handed` is the wording of `bead`, or of an earlier version.
fn as_item(id: &str, bead: &Bead, handed: Wording) -> Item {
    Item {
        assignee: Some(bead.text("assignee")).filter(|name| !name.is_empty()),
        created: bead.time("created_at"),
        closed: bead.is_closed(),
        expects_scope: true,
        account: bead.account(),
        ..Item::new(id, ItemKind::Bead, handed)
    }
}

/// A bead as `bd show --json` prints it: with the beads that it depends on written out in full.
pub fn from_fields(id: &str, mut fields: Map<String, Value>) -> Item {
    // These are other beads, with their own accounts.
    fields.remove("dependents");
    let related = fields.get("dependencies").and_then(Value::as_array).cloned();
    let bead = Bead::from_fields(fields);
    let mut item = as_item(id, &bead, bead.wording());
    item.declared.extend(&bead.noted_scope());
    item.cites = bead.cites();
    item.parent = bead.parent().and_then(|id| {
        let parent = related?.into_iter().find(|other| other["id"] == id.as_str())?;
        Some(Parent { id, wording: Bead::from_fields(parent.as_object()?.clone()).wording() })
    });
    item
}

/// As the base words it, where the base has it: an edit within the range is the author's.
fn read_parent(reader: &ItemReader, id: String) -> Result<Option<Parent>> {
    let bead = match reader.tracker.at_base(&id)? {
        None => reader.tracker.find(&id)?.map(|found| found.bead),
        at_base => at_base,
    };
    Ok(bead.filter(|bead| !bead.is_deleted()).map(|bead| Parent { id, wording: bead.wording() }))
}

/// The beads that the range's commits name, and those that block the review and were open at
/// the base. An earlier review bead has covered what lies behind it.
fn covered_by(reader: &ItemReader, id: &str, review: &mut Item) -> Result<BTreeSet<String>> {
    let named = reader.trees.commits.iter().map(|commit| beads::in_commit(reader.tracker, commit));
    let mut covered: BTreeSet<String> =
        named.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    let mut work_bead = |id: &str| match reader.tracker.find(id) {
        Ok(found) => {
            found.map(|found| found.bead).filter(|bead| !bead.is_review() && !bead.is_deleted())
        }
        Err(error) => {
            review.findings.push(FindingKind::UnreadableInput.because(error));
            None
        }
    };
    covered.retain(|id| work_bead(id).is_some());
    let mut pending =
        reader.tracker.find(id)?.map(|found| found.bead.blockers()).unwrap_or_default();
    let mut seen = BTreeSet::new();
    while let Some(id) = pending.pop() {
        if seen.insert(id.clone())
            && !matches!(reader.tracker.at_base(&id), Ok(Some(bead)) if bead.is_closed())
            && let Some(bead) = work_bead(&id)
        {
            pending.extend(bead.blockers());
            covered.insert(id);
        }
    }
    Ok(covered)
}

/// Adds the comments and fields that only the working tree's export has yet.
pub fn add_uncommitted_account(reader: &ItemReader, item: &mut Item) {
    let uncommitted = match item.kind {
        ItemKind::Bead => reader.tracker.uncommitted(&item.id),
        _ => Lookup::Absent,
    };
    if let Lookup::Unreadable(error) = &uncommitted {
        item.warnings.push(format!("the uncommitted account of {} was not read: {error}", item.id));
    }
    if let Lookup::Found(bead) = uncommitted {
        let newer = bead.account();
        item.account.unite_comments(&newer);
        let parts = &mut item.account.parts;
        let unseen: Vec<_> = newer
            .parts
            .into_iter()
            .filter(|new| !parts.iter().any(|old| old.source == new.source && old.text == new.text))
            .collect();
        parts.extend(
            unseen
                .into_iter()
                .map(|part| Part { source: format!("{}, not committed", part.source), ..part }),
        );
    }
    item.covers.iter_mut().for_each(|covered| add_uncommitted_account(reader, covered));
}

/// A warning, if design or notes have changed a scope that the base declared. Authors often declare
/// theirs as they start, so a first declaration is none.
fn rescoped(item: &Item, old: &Declaration, new: &Declaration) -> Option<String> {
    let refs = |noted: &Declaration| -> BTreeSet<String> {
        noted.refs.iter().chain(&item.declared.refs).cloned().collect()
    };
    let (was, is) = (refs(old), refs(new));
    (!was.is_empty() && was != is).then(|| {
        format!(
            "the range changed the scope of {} in its design or notes; at the base it was: {}",
            item.id,
            text::joined(was)
        )
    })
}
