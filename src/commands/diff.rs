//! `diff`: the change as a patch.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Body, Command, Console, Output};
use crate::change::is_lock_file;
use crate::git::RepoPath;
use crate::model::changed_file::{NotShown, Omitted, not_utf8};
use crate::render::{NamedSchema, Page, View};
use crate::support::decode;
use crate::support::error::{Error, Result};
use crate::workspace::Workspace;
use crate::workspace::brief::listing;
use crate::workspace::selection::{Paths, Selection};
use crate::workspace::subject::Subject;

/// Print the change as a patch, with the account cut out
#[derive(clap::Args)]
pub struct DiffArgs {
    #[command(flatten)]
    selection: Selection,
    /// Show N lines of context
    #[arg(short = 'U', long, value_name = "N")]
    unified: Option<u16>,
    /// Show the whole function around each edit
    #[arg(short = 'W', long)]
    function_context: bool,
    /// Ignore white space; the patch may then not apply
    #[arg(short = 'w', long)]
    ignore_all_space: bool,
    /// Count each file's changed lines, and print no patch
    #[arg(long, conflicts_with_all = ["unified", "function_context"])]
    stat: bool,
    #[command(flatten)]
    paths: Paths,
}

impl Command for DiffArgs {
    const SCHEMAS: &[NamedSchema] = &[NamedSchema::of::<Diff>()];

    fn run(self, workspace: &Workspace, console: &dyn Console) -> Result<Output> {
        let subject = Subject::for_brief(workspace, &self.paths.narrowing(&self.selection))?;
        let change = subject.measured()?;
        let mut listing = listing::with_roles(&subject, change)?;
        if change.part.is_none() && !self.stat {
            // Lock files would bury the code. A path asks for one, and so does the brief's `--patch`.
            let locks = listing.iter_mut().filter(|file| is_lock_file(&file.path));
            locks.for_each(|file| _ = file.omitted.get_or_insert(Omitted::Generated));
        }
        let context = format!("-U{}", self.unified.unwrap_or(3));
        let mut options = vec![if self.stat { "--stat" } else { &context }];
        options.extend(self.function_context.then_some("-W"));
        options.extend(self.ignore_all_space.then_some("-w"));
        let patch = change.patch_with(listing.iter(), &options)?;

        let mut warnings = subject.all_warnings();
        warnings.extend(subject.project.policy.problem.iter().map(Error::to_string));
        warnings.extend(
            change.left_out.iter().map(|file| format!("left out: {} ({})", file.path, file.reason)),
        );
        if !console.wants_json() {
            warnings.extend(patch.not_shown.iter().map(ToString::to_string));
            warnings.extend(patch.not_utf8.iter().map(not_utf8));
        }
        if change.files.is_empty() {
            warnings.push("nothing differs from the base".to_owned());
        }
        if !console.wants_json() && !console.writes_to_person() {
            return Ok(Output::new(Body::Data(patch.text)).warnings(warnings));
        }
        let diff = Diff {
            change_id: change.id.clone(),
            patch: decode::lossy(&patch.text),
            not_shown: patch.not_shown,
            not_utf8: patch.not_utf8,
        };
        Ok(Output::reading(diff).warnings(warnings))
    }
}

/// The change as a patch.
#[derive(Serialize, JsonSchema)]
pub struct Diff {
    pub change_id: String,
    /// Bytes that are not UTF-8 are replaced here, and kept in the text output.
    pub patch: String,
    pub not_shown: Vec<NotShown>,
    /// The files in which bytes were replaced.
    pub not_utf8: Vec<RepoPath>,
}

impl View for Diff {
    const SCHEMA: &'static str = "diff";

    fn write(&self, page: &mut Page) {
        page.patch(&self.patch);
    }
}
