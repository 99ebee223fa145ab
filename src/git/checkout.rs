//! A new repository that holds a few trees of ours and nothing else.

use std::path::Path;

use super::{Edits, Git, Oid, Scratch};
use crate::support::error::Result;

impl Scratch<'_> {
    /// Makes the empty `folder` a repository with one commit per tree, tagged with its name, and
    /// checks out the last. Only the objects of those trees are copied.
    pub fn check_out(&self, folder: &Path, trees: &[(&str, Edits)]) -> Result<()> {
        let format = format!("--object-format={}", self.source.gix.object_hash());
        let init = Git::isolated(
            folder,
            ["init", "--quiet", "--template=", "--initial-branch=review", &format],
        )
        .start()?;
        let mut tip: Option<Oid> = None;
        let mut refs = String::new();
        for (name, edits) in trees {
            let commit = self.commit(self.tree(edits)?, tip, name)?;
            refs += &format!("create refs/tags/{name} {commit}\n");
            tip = Some(commit);
        }
        let Some(tip) = tip else { return Ok(()) };
        // Packed in the source repository, so that a partial clone can fetch what it lacks.
        let pack = self.source.git([
            "pack-objects",
            "--quiet",
            "--revs",
            "--stdout",
            "--delta-base-offset",
        ]);
        let pack = pack.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", self.folder.path().join("objects"));
        let (pack, objects) = pack.input(format!("{tip}\n")).patient().stream()?;
        init.finish()?;
        let received = Git::isolated(folder, ["index-pack", "--stdin"]).patient().reading(objects);
        pack.finish().and(received)?;
        refs += &format!("create refs/heads/review {tip}\n");
        let tags =
            Git::isolated(folder, ["-c", "core.logAllRefUpdates=false", "update-ref", "--stdin"])
                .input(refs)
                .start()?;
        Git::isolated(folder, ["read-tree", "--reset", "-u", &tip.to_string()]).patient().run()?;
        tags.finish().map(drop)
    }
}
