//! The change as a patch, with the account cut out.

use std::collections::HashMap;

use super::{Change, Visible};
use crate::git::{Overlay, Repo, RepoPath, Scratch, Stage, patch};
use crate::model::changed_file::{ChangedFile, NotShown, Omitted};
use crate::model::role::{Role, role_of};
use crate::support::decode;
use crate::support::error::Result;
use crate::support::next::Next;

#[derive(Clone, Debug, Default)]
pub struct Patch {
    pub text: Vec<u8>,
    pub not_shown: Vec<NotShown>,
    /// The files whose lines in `text` are not UTF-8.
    pub not_utf8: Vec<RepoPath>,
    /// The two versions of its files.
    pub(super) old: Overlay,
    pub(super) new: Overlay,
}

impl Patch {
    /// git's patch between the visible versions of some files.
    pub fn between<'a>(
        repo: &Repo,
        files: impl Iterator<Item = (&'a RepoPath, Option<Visible>, Option<Visible>)>,
        binary: bool,
    ) -> Result<Patch> {
        let option = if binary { "--binary" } else { "-p" };
        Patch::in_reading_order(repo, files, &[option], role_of)
    }

    fn in_reading_order<'a>(
        repo: &Repo,
        files: impl Iterator<Item = (&'a RepoPath, Option<Visible>, Option<Visible>)>,
        options: &[&str],
        role: impl Fn(&RepoPath) -> Role,
    ) -> Result<Patch> {
        let (mut old, mut new) = (Overlay::new(), Overlay::new());
        for (path, was, is) in files {
            old.insert(path.clone(), was.map(|side| side.shown));
            new.insert(path.clone(), is.map(|side| side.shown));
        }
        let whole = Scratch::new(repo)?.patch(old.clone(), new.clone(), options)?;
        if options.contains(&"--stat") {
            return Ok(Patch { text: whole, ..Patch::default() });
        }
        let mut by_file = Vec::from_iter(patch::files(&whole));
        by_file.sort_by_cached_key(|(file, _)| role(&file.path));
        let mut patch = Patch { old, new, ..Patch::default() };
        for (file, text) in by_file {
            if decode::decode(text).is_lossy {
                patch.not_utf8.push(file.path);
            }
            patch.text.extend(text);
        }
        Ok(patch)
    }
}

impl Change {
    /// The patch for some lines of [`Change::listing`].
    pub fn patch<'a>(&self, listed: impl Iterator<Item = &'a ChangedFile>) -> Result<Patch> {
        self.patch_with(listed, &["-p"])
    }

    /// The same with some options of `git diff`.
    pub fn patch_with<'a>(
        &self,
        listed: impl Iterator<Item = &'a ChangedFile>,
        options: &[&str],
    ) -> Result<Patch> {
        let mut not_shown = Vec::new();
        let mut shown = Vec::new();
        let mut roles = HashMap::new();
        for file in listed {
            let left = |reason: &str, show| NotShown {
                path: file.path.clone(),
                reason: reason.to_owned(),
                show,
            };
            match file.omitted {
                _ if !file.judged => {
                    not_shown.push(left("account, withheld until a verdict", None))
                }
                Some(why) => not_shown.push(left(
                    &self.reason(file, why)?,
                    (!file.withheld).then(|| self.command_showing(file)),
                )),
                None => {
                    let parts = if file.only_ticks { "ticks" } else { "account sections" };
                    let reason = format!("only its {parts}, which are blank");
                    not_shown.extend(file.withheld.then(|| left(&reason, None)));
                    if let Some(size) = file.lfs_size {
                        not_shown.push(left(&format!("its {size} bytes are in Git LFS, and the patch has only the pointer"), None));
                    }
                    roles.insert(&file.path, file.role);
                    shown.extend(file.paths().filter_map(|path| self.file(path)));
                }
            }
        }
        let patch = Patch::in_reading_order(
            &self.repo,
            shown.into_iter().map(|file| (file.path(), file.old, file.new)),
            options,
            |path| roles.get(path).copied().unwrap_or_default(),
        )?;
        Ok(Patch { not_shown, ..patch })
    }

    /// git takes UTF-16 text for binary, but a reviewer should know that it can be read.
    fn reason(&self, listed: &ChangedFile, why: Omitted) -> Result<String> {
        if why == Omitted::Binary
            && let Some(version) = self.file(&listed.path).and_then(|file| file.new.or(file.old))
            && let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] = self.repo.blob(version.shown.id)?[..]
        {
            return Ok("binary to git: it is UTF-16 text, not UTF-8".to_owned());
        }
        Ok(why.to_string())
    }

    fn command_showing(&self, file: &ChangedFile) -> Next {
        let diff = Next::new("show it", ["git", "diff", "--binary"]);
        match (file.stage, self.repo.root()) {
            (Stage::Untracked, Some(root)) => {
                let path = root.join(file.path.on_disk());

                diff.with(["--no-index", "--", "/dev/null", &self.repo.shown(&path)])
            }
            (stage, _) => {
                let head = (stage == Stage::Committed).then_some(self.head);
                diff.with(
                    [Some(self.base), head]
                        .iter()
                        .flatten()
                        .map(|id| id.to_string()[..12].to_owned()),
                )
                .with(["--"])
                .with(file.paths().map(RepoPath::pathspec))
            }
        }
    }
}
