//! `show`: the brief, or with `--release` the account.

mod change_list;
pub mod project_rules;
mod reachable;
mod related;
pub mod release;
mod specification;
pub mod view;

use super::{Command, Console, Output};
use crate::model::account::Release;
use crate::model::brief::Brief;
use crate::render::NamedSchema;
use crate::support::error::Result;
use crate::support::next::Next;
use crate::support::text;
use crate::workspace::brief::BriefOptions;
use crate::workspace::selection::{Paths, Selection};
use crate::workspace::subject::Subject;
use crate::workspace::{Workspace, base_suggestions, checks};

/// Print the brief, or with --release the author's account
#[derive(clap::Args)]
pub struct ShowArgs {
    #[command(flatten)]
    selection: Selection,
    /// Append the patch, which makes the output a reviewer's whole input
    #[arg(long)]
    patch: bool,
    /// Leave out the commits' subjects too
    #[arg(long)]
    blind: bool,
    /// Print the author's account, once a verdict is recorded
    #[arg(long, conflicts_with_all = ["patch", "blind"])]
    release: bool,
    /// With --release: who is asking, while a second reviewer is awaited
    #[arg(long, value_name = "NAME", requires = "release")]
    reviewer: Option<String>,
    #[command(flatten)]
    paths: Paths,
}

impl Command for ShowArgs {
    const SCHEMAS: &[NamedSchema] = &[NamedSchema::of::<Brief>(), NamedSchema::of::<Release>()];

    fn run(self, workspace: &Workspace, console: &dyn Console) -> Result<Output> {
        let selection = self.paths.narrowing(&self.selection);
        if self.release {
            return release::output(
                &Subject::open(workspace, &selection)?,
                self.reviewer.as_deref(),
            );
        }
        let subject = Subject::for_brief(workspace, &selection)?;
        let options =
            BriefOptions { patch: self.patch, blind: self.blind, ..BriefOptions::default() };
        let brief = crate::workspace::brief::gather(&subject, options)?;
        let (findings, warnings) = (brief.findings.clone(), brief.details.warnings.clone());
        let next = after_brief(&subject, &brief, console)?;
        Ok(Output::reading(brief)
            .findings(findings)
            .warnings(subject.all_warnings())
            .warnings(warnings)
            .next(next))
    }
}

/// What to run after reading the brief.
fn after_brief(subject: &Subject, brief: &Brief, console: &dyn Console) -> Result<Vec<Next>> {
    let change = match &subject.change {
        Ok(change) => change,
        Err(why) => return Ok(why.next.clone()),
    };
    let mut next = base_suggestions::all(subject, change)?;
    let others = &subject.passed_over.named_by_commits;
    if !others.is_empty() {
        let why =
            format!("the commits also name {}; to review them together", text::some_of(others, 10));
        next.push(
            Next::ours(why, ["show"])
                .with(subject.item_arguments())
                .with(others)
                .with(subject.selection.flags()),
        );
    }
    if change.is_empty() {
        return Ok(next);
    }
    next.extend(brief.details.patch.is_none().then(|| subject.next("read the change", "diff")));
    next.extend(checks::verify_first(subject)?);
    let verdict = |why| subject.next(why, "verdict").with(["--change", &change.id]);
    if console.reads_from_person() && console.writes_to_person() && !console.wants_json() {
        next.push(subject.next("review it in the browser", "open"));
        next.push(verdict("or in your editor; --approve and --reject need none").with(["--edit"]));
    } else {
        let why =
            "record your verdict: open it with REVIEW PASSED:, REVIEW ISSUES: or REVIEW FINDINGS:";
        next.push(verdict(why).with(["-F", "-"]));
    }
    next.push(subject.next("then read the author's account", "show").with(["--release"]));
    Ok(next)
}
