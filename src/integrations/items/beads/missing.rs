//! What to say of a bead that no export has.

use super::commits::split_id;
use super::export::Export;
use super::locations::package_of;
use super::tracker::Tracker;
use crate::git::RepoPath;
use crate::support::error::Error;
use crate::support::next::Next;
use crate::support::text;

/// False for `task-9` beside the beads `shop-1` and `shop-2`. True where the exports cannot tell.
pub fn may_be_an_id(tracker: &Tracker, name: &str) -> bool {
    let Ok(exports) = tracker.every_export() else { return true };
    exports.iter().all(|export| export.ids().next().is_none())
        || exports.iter().any(|export| export.damage().is_some() || has_prefix_of(export, name))
        || split_id(name).is_some_and(|(it, _)| tracker.configured_prefix().as_deref() == Some(it))
        || nearest_id(&exports, name).is_some()
}

fn has_prefix_of(export: &Export, id: &str) -> bool {
    let Some((prefix, _)) = split_id(id) else { return false };
    export.ids().filter_map(split_id).any(|(other, _)| other == prefix)
}

/// The id that `name` may be a slip for.
fn nearest_id<'a>(exports: &[&'a Export], name: &str) -> Option<&'a str> {
    text::nearest(name, exports.iter().flat_map(|export| export.ids()))
        .filter(|id| strsim::damerau_levenshtein(name, id) <= 2)
}

/// The export that a bead with this id would be in: the first with its prefix, or else the nearest.
fn export_for<'a>(exports: &[&'a Export], id: &str) -> Option<&'a Export> {
    exports.iter().find(|export| has_prefix_of(export, id)).or(exports.first()).copied()
}

/// The command that writes an export, and where to run it: `bd` finds its tracker from there.
pub struct ExportCommand {
    /// From the folder in which it runs.
    path: RepoPath,
    /// ` in apps/till/`, or nothing if the user stands there.
    place: String,
}

impl ExportCommand {
    pub fn in_words(&self) -> String {
        format!("run `{}`{} and commit it", self.next().command_line(), self.place)
    }

    fn next(&self) -> Next {
        let why = format!("write the export{}, then commit it", self.place);
        Next::new(why, ["bd", "export", "-o", &self.path.to_string()])
    }
}

impl Tracker {
    /// For the export that should have the bead `id`.
    pub fn export_command(&self, id: &str) -> ExportCommand {
        let exports = self.every_export().unwrap_or_default();
        // An export outside the repository, as under `BEADS_DIR`, is not the one to commit.
        let known = export_for(&exports, id).filter(|export| !export.path.parent().is_root());
        let path = known.map_or_else(|| self.first_candidate(), |export| export.path.clone());
        let package = package_of(&path);
        let place = match package.is_root() {
            _ if package == self.here => String::new(),
            true => " at the repository's root".to_owned(),
            false => format!(" in {package}/"),
        };
        let from_there = path.bytes().strip_prefix(package.join("").bytes()).map(RepoPath::new);
        ExportCommand { path: from_there.unwrap_or(path), place }
    }

    pub fn not_found(&self, name: &str) -> Error {
        let write = self.export_command(name).next();
        let exports = match self.every_export() {
            Ok(exports) => exports,
            Err(error) => return error,
        };
        let Some(export) = export_for(&exports, name) else {
            let keep = |why: &str, key: &str| Next::new(why, ["bd", "config", "set", key, "true"]);
            let message =
                "no tracker export at head, at the base, on a sync branch or in the working tree";
            return Error::not_found(message)
                .then(write)
                .then(keep("keep it current", "export.auto"))
                .then(keep("and stage it", "export.git-add"));
        };
        let mut message =
            format!("no such bead: {name} is not in {}, or in any other export", export.path);
        for damage in exports.iter().filter_map(|export| export.damage()) {
            if !message.contains(&damage) {
                message += &format!("; {damage}");
            }
        }
        let mut error = Error::not_found(message);
        let close = nearest_id(&exports, name);
        error.next.extend(close.map(|id| Next::ours("the nearest id", ["show", id])));
        error.then(write)
    }
}
