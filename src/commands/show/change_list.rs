//! The Change section of a brief.

use crate::change::CommitRange;
use crate::git::{self, Mode, Stage};
use crate::model::brief::Brief;
use crate::model::changed_file::{ChangedFile, not_utf8};
use crate::model::role::Role;
use crate::render::{BAD, FAINT, GOOD, PLAIN, Page, WARN};
use crate::support::text::{count, joined};

/// A longer list of commits is cut, and says so.
const MOST_COMMITS: usize = 10;

pub fn write(brief: &Brief, page: &mut Page) {
    let details = &brief.details;
    if !brief.change_measured {
        return page.heading(
            "Change",
            format_args!(
                "NOT MEASURED: {}",
                details.unmeasured_reason.as_deref().unwrap_or_default()
            ),
        );
    }
    let total = |lines: fn(&ChangedFile) -> Option<usize>| {
        brief.changed.iter().filter_map(lines).sum::<usize>()
    };
    let id = details.change_id.as_deref().unwrap_or_default();
    page.heading(
        "Change",
        format_args!(
            "{}, +{} -{}, {id}",
            count(brief.changed.len(), "file"),
            total(|file| file.added),
            total(|file| file.removed)
        ),
    );
    let base = git::short(details.base.as_deref().unwrap_or_default());
    let is_an_id = brief.base_ref.starts_with(&base)
        || brief.base_ref.bytes().take_while(u8::is_ascii_hexdigit).count() >= 12;
    let start = match &*brief.base_ref {
        CommitRange::START => CommitRange::START.to_owned(),
        _ if is_an_id => base,
        name => format!("{name} at {base}"),
    };
    let uncommitted = if brief.changed.iter().any(|file| file.stage != Stage::Committed) {
        " and uncommitted work"
    } else if details.includes_uncommitted {
        ""
    } else {
        " only"
    };
    page.styled(
        FAINT,
        format_args!(
            "{}{uncommitted}, since {start} ({})",
            count(details.commits, "commit"),
            details.base_reason.as_deref().unwrap_or_default()
        ),
    );
    for commit in details.commit_subjects.iter().take(MOST_COMMITS) {
        page.row(&[(PLAIN, "    "), (FAINT, commit)]);
    }
    if details.commit_subjects.len() > MOST_COMMITS {
        page.row(&[(
            FAINT,
            &format!("    and {} more", details.commit_subjects.len() - MOST_COMMITS),
        )]);
    }
    // Whose commits touched a file is news only if it differs between the files.
    let shows_beads = brief.changed.windows(2).any(|pair| pair[0].beads != pair[1].beads);
    let name =
        |file: &ChangedFile| file.paths().map(ToString::to_string).collect::<Vec<_>>().join(" → ");
    let width = brief
        .changed
        .iter()
        .map(|file| name(file).chars().count())
        .filter(|width| *width <= 56)
        .max()
        .unwrap_or(0);
    let counts = |file: &ChangedFile| {
        file.added
            .zip(file.removed)
            .map(|(added, removed)| (format!("+{added}"), format!(" -{removed}")))
            .unwrap_or_default()
    };
    let counts_width = brief
        .changed
        .iter()
        .map(counts)
        .map(|(added, removed)| added.len() + removed.len())
        .max()
        .unwrap_or(0);
    let has_scope = !brief.refs.is_empty() || details.file_scope.is_some();
    for file in &brief.changed {
        let (added, removed) = counts(file);
        let padding = " ".repeat(counts_width - added.len() - removed.len());
        let is_outside = has_scope
            && file.judged
            && !file.in_scope
            && (file.owner.is_some() || file.old_owner.is_some() || details.file_scope.is_some());
        let notes = format!(
            "{padding}  {}",
            remarks(file, brief.scope_map_nodes > 0, shows_beads).join("; ")
        );
        let start = format!("  {} {:width$}  ", file.letter(), name(file));
        page.row(&[
            (PLAIN, &start),
            (GOOD, &added),
            (BAD, &removed),
            (FAINT, &notes),
            (WARN, if is_outside { "  OUTSIDE SCOPE" } else { "" }),
        ]);
    }
    if details.files_left_to_others > 0 {
        let others = count(details.files_left_to_others, "more file");
        page.styled(
            WARN,
            format_args!("this review is of these files only; the change has {others}"),
        );
    }
    details.not_utf8.iter().for_each(|path| page.styled(WARN, not_utf8(path)));
    details.left_out.iter().for_each(|file| {
        page.styled(FAINT, format_args!("left out: {} ({})", file.path, file.reason))
    });
}

fn remarks(file: &ChangedFile, has_map: bool, shows_beads: bool) -> Vec<String> {
    let mut owners: Vec<&String> = file.old_owner.iter().chain(&file.owner).collect();
    owners.dedup();
    let kind = [Mode::Symlink, Mode::Submodule]
        .into_iter()
        .find(|mode| file.new_mode.or(file.old_mode) == Some(mode.octal()));
    let withheld = match (file.judged, file.only_ticks) {
        (true, true) => "only its ticks withheld",
        (true, false) => "account sections withheld",
        (false, _) => "withheld",
    };
    let remarks = [
        file.withheld.then(|| withheld.to_owned()),
        Some(joined(owners))
            .filter(|owners| !owners.is_empty())
            .or((has_map && file.judged).then(|| "no owner".to_owned())),
        (file.role == Role::Prose && !file.withheld).then(|| "the author's prose".to_owned()),
        file.omitted.map(|why| why.to_string()),
        file.lfs_size.map(|size| format!("a Git LFS pointer to {size} bytes")),
        kind.map(|mode| format!("{mode:?}").to_lowercase()),
        file.old_mode
            .zip(file.new_mode)
            .filter(|(old, new)| old != new)
            .map(|(old, new)| format!("mode {old} → {new}")),
        (file.stage != Stage::Committed).then(|| format!("{:?}", file.stage).to_lowercase()),
        (shows_beads && !file.beads.is_empty()).then(|| format!("by {}", joined(&file.beads))),
    ];
    remarks.into_iter().flatten().collect()
}
