//! `doctor`: whether the set-up would really work.

mod hooks;
mod signing;

use std::path::Path;
use std::rc::Rc;

use schemars::JsonSchema;
use serde::Serialize;

use super::init::agent::AgentFiles;
use super::init::missing_refspecs;
use super::run::choice::Program;
use super::{Command, Console, Output};
use crate::change::Trees;
use crate::git::{Repo, RepoPath};
use crate::integrations::agents::author;
use crate::ledger::{self, Ledger, NOTES_REF};
use crate::model::SETTINGS_FILE;
use crate::render::{BAD, GOOD, NamedSchema, Page, View};
use crate::support::error::{Error, Result};
use crate::support::lookup::Lookup;
use crate::support::next::Next;
use crate::support::{disk, text};
use crate::workspace::Workspace;
use crate::workspace::policy;
use crate::workspace::project::Project;
use crate::workspace::selection::RangeSelection;

/// Check that the hooks would run and the verdicts are published
#[derive(clap::Args)]
pub struct DoctorArgs {}

impl Command for DoctorArgs {
    const SCHEMAS: &[NamedSchema] = &[NamedSchema::of::<Diagnosis>()];

    fn run(self, workspace: &Workspace, _: &dyn Console) -> Result<Output> {
        let diagnosis = diagnose(workspace)?;
        let problems = diagnosis.checks.iter().filter(|check| !check.ok);
        let findings = problems.map(|check| format!("{}: {}", check.name, check.detail)).collect();
        let next = diagnosis.next.clone();
        Ok(Output::outcome(diagnosis).findings(findings).next(next))
    }
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Diagnosis {
    pub checks: Vec<DoctorCheck>,
    #[serde(skip)]
    pub next: Vec<Next>,
}

#[derive(Serialize, JsonSchema)]
pub struct DoctorCheck {
    pub name: &'static str,
    pub ok: bool,
    pub detail: String,
}

impl Diagnosis {
    fn add(&mut self, name: &'static str, result: Result<String>) {
        let check = match result {
            Ok(detail) => DoctorCheck { name, ok: true, detail },
            Err(error) => {
                let detail = error.to_string();
                let new: Vec<Next> =
                    error.next.into_iter().filter(|next| !self.next.contains(next)).collect();
                self.next.extend(new);
                DoctorCheck { name, ok: false, detail }
            }
        };
        self.checks.push(check);
    }
}

impl View for Diagnosis {
    const SCHEMA: &'static str = "doctor";

