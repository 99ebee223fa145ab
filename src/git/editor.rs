//! The editor that git would start for a commit message.

use std::path::Path;
use std::process::{Command, Stdio};

use super::Git;
use crate::support::error::{Context, Error, Result};
use crate::support::next::Next;
use crate::support::process;

/// A shell command, to which the file's path is added.
pub struct Editor(String);

impl Editor {
    /// From `GIT_EDITOR`, `core.editor`, `VISUAL` or `EDITOR`.
    pub fn configured(cwd: &Path) -> Result<Editor> {
        let command = Git::new(cwd, ["var", "GIT_EDITOR"]).line();
        command.map(Editor).map_err(|_| choose_one("git knows no editor here".to_owned()))
    }

    /// Waits until the editor ends. What it prints goes to `screen`.
    pub fn edit(&self, file: &Path, cwd: &Path, screen: Stdio) -> Result<()> {
        let Editor(editor) = self;
        // Ctrl-C in the editor is the editor's to handle.
        process::check_interrupt()?;
        let mut command = Command::new("sh");
        command.args(["-c", &format!("{editor} \"$@\""), editor]).arg(file);
        let status = command.current_dir(cwd).stdout(screen).status().context("cannot start sh")?;
        match status.code() {
            Some(0) => Ok(()),
            Some(126 | 127) => Err(choose_one(format!("cannot start the editor `{editor}`"))),
            Some(code) => Err(Error::new(format!("the editor `{editor}` exited with {code}"))),
            None => Err(Error::new(format!("the editor `{editor}` was killed"))),
        }
    }
}

fn choose_one(message: String) -> Error {
    Error::new(message).then(Next::new("name yours", ["git", "config", "core.editor", "PROGRAM"]))
}
