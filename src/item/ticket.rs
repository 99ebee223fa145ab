//! A `TICKET.json` beside a bead: its request, criteria, file scope and checks.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Check, Item, Kind, Reader, Wording};
use crate::account::Part;
use crate::error::{Error, Result};
use crate::finding::Kind as Finding;
use crate::git::{Files, RepoPath};
use crate::settings::Protocol;
use crate::text;

/// The files that a change may touch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FileScope {
    pub allow: Vec<String>,
    pub forbid: Vec<String>,
    #[serde(skip_deserializing)]
    pub generated_outputs: Vec<String>,
}

impl FileScope {
    /// A ticket is specification, not product, so no scope has to list it.
    pub fn permits(&self, path: &RepoPath) -> bool {
        let listed = path.matches_any(&self.allow) || path.matches_any(&self.generated_outputs);
        path.matches(".beads/artifacts/*/TICKET.json")
            || (listed && !path.matches_any(&self.forbid))
    }
}

#[derive(Clone)]
pub struct Ticket {
    pub folder: RepoPath,
    pub scope: FileScope,
    pub strict: bool,
    pub worktree_isolation: bool,
    pub changed_since_approval: bool,
}

#[derive(PartialEq, Deserialize)]
struct Written {
    request: String,
    done_criteria: Vec<String>,
    scope: WrittenScope,
    #[serde(default)]
    mode: Mode,
    strict: Option<Strict>,
    #[serde(default)]
    risk: Value,
    #[serde(default)]
    human_gates: Value,
}

/// Any other word is an error: read as "not strict", it would spare the second reviewer.
#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Mode {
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
struct WrittenScope {
    files: FileScope,
    #[serde(default)]
    generated_outputs: Vec<String>,
    #[serde(default)]
    verify: Verify,
    behaviour_gate: Option<Gate>,
}

#[derive(Default, PartialEq, Deserialize)]
struct Verify {
    commands: Vec<String>,
}

#[derive(PartialEq, Deserialize)]
struct Gate {
    command: String,
}

impl Written {
    fn parse(text: &str) -> Result<Written, String> {
        let mut json = serde_json::Deserializer::from_str(text);
        let mut ticket: Written = serde_path_to_error::deserialize(&mut json)
            .map_err(|cause| format!("is not a ticket: {cause}"))?;
        json.end().map_err(|cause| format!("is not a ticket: {cause}"))?;
        let WrittenScope { files, generated_outputs, .. } = &mut ticket.scope;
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

impl Reader<'_> {
    /// Adds the ticket to `bead`, if it has one. A ticket also stands without its bead.
    pub(super) fn with_ticket(&self, name: &str, bead: Option<Item>) -> Result<Option<Item>> {
        let id = bead.as_ref().map_or(name, |bead| &bead.id).to_owned();
        let folder = RepoPath::new(".beads/artifacts").join(&id);
        let path = folder.join("TICKET.json");
        let file =
            if id.contains('/') || id.starts_with('.') { None } else { self.own_file(&path)? };
        let Some(file) = file else { return Ok(bead) };
        let newest = Written::parse(&file.newest)
            .map_err(|problem| Error::new(format!("{path} {problem}; mend it")))?;
        let handed =
            Written::parse(&file.handed).map_err(|problem| file.unusable(&problem, "mend it"))?;
        let mut item = bead.unwrap_or_else(|| Item::new(&id, Kind::Bead, Wording::default()));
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
            item.findings.push(Finding::AssignmentEdited.because(detail));
        }

        let state_path = folder.join("state.json");
        let state_text = self.span.latest(&state_path)?;
        let state: Value = state_text
            .as_deref()
            .map_or(Ok(Value::Null), serde_json::from_str)
            .unwrap_or_else(|cause| {
                item.findings.push(
                    Finding::UnreadableInput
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
            .and_then(|text| Written::parse(&text).ok())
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
            strict: handed.mode == Mode::Strict,
            worktree_isolation: handed.strict.is_some_and(|strict| strict.worktree_isolation),
            scope: FileScope {
                generated_outputs: handed.scope.generated_outputs,
                ..handed.scope.files
            },
        });
        Ok(Some(item))
    }

    /// The ticket at the commit where it was approved.
    fn approved(&self, path: &RepoPath, commit: Option<&str>) -> Option<Written> {
        let repo = self.span.repo.as_ref()?;
        Written::parse(&Files::at(repo, repo.resolve(commit?)?).ok()?.text(path).ok()??).ok()
    }
}

/// The SHA-256 of the approved ticket with `\n` line ends, after whatever prefix names it.
fn approved_hash(state: &Value) -> Option<&str> {
    let hash = state["approval"]["ticket_file_hash"].as_str()?.rsplit(':').next()?;
    (hash.len() == 64 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(hash)
}