    fn write(&self, page: &mut Page) {
        for check in &self.checks {
            let (style, word) = if check.ok { (GOOD, "ok") } else { (BAD, "PROBLEM") };
            page.labelled(style, &format!("{word:8}{:13}", check.name), &check.detail);
        }
    }
}

fn run_init() -> Next {
    Next::ours("install what is missing", ["init"])
}

fn diagnose(workspace: &Workspace) -> Result<Diagnosis> {
    let repo = workspace.repo()?;
    let mut diagnosis = Diagnosis::default();
    hooks::check(repo, &mut diagnosis)?;
    diagnosis.add("program", program(workspace));
    for (agent, names) in author::all() {
        let Some(root) = repo.root() else { break };
        let state = match AgentFiles::read(root, agent) {
            Ok(files) => files.state(repo),
            // Settings that we never touched are none of our business.
            Err(error) => root.join(names.skill).exists().then_some(Err(error)),
        };
        state.into_iter().for_each(|state| diagnosis.add(agent.name(), state));
    }
    if let Some(state) = Program::state(workspace).transpose() {
        diagnosis.add("reviewer", state);
    }
    match Project::new(workspace, Trees::at(repo, repo.resolve("HEAD")?, true)?, None) {
        Ok(project) => {
            diagnosis.add("settings", settings_state(&project));
            if project.settings().require.has_use_for_owners() {
                diagnosis.add("owners", owners_state(&project));
            }
            diagnosis.add("export", export(&project));
        }
        Err(error) => diagnosis.add("settings", Err(error)),
    }
    // As `verdict` reads it, so that the signers are the trunk's.
    match Project::open(workspace, &RangeSelection::default()) {
        Ok(project) => signing::check(workspace, &project.policy, &mut diagnosis),
        Err(error) => diagnosis.add("signing", Err(error.prefixed("not checked"))),
    }
    diagnosis.add("notes config", notes_config(repo));
    diagnosis.add("ledger", ledger_state(repo));
    Ok(diagnosis)
}

fn program(workspace: &Workspace) -> Result<String> {
    let on_path = workspace.env.find_program("git-review-brief").is_some();
    match workspace.config().get("reviewBrief.binary") {
        _ if on_path => Ok("on PATH".to_owned()),
        Some(binary) if disk::is_executable(Path::new(binary)) => {
            Ok(format!("not on PATH; hooks use {binary}"))
        }
        _ => Err(Error::new(
            "git-review-brief is not on PATH, and reviewBrief.binary does not name it",
        )
        .then(run_init())),
    }
}

fn settings_state(project: &Project) -> Result<String> {
    match &project.policy.proposed {
        Lookup::Unreadable(error) => Err(error.clone()),
        Lookup::Absent => Ok("none, so the defaults apply".to_owned()),
        Lookup::Found(_) if project.policy.at_base.is_some() => {
            Ok(format!("{SETTINGS_FILE} is valid"))
        }
        Lookup::Found(_) => Ok(format!("{SETTINGS_FILE} is valid, and not yet committed")),
    }
}

fn owners_state(project: &Project) -> Result<String> {
    let quorums = &project.policy.quorums;
    let faults = policy::owner_faults(&quorums.code_owners, &quorums.people);
    match quorums.code_owners.all_names().len() {
        _ if !faults.is_empty() => Err(Error::new(faults.join("; "))),
        0 => Err(Error::new("the settings ask for owners, and no committed CODEOWNERS names any")),
        owners => Ok(format!("CODEOWNERS names {}", text::count(owners, "owner"))),
    }
}

fn export(project: &Project) -> Result<String> {
    let Some((export, place, differing)) = project.tracker.survey()? else {
        return if project.tracker.is_present()? {
            Err(project.tracker.not_found(""))
        } else {
            Ok("no tracker; review a Markdown file, or use --no-item".to_owned())
        };
    };
    let path = &export.path;
    let stage = Next::new("commit the export", ["git", "add", &format!(":/{path}")]);
    match export.damage() {
        Some(damage) => Err(Error::new(damage)
            .then(Next::new("write it again", ["bd", "export", "-o", &path.to_string()]))),
        None if !place.committed => Err(Error::new(format!("{path} is not committed")).then(stage)),
        None if differing > 0 => Err(Error::new(format!(
            "the committed {path} is behind the working tree's by {}",
            text::count(differing, "bead")
        ))
        .then(stage)),
        None => Ok(format!(
            "{path} is committed ({}), with {}",
            place.name,
            text::count(export.ids().count(), "bead")
        )),
    }
}

fn notes_config(repo: &Repo) -> Result<String> {
    let unset = |key: &str, value: &str, harm: &str| {
        Error::new(format!("{key} is {value}, which {harm}")).then(Next::new(
            "unset it",
            ["git", "config", "--fixed-value", "--unset-all", key, value],
        ))
    };
    let ours = RepoPath::new(NOTES_REF);
    let names_ours =
        |pattern: &str| ours.matches(&pattern.trim_start_matches('+').replace('*', "**"));
    if let Some(value) =
        repo.config.all("notes.rewriteRef").into_iter().find(|value| names_ours(value))
    {
        return Err(unset(
            "notes.rewriteRef",
            value,
            "copies verdicts onto changed code, and loses concurrent ones",
        ));
    }
    for remote in repo.config.remotes() {
        for (verb, harm) in [
            ("fetch", "erases unpublished verdicts"),
            ("push", "makes a plain `git push` leave the branch behind"),
        ] {
            let key = format!("remote.{remote}.{verb}");
            if let Some(value) = repo
                .config
                .all(&key)
                .into_iter()
                .find(|value| value.rsplit(':').next().is_some_and(names_ours))
            {
                return Err(unset(&key, value, harm));
            }
        }
    }
    match missing_refspecs(repo).first() {
        Some((key, _)) => {
            Err(Error::new(format!("`git fetch` does not bring verdicts: {key} lacks our refspec"))
                .then(run_init()))
        }
        None => Ok("safe".to_owned()),
    }
}

fn ledger_state(repo: &Rc<Repo>) -> Result<String> {
    if let Some(lock) = repo.lock_on(NOTES_REF).map(|lock| repo.shown(&lock)) {
        return Err(Error::new(format!("{lock} keeps verdicts from being written"))
            .then(Next::new("if no git command is running, remove it", ["rm", &lock])));
    }
    let ledger = Ledger::open(repo)?;
    let damaged = ledger.damaged()?;
    if !damaged.is_empty() {
        return Err(Error::new(text::some_of(damaged.iter().map(|line| &line.problem), 3)));
    }
    match repo.config.default_remote() {
        _ if ledger.is_empty() => Ok("no verdicts yet".to_owned()),
        Some(remote) if ledger::is_unpublished(repo, remote)? => {
            Err(Error::new(format!("some verdicts are unpublished: {remote} lacks them"))
                .then(Next::ours("publish them", ["sync"])))
        }
        Some(remote) => Ok(format!("every verdict is on {remote}")),
        None => Ok("no remote to publish to".to_owned()),
    }
}
