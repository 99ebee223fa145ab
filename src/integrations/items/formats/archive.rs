//! The folders to which finished items are moved.

use crate::git::RepoPath;

/// A folder to which finished items are moved.
pub struct Archive {
    from: &'static str,
    /// A glob.
    pub to: &'static str,
    /// Whether the item's folder gains a date there, as in `2026-01-31-round`.
    is_dated: bool,
}

impl Archive {
    pub const fn of(from: &'static str, to: &'static str) -> Archive {
        Archive { from, to, is_dated: false }
    }

    pub const fn dated(self) -> Archive {
        Archive { is_dated: true, ..self }
    }

    /// Where a path in this archive lay before.
    pub fn original(&self, path: &RepoPath) -> Option<RepoPath> {
        let (parts, depth) = (path.parts().collect::<Vec<_>>(), self.to.split('/').count());
        let (folder, rest) = parts.split_at_checked(depth).filter(|(_, rest)| !rest.is_empty())?;
        if !RepoPath::new(folder.join(&b'/')).matches(self.to) {
            return None;
        }
        let rest = rest.join(&b'/');
        let has_date =
            RepoPath::new(parts[depth]).matches("[12][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]-?*");
        let date = if self.is_dated && has_date { "2026-01-31-".len() } else { 0 };
        Some(RepoPath::new(self.from).join(&rest[date..]))
    }
}
