//! The change as a patch, with the account cut out.

use super::{Change, Visible};
use crate::git::{Overlay, Repo, RepoPath, Scratch, Stage};
use crate::model::changed_file::{ChangedFile, NotShown};
use crate::support::error::Result;
use crate::support::next::Next;

#[derive(Clone, Debug, Default)]
pub struct Patch {
    pub text: Vec<u8>,
    pub not_shown: Vec<NotShown>,
}

impl Patch {
    /// git's patch between the visible versions of some files.
    pub fn between<'a>(
        repo: &Repo,
        files: impl Iterator<Item = (&'a RepoPath, Option<Visible>, Option<Visible>)>,
        binary: bool,
    ) -> Result<Vec<u8>> {
        let (mut old, mut new) = (Overlay::new(), Overlay::new());
        for (path, was, is) in files {
            old.insert(path.clone(), was.map(|side| side.shown));
            new.insert(path.clone(), is.map(|side| side.shown));
        }
        Scratch::new(repo)?.patch(old, new, binary)
    }
}

impl Change {
    /// The patch for some lines of [`Change::listing`].
    pub fn patch<'a>(&self, listed: impl Iterator<Item = &'a ChangedFile>) -> Result<Patch> {
        let mut not_shown = Vec::new();
        let mut shown = Vec::new();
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
                    &why.to_string(),
                    (!file.withheld).then(|| self.command_showing(file)),
                )),
                None => {
                    not_shown.extend(
                        file.withheld
                            .then(|| left("only its account sections, which are blank", None)),
                    );
                    shown.extend(file.paths().filter_map(|path| self.file(path)));
                }
            }
        }
        let text = Patch::between(
            &self.repo,
            shown.into_iter().map(|file| (file.path(), file.old, file.new)),
            false,
        )?;
        Ok(Patch { text, not_shown })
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
