//! A `TICKET.json` beside a bead: its request, criteria, file scope and checks.

use std::path::PathBuf;
use std::rc::Rc;

use serde::Deserialize;
use serde_json::Value;

use super::{Beo, evidence, worktree};
use crate::git::{Files, RepoPath};
use crate::integrations::items::account_files::{AccountFiles, RedactionRule};
use crate::integrations::items::assignment_file::AssignmentFile;
use crate::integrations::items::item_source::{ItemName, ItemReader, ItemSource};
use crate::integrations::protocols::protocol::Protocol;
use crate::model::account::{Part, Redaction};
use crate::model::finding::FindingKind;
use crate::model::item::{Check, FileScope, Item, ItemKind, Wording};
use crate::support::error::{Error, Result};
use crate::support::lookup::Lookup;
use crate::support::{decode, text};

const ARTIFACTS: &str = ".beads/artifacts";
const TICKET: &str = "TICKET.json";

const PHASES_OF_REVIEW: [&str; 2] = ["executed", "reviewing"];
const OTHER_PHASES: [&str; 6] =
    ["planned", "approved", "executing", "reviewed", "blocked", "abandoned"];

/// What a ticket adds to its bead.
pub struct Ticket {
    pub folder: RepoPath,
    /// In an isolated worktree: the main checkout, in which `folder` really lies.
    pub shared_checkout: Option<PathBuf>,
    pub strict: bool,
    pub worktree_isolation: bool,
    pub changed_since_approval: bool,
}

#[derive(PartialEq, Deserialize)]
struct TicketFile {
    request: String,
    done_criteria: Vec<String>,
    scope: TicketScope,
    #[serde(default)]
    mode: TicketMode,
    strict: Option<Strict>,
    #[serde(default)]
    risk: Value,
    #[serde(default)]
    human_gates: Value,
}

/// Any other word is an error: read as "not strict", it would spare the second reviewer.
#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum TicketMode {
    Quick,
    #[default]
    Standard,
    Strict,
}

#[derive(PartialEq, Deserialize)]
struct Strict {
    #[serde(default)]
    worktree_isolation: bool,
    /// Kept so that an edit to it shows.
    #[serde(flatten)]
    rest: Value,
}

#[derive(PartialEq, Deserialize)]
struct TicketScope {
    files: FileScope,
    #[serde(default)]
    generated_outputs: Vec<String>,
    #[serde(default)]
    verify: Verify,
    behaviour_gate: Option<BehaviourGate>,
}

#[derive(Default, PartialEq, Deserialize)]
struct Verify {
    commands: Vec<String>,
}

#[derive(PartialEq, Deserialize)]
struct BehaviourGate {
    command: String,
}

impl TicketFile {
    fn parse(text: &str) -> Result<TicketFile, String> {
        let mut json = serde_json::Deserializer::from_str(text);
        let mut ticket: TicketFile = serde_path_to_error::deserialize(&mut json)
            .map_err(|cause| format!("is not a ticket: {cause}"))?;
        json.end().map_err(|cause| format!("is not a ticket: {cause}"))?;
        let TicketScope { files, generated_outputs, .. } = &mut ticket.scope;
        [&mut files.allow, &mut files.forbid, generated_outputs]
            .into_iter()
            .flatten()
            .for_each(text::tidy_pattern);
        Ok(ticket)
    }

    fn commands(&self) -> Vec<String> {
        self.scope
            .verify
            .commands
            .iter()
            .chain(self.scope.behaviour_gate.as_ref().map(|gate| &gate.command))
            .cloned()
            .collect()
    }

    fn wording(&self, bead: &Wording) -> Wording {
        let title = if bead.title.is_empty() {
            text::clipped(&self.request, 80)
        } else {
            bead.title.clone()
        };
        let description = format!("{}\n\n{}", self.request, bead.description).trim().to_owned();
        Wording {
            title,
            description,
            criteria: self
                .done_criteria
                .iter()
                .map(|criterion| text::one_line(criterion))
                .collect(),
            hashed_criteria: None,
        }
    }
}

pub struct Tickets;

impl ItemSource for Tickets {
    /// A ticket also stands without its bead. [`Tickets::extend`] fills the item in.
    fn find(&self, reader: &ItemReader, name: &ItemName) -> Lookup<Item> {
        let item = |_| Item::new(&name.text, ItemKind::Bead, Wording::default());
        ticket_file(reader, &name.text).map(|file| file.map(item)).into()
    }

    fn extend(&self, reader: &ItemReader, item: &mut Item) -> Result<()> {
        match ticket_file(reader, &item.id)? {
            Some(file) if item.kind == ItemKind::Bead => add_ticket(reader, item, file),
            _ => Ok(()),
        }
    }

    fn redaction(&self, path: &RepoPath, _: &AccountFiles) -> Option<RedactionRule> {
        evidence::is_account(path).then_some(RedactionRule::Always(Redaction::Everything))
    }

    fn owner(&self, path: &RepoPath, _: &AccountFiles) -> Option<String> {
        path.parts().nth(2).filter(|_| path.matches(".beads/artifacts/*/**")).map(decode::lossy)
    }
}

fn ticket_file(reader: &ItemReader, id: &str) -> Result<Option<AssignmentFile>> {
    if id.contains('/') || id.starts_with('.') {
        return Ok(None);
    }
    let path = RepoPath::new(ARTIFACTS).join(id).join(TICKET);
    if worktree::shared_checkout(reader.trees).is_none() {
        return reader.assignment_file(&path);
    }
    Ok(latest(reader, &path)?.map(|text| AssignmentFile {
        handed: text.clone(),
        newest: text,
        at_base: None,
        source: format!("{path} (the main checkout)"),
    }))
}

