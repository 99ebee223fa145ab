//! What `reply` and `waive` share: finding the finding, and recording words about it.

use std::collections::BTreeSet;
use std::rc::Rc;

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::raised::Raised;
use crate::model::record::{Record, RecordKind, Remark};
use crate::model::rounds::{OpenFinding, Tracked};
use crate::render::{FAINT, PLAIN, Page, STRONG};
use crate::support::error::{Error, Result};
use crate::support::next::Next;
use crate::support::text::{clipped, joined};
use crate::workspace::Workspace;
use crate::workspace::brief::earlier_rounds;
use crate::workspace::selection::Selection;
use crate::workspace::signing::{SignFlag, Writer};
use crate::workspace::subject::Subject;

/// The fewest characters of an id, after `f-`, that can stand for it.
const SHORTEST_ID: usize = 4;

/// The flags that say who writes a record.
#[derive(Clone, clap::Args)]
pub struct WriterFlags {
    /// Who is recorded [default: BEADS_ACTOR, BD_ACTOR, bd's actor setting, git's user]
    #[arg(long, value_name = "NAME")]
    pub reviewer: Option<String>,
    #[command(flatten)]
    pub sign: SignFlag,
}

impl WriterFlags {
    pub fn writer(&self, subject: &Subject) -> Result<Writer> {
        Writer::new(subject, self.reviewer.as_deref(), self.sign)
    }

    /// For a record that is worth nothing without the signature that the project requires.
    pub fn writer_with_key(&self, subject: &Subject) -> Result<Writer> {
        let writer = self.writer(subject)?;
        match &writer.warning {
            None => Ok(writer),
            Some(why) => Err(Error::refused(format!("nothing was recorded: {why}"))
                .then(Next::ours("check the set-up", ["doctor"]))),
        }
    }
}

/// Parses the value of `-m`.
pub fn words(text: &str) -> Result<String, &'static str> {
    match text.trim() {
        "" => Err("it is empty; say why"),
        text => Ok(crate::support::text::with_lf(text.to_owned())),
    }
}

/// The hint to publish a new record, where there is a remote.
pub fn publish(workspace: &Workspace) -> Option<Next> {
    workspace.config().default_remote().map(|_| Next::ours("publish it", ["sync"]))
}

/// A finding that nobody has closed, and the work that it is about.
pub struct Target<'w> {
    pub subject: Subject<'w>,
    pub finding: OpenFinding,
    /// `None` for one that holds nothing up, such as a NIT.
    pub open: Option<Tracked>,
    /// The last verdict that lists it.
    pub verdict: Rc<Record>,
}

impl<'w> Target<'w> {
    /// `typed` is the finding's id, or the start of it.
    pub fn find(workspace: &'w Workspace, selection: &Selection, typed: &str) -> Result<Self> {
        let subject = Subject::open(workspace, selection)?;
        let list = subject.next("list the findings", "feedback");
        let tied = subject.work()?.into_iter().flat_map(|work| work.history.verdicts());
        let Some((verdict, id)) = last_listing(subject.history()?.verdicts().chain(tied), typed)?
        else {
            let (items, typed) = (joined(subject.ids()), clipped(typed, 40));
            return Err(Error::not_found(format!("{items} has no finding {typed}")).then(list));
        };
        let tracked = subject.tracked()?.into_iter().find(|tracked| tracked.raised.id == id);
        let dismissal = tracked.as_ref().and_then(|tracked| tracked.dismissal.clone());
        let open = tracked.filter(|tracked| tracked.is_open);
        let others = earlier_rounds::other_findings(&subject, &verdict)?;
        let other = others.into_iter().find(|other| other.id == id);
        let Some(finding) = open.as_ref().map(Tracked::listed).or(other) else {
            let why = match dismissal {
                Some(dismissal) => format!("{} {} it", dismissal.reason.by, dismissal.how),
                None => "it needs no answer any more".to_owned(),
            };
            return Err(Error::refused(format!("{id} is not open: {why}")).then(list));
        };
        Ok(Target { subject, finding, open, verdict })
    }

    /// A record that says nothing yet. It is about the same items and change as the finding's
    /// verdict, so that it is found wherever that verdict is.
    pub fn new_record(&self, writer: &Writer) -> Result<Record> {
        let record = self.subject.new_record(RecordKind::Checks, writer)?;
        let mut follows = BTreeSet::from_iter(record.follows.iter().cloned());
        let raised_in = self.open.iter().flat_map(|finding| &finding.raised_in);
        follows.extend(raised_in.chain([&self.verdict]).map(|verdict| verdict.id.clone()));
        let Record { items, assignment, base, head, tree, change_id, files, round, .. } =
            Record::clone(&self.verdict);
        let (follows, commits) = (follows.into_iter().collect(), Vec::new());
        Ok(Record {
            items,
            assignment,
            base,
            head,
            tree,
            commits,
            change_id,
            files,
            round,
            follows,
            ..record
        })
    }

    pub fn remark(&self, text: &str) -> Remark {
        Remark { finding: self.finding.id.clone(), text: text.to_owned() }
    }

    pub fn recorded(&self, record: Record, text: String) -> Recorded {
        Recorded {
            items: record.items,
            record: record.id,
            by: record.reviewer.name,
            signed: record.signature.is_some(),
            finding: self.finding.clone(),
            text,
        }
    }
}

/// The whole id of the finding that `typed` names, and the last of `verdicts` that lists it.
fn last_listing<'a>(
    verdicts: impl Iterator<Item = &'a Rc<Record>>,
    typed: &str,
) -> Result<Option<(Rc<Record>, String)>> {
    let start = typed.trim().trim_start_matches("f-");
    let is_named = |raised: &&Raised| {
        start.len() >= SHORTEST_ID && raised.id.trim_start_matches("f-").starts_with(start)
    };
    let mut found: Option<(Rc<Record>, String)> = None;
    for verdict in verdicts {
        let whole = verdict.whole_change_finding();
        for Raised { id, .. } in verdict.findings().iter().chain(&whole).filter(is_named) {
            if let Some((_, other)) = found.filter(|(_, other)| other != id) {
                return Err(Error::new(format!("{typed} may be {other} or {id}; give all of it")));
            }
            found = Some((Rc::clone(verdict), id.clone()));
        }
    }
    Ok(found)
}

/// A reply or a waiver that is now in the ledger.
#[derive(Serialize, JsonSchema)]
pub struct Recorded {
    pub items: Vec<String>,
    /// The record's id.
    pub record: String,
    pub by: String,
    pub signed: bool,
    /// As it was before this record.
    pub finding: OpenFinding,
    /// The reply, or the waiver's reason.
    pub text: String,
}

impl Recorded {
    pub fn write(&self, opening: &str, page: &mut Page) {
        let Recorded { finding, by, .. } = self;
        let what = format!(" — {}: {}, by {by}", joined(&self.items), finding.id);
        page.row(&[(STRONG, opening), (PLAIN, &what)]);
        let text = clipped(&finding.text, 160);
        page.styled(FAINT, format_args!("{}  {}  {text}", finding.severity, finding.place()));
    }
}
