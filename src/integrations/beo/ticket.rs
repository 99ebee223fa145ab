//! A `TICKET.json` beside a bead: its request, criteria, file scope and checks.

use serde::Deserialize;
use serde_json::Value;

use crate::git::{Files, RepoPath};
use crate::integrations::item_source::ItemReader;
use crate::model::account::Part;
use crate::model::finding::FindingKind;
use crate::model::item::{Check, FileScope, Item, ItemKind, Ticket, Wording};
use crate::settings::Protocol;
use crate::support::error::{Error, Result};
use crate::support::text;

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
        }
    }
}

impl ItemReader<'_> {
    /// Adds the ticket to `bead`, if it has one. A ticket also stands without its bead.
    pub fn with_ticket(&self, name: &str, bead: Option<Item>) -> Result<Option<Item>> {
        let id = bead.as_ref().map_or(name, |bead| &bead.id).to_owned();
        let folder = RepoPath::new(".beads/artifacts").join(&id);
        let path = folder.join("TICKET.json");
        let file = if id.contains('/') || id.starts_with('.') {
            None
        } else {
            self.assignment_file(&path)?
        };
        let Some(file) = file else { return Ok(bead) };
        let newest = TicketFile::parse(&file.newest)
            .map_err(|problem| Error::new(format!("{path} {problem}; mend it")))?;
        let handed = TicketFile::parse(&file.handed)
            .map_err(|problem| file.unusable(&problem, "mend it"))?;
        let mut item = bead.unwrap_or_else(|| Item::new(&id, ItemKind::Bead, Wording::default()));
        item.head_wording =
            text::short_digest(item.head_wording + &newest.wording(&Wording::default()).hash(), 32);
        item.wording = handed.wording(&item.wording);
        item.source = text::joined(
            [&file.source, &item.source].into_iter().filter(|source| !source.is_empty()),
        );
        if handed != newest {
            let detail = format!(
                "the range edited {path}; the earlier request and scope apply (--assignment head takes the newer)"
            );
            item.findings.push(FindingKind::AssignmentEdited.because(detail));
        }

        let state_path = folder.join("state.json");
        let state_text = self.trees.latest(&state_path)?;
        let state: Value = state_text
            .as_deref()
            .map_or(Ok(Value::Null), serde_json::from_str)
            .unwrap_or_else(|cause| {
                item.findings.push(
                    FindingKind::UnreadableInput
                        .because(format!("{state_path}, line {}: not JSON", cause.line())),
                );
                Value::Null
            });
        state_text.into_iter().for_each(|text| {
            item.account.add("state.json", Part::new(state_path.to_string(), text))
        });
        item.baseline = state["approval"]["repo_head"].as_str().map(str::to_owned);

        let at_base = file
            .at_base
            .and_then(|text| TicketFile::parse(&text).ok())
            .map(|ticket| ticket.commands());
        item.checks = Check::list(
            &handed.commands(),
            &newest.commands(),
            &at_base.unwrap_or_default(),
            false,
        );
        let results =
            state["execution"]["verify_results"].as_array().map_or(&[][..], Vec::as_slice);
        for check in &mut item.checks {
            check.claimed = results
                .iter()
                .rfind(|result| result["command"] == *check.command)
                .and_then(|result| result["exit_code"].as_i64());
        }

        let approved = self.approved(&path, item.baseline.as_deref());
        item.protocol = Some(Protocol::Beo);
        item.ticket = Some(Ticket {
            folder,
            changed_since_approval: match approved_hash(&state) {
                Some(hash) => hash != text::digest(&file.newest),
                None => *approved.as_ref().unwrap_or(&handed) != newest,
            },
            strict: handed.mode == TicketMode::Strict,
            worktree_isolation: handed.strict.is_some_and(|strict| strict.worktree_isolation),
            scope: FileScope {
                generated_outputs: handed.scope.generated_outputs,
                ..handed.scope.files
            },
        });
        Ok(Some(item))
    }

    /// The ticket at the commit where it was approved.
    fn approved(&self, path: &RepoPath, commit: Option<&str>) -> Option<TicketFile> {
        let repo = self.trees.repo.as_ref()?;
        TicketFile::parse(&Files::at(repo, repo.resolve(commit?)?).ok()?.text(path).ok()??).ok()
    }
}

/// The SHA-256 of the approved ticket with `\n` line ends, after whatever prefix names it.
fn approved_hash(state: &Value) -> Option<&str> {
    let hash = state["approval"]["ticket_file_hash"].as_str()?.rsplit(':').next()?;
    (hash.len() == 64 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(hash)
}