/// The newest text of a file under `.beads`, which may be the main checkout's.
fn latest(reader: &ItemReader, path: &RepoPath) -> Result<Option<String>> {
    match worktree::shared_checkout(reader.trees) {
        Some(main) => reader.trees.head.elsewhere(main).text(path),
        None => reader.trees.latest(path),
    }
}

/// Why beo would not review a ticket in this state. The state is account, so only a phase that we
/// know is quoted.
pub fn phase_problem(state: &Value) -> Option<String> {
    if PHASES_OF_REVIEW.iter().any(|phase| state["phase"] == *phase) {
        return None;
    }
    let found = OTHER_PHASES.iter().find(|phase| state["phase"] == **phase);
    Some(format!(
        "{}, and beo reviews only a ticket that is `executed` or `reviewing`",
        found.map_or("has no known phase".to_owned(), |phase| format!("is in the phase `{phase}`"))
    ))
}

fn add_ticket(reader: &ItemReader, item: &mut Item, file: AssignmentFile) -> Result<()> {
    let folder = RepoPath::new(ARTIFACTS).join(&item.id);
    let path = folder.join(TICKET);
    let newest = TicketFile::parse(&file.newest)
        .map_err(|problem| Error::new(format!("{path} {problem}; fix it")))?;
    let handed =
        TicketFile::parse(&file.handed).map_err(|problem| file.unusable(&problem, "fix it"))?;

    let of_ticket = newest.wording(&Wording::default()).hash();
    for hash in item.old_head_wordings.iter_mut().chain([&mut item.head_wording]) {
        *hash = text::short_digest(format!("{hash}{of_ticket}"), 32);
    }
    item.wording = handed.wording(&item.wording);
    item.source =
        text::joined([&file.source, &item.source].into_iter().filter(|source| !source.is_empty()));
    if handed != newest {
        let detail = format!(
            "the range edited {path}; the earlier request and scope apply (--assignment head takes the newer)"
        );
        item.findings.push(FindingKind::AssignmentEdited.because(detail));
    }

    let state = read_state(reader, item, &folder.join("state.json"))?;
    item.baseline = state["approval"]["repo_head"].as_str().map(str::to_owned);

    let at_base =
        file.at_base.and_then(|text| TicketFile::parse(&text).ok()).map(|ticket| ticket.commands());
    item.checks =
        Check::list(&handed.commands(), &newest.commands(), &at_base.unwrap_or_default(), false);
    let results = state["execution"]["verify_results"].as_array().map_or(&[][..], Vec::as_slice);
    for check in &mut item.checks {
        check.claimed = results
            .iter()
            .rfind(|result| result["command"] == *check.command)
            .and_then(|result| result["exit_code"].as_i64());
    }

    let approved = approved(reader, &path, item.baseline.as_deref())?;
    item.protocol = Some(Beo.name());
    item.expects_scope = false;
    let shared_checkout = worktree::shared_checkout(reader.trees);
    // beo makes no isolated worktree where `.beads` is committed, so nobody could act on this.
    if shared_checkout.is_some() {
        item.findings.retain(|finding| finding.kind != FindingKind::UncommittedAssignment);
    }
    item.details = Some(Rc::new(Ticket {
        folder,
        shared_checkout,
        changed_since_approval: match approved_hash(&state) {
            Some(hash) => hash != text::digest(&file.newest),
            None => *approved.as_ref().unwrap_or(&handed) != newest,
        },
        strict: handed.mode == TicketMode::Strict,
        worktree_isolation: handed.strict.as_ref().is_some_and(|strict| strict.worktree_isolation),
    }));
    item.file_scope =
        Some(FileScope { generated_outputs: handed.scope.generated_outputs, ..handed.scope.files });
    Ok(())
}

/// Adds the state to the item's account. It is null if it is absent or cannot be parsed.
fn read_state(reader: &ItemReader, item: &mut Item, path: &RepoPath) -> Result<Value> {
    let Some(text) = latest(reader, path)? else {
        item.warnings.push(format!("there is no {path}, so beo has not executed this ticket"));
        return Ok(Value::Null);
    };
    let parsed = serde_json::from_str(&text);
    item.account.add("state.json", Part::new(path.to_string(), text));
    match &parsed {
        Ok(state) => item.warnings.extend(phase_problem(state).map(|why| format!("{path} {why}"))),
        Err(cause) => item.findings.push(
            FindingKind::UnreadableInput
                .because(format!("{path}, line {}: not JSON", cause.line())),
        ),
    }
    Ok(parsed.unwrap_or_default())
}

/// The ticket at the commit where it was approved, if that commit is here and has one.
fn approved(
    reader: &ItemReader,
    path: &RepoPath,
    commit: Option<&str>,
) -> Result<Option<TicketFile>> {
    let (Some(repo), Some(commit)) = (&reader.trees.repo, commit) else { return Ok(None) };
    let Some(commit) = repo.resolve(commit)? else { return Ok(None) };
    Ok(Files::at(repo, commit)?.text(path)?.and_then(|text| TicketFile::parse(&text).ok()))
}

/// The SHA-256 of the approved ticket with `\n` line ends, after whatever prefix names it.
fn approved_hash(state: &Value) -> Option<&str> {
    let hash = state["approval"]["ticket_file_hash"].as_str()?.rsplit(':').next()?;
    (hash.len() == 64 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(hash)
}
