//! The records that are no verdicts, and who signed any record.

use std::collections::HashMap;
use std::rc::Rc;

use schemars::JsonSchema;
use serde::Serialize;

use crate::gate::rights;
use crate::ledger::Key;
use crate::model::record::{Proof, Record, RecordKind};
use crate::model::rounds::Tracked;
use crate::model::verdict::Route;
use crate::render::{FAINT, PLAIN, Page, STRONG, WARN};
use crate::support::error::Result;
use crate::support::text;
use crate::workspace::subject::Subject;

#[derive(Serialize, JsonSchema)]
pub struct Signature {
    /// Whether the record has a signature. It is checked only where the project names signers.
    pub signed: bool,
    /// The principal whom the project's signers list for its key.
    pub signed_by: Option<String>,
    /// Why it lacks the signature that the project requires.
    pub signature_problem: Option<String>,
}

impl Signature {
    pub fn of(record: &Record) -> Signature {
        let (signed_by, signature_problem) = match record.proof.clone() {
            Proof::NotAsked => (None, None),
            Proof::SignedBy(principal) => (Some(principal), None),
            Proof::Lacking(why) => (None, Some(why)),
        };
        Signature { signed: record.signature.is_some(), signed_by, signature_problem }
    }

    pub fn write(&self, page: &mut Page) {
        match (&self.signed_by, &self.signature_problem) {
            (Some(principal), _) => page.line(format_args!("  signed by {principal}")),
            (_, Some(why)) => page.styled(WARN, format_args!("  {why}")),
            _ if self.signed => page.line("  signed; not checked, as the project names no signers"),
            _ => {}
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct OtherRecord {
    pub id: String,
    pub kind: Kind,
    pub time: String,
    pub by: String,
    pub change_id: String,
    /// The id of the finding that a reply or a waiver is about.
    pub finding: Option<String>,
    /// The reply, the reason, or the commands that were run.
    pub text: String,
    /// Why the project does not accept a waiver or a bypass.
    pub void_because: Option<String>,
    #[serde(flatten)]
    pub signature: Signature,
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Reply,
    Waiver,
    Bypass,
    Checks,
}

/// Oldest first, and without the bypasses that a review has made good.
pub fn all(subject: &Subject) -> Result<Vec<OtherRecord>> {
    let history = subject.history()?;
    let others: Vec<&Rc<Record>> =
        history.records().filter(|record| record.kind == RecordKind::Checks).collect();
    if others.is_empty() {
        return Ok(Vec::new());
    }
    let changes = others.iter().map(|record| Key::Change(record.change_id.clone()));
    let of_any_item = subject.trusted(subject.workspace.ledger()?.history_under(changes)?)?;
    // The history has lost the checks that passed unsigned. The log shows that they were recorded.
    let as_written = subject
        .workspace
        .ledger()?
        .records(others.iter().map(|it| Key::Change(it.change_id.clone())))?;
    let as_written: HashMap<&str, &Record> =
        as_written.iter().map(|it| (it.id.as_str(), &**it)).collect();
    let tracked = subject.tracked()?;
    let mut listed = Vec::new();
    for record in others {
        let mut verdicts = history.verdicts().chain(of_any_item.verdicts());
        if record.bypass.is_none() || !verdicts.any(|pass| makes_good(subject, pass, record)) {
            let written = as_written.get(record.id.as_str()).copied().unwrap_or(record);
            listed.push(OtherRecord::of(subject, record, written, &tracked));
        }
    }
    Ok(listed)
}

/// Whether `pass` counts, and is about every edit that `bypass` let through. It may be about more,
/// such as a repair of those edits, if it starts where they did and came later.
fn makes_good(subject: &Subject, pass: &Record, bypass: &Record) -> bool {
    let is_trusted = !matches!(pass.proof, Proof::Lacking(_))
        && rights::is_independent_enough(&subject.project.policy.requirements(), pass);
    let covers_it = bypass.files.iter().all(|step| {
        pass.step_on(&step.path).is_some_and(|passed| {
            passed.fingerprint == step.fingerprint
                || (passed.from() == step.from() && pass.time > bypass.time)
        })
    });
    pass.is(Route::Accept) && is_trusted && covers_it
}

impl OtherRecord {
    fn of(
        subject: &Subject,
        trusted: &Record,
        written: &Record,
        tracked: &[Tracked],
    ) -> OtherRecord {
        let remark = written.reply.as_ref().or(written.waiver.as_ref());
        let (kind, text) = match (remark, &written.bypass) {
            (Some(reply), _) if written.reply.is_some() => (Kind::Reply, reply.text.clone()),
            (Some(waiver), _) => (Kind::Waiver, waiver.text.clone()),
            (None, Some(reason)) => (Kind::Bypass, reason.clone()),
            (None, None) => {
                let runs = written.results.iter();
                let runs = runs.map(|run| format!("{}: {}", run.outcome(), run.command));
                (Kind::Checks, text::joined(runs))
            }
        };
        let signature = Signature::of(trusted);
        let is_refused = || {
            let mut findings = tracked
                .iter()
                .filter(|it| remark.is_some_and(|remark| remark.finding == it.raised.id));
            findings.any(|it| {
                rights::refusal(&subject.project.policy.requirements(), trusted, it).is_some()
            })
        };
        let void_because = match kind {
            Kind::Reply | Kind::Checks => None,
            _ if signature.signature_problem.is_some() => Some("it has no good signature"),
            Kind::Waiver if is_refused() => Some("it is not independent"),
            Kind::Bypass if !subject.project.settings().require.bypass => {
                Some("the project does not allow bypasses")
            }
            _ => None,
        };
        OtherRecord {
            id: trusted.id.clone(),
            kind,
            time: trusted.time.clone(),
            by: trusted.reviewer.name.clone(),
            change_id: trusted.change_id.clone(),
            finding: remark.map(|remark| remark.finding.clone()),
            text,
            void_because: void_because.map(str::to_owned),
            signature,
        }
    }

    pub fn write(&self, page: &mut Page) {
        let finding = self.finding.as_deref().unwrap_or_default();
        let (style, what) = match self.kind {
            Kind::Reply => (STRONG, format!("reply to {finding}")),
            Kind::Waiver => (STRONG, format!("waiver of {finding}")),
            Kind::Bypass => (WARN, "bypassed, and not reviewed since".to_owned()),
            Kind::Checks => (STRONG, "checks".to_owned()),
        };
        page.row(&[
            (PLAIN, "  "),
            (style, &what),
            (PLAIN, &format!("  by {}", self.by)),
            (FAINT, &format!("  {}", super::to_the_minute(&self.time))),
        ]);
        page.quote(&self.text);
        self.signature.write(page);
        if let Some(why) = &self.void_because {
            page.styled(WARN, format_args!("  it does not count: {why}"));
        }
    }
}
