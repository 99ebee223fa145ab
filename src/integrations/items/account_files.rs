//! Which files hold the account: those that an item format says do, and those that the settings name.

use std::collections::BTreeMap;

use super::beadloom::DEFAULT_WORK_ITEMS;
use super::beads::TrackerAtBase;
use super::formats::Homes;
use crate::change::{Change, File};
use crate::git::{Files, RepoPath};
use crate::integrations::{ITEM_SOURCES, agent_files};
use crate::model::SETTINGS_FILE;
use crate::model::account::{Redaction, Redactor};
use crate::support::limits;

/// Withholding must not be a place to hide code. So where a whole folder is account, that holds only
/// for the files with one of these endings, or with none.
const DATA_ENDINGS: [&str; 34] = [
    "jsonl", "json", "yaml", "yml", "xml", "csv", "tsv", "md", "rst", "adoc", "org", "txt", "log",
    "out", "diff", "patch", "png", "jpg", "jpeg", "gif", "webp", "pdf", "sql", "db", "darc",
    "lock", "gz", "zst", "bak", "backup", "old", "orig", "new", "tmp",
];

/// All of it is read at the base, so that a change cannot widen what is withheld.
pub struct AccountFiles {
    /// The `export` setting.
    pub export: Option<RepoPath>,
    pub tracker: TrackerAtBase,
    pub withhold: Vec<String>,
    pub signers: Option<RepoPath>,
    /// Globs for the folders of Beadloom's work items.
    pub work_items: Vec<String>,
    /// The `prompts` setting.
    pub prompts: Vec<String>,
    /// The files before the change.
    pub base: Files,
    pub homes: Homes,
}

impl Redactor for AccountFiles {
    fn by_path(&self, path: &RepoPath) -> Option<Redaction> {
        let rules = self.rules(path);
        match always(&rules) {
            Some(_) if may_be_script(path) => None,
            Some(redaction) => Some(redaction),
            None => rules.is_empty().then_some(Redaction::Nothing),
        }
    }

    fn by_content(&self, path: &RepoPath, content: &[u8]) -> Redaction {
        if may_be_script(path) && content.starts_with(b"#!") {
            return Redaction::Nothing;
        }
        let mut answers = self.rules(path).into_iter().map(|rule| match rule {
            RedactionRule::Always(redaction) => redaction,
            RedactionRule::ByContent(of_content) => of_content(path, content),
            RedactionRule::ByContentAlone(of_content) => match of_content(path, content) {
                Redaction::Nothing => Redaction::Nothing,
                redaction if self.had_the_form(path, of_content) => redaction,
                _ => Redaction::Nothing,
            },
            RedactionRule::IfExport if self.tracker.is_export(path, content) => Redaction::Tracker,
            RedactionRule::IfExport => Redaction::Nothing,
        });
        answers.find(|answer| !matches!(answer, Redaction::Nothing)).unwrap_or(Redaction::Nothing)
    }
}

impl AccountFiles {
    /// What each format, and the settings, say of a path.
    fn rules(&self, path: &RepoPath) -> Vec<RedactionRule> {
        let is_never_account = [SETTINGS_FILE, "CODEOWNERS"].contains(&&*path.name())
            || self.signers.as_ref() == Some(path)
            || agent_files::has_instruction_name(path)
            || (path.matches("**/.beads/**") && !is_named_as_data(path));
        if is_never_account {
            return Vec::new();
        }
        let mut rules: Vec<RedactionRule> =
            ITEM_SOURCES.iter().filter_map(|source| source.redaction(path, self)).collect();
        // `notes` and `notes/*` take in only data. `notes/*.html` spells out another kind of file.
        let is_named = |glob: &String| {
            let in_folder = || path.matches(&format!("{}/**", glob.trim_end_matches('/')));
            match is_named_as_data(path) {
                true => path.matches(glob) || in_folder(),
                false => path.matches(glob) && !glob.ends_with('*'),
            }
        };
        if self.withhold.iter().any(is_named)
            || (path.name() == "ACTIVE.md" && self.in_work_item(path))
        {
            rules.push(RedactionRule::Always(Redaction::Everything));
        }
        rules
    }

    /// A file that cannot be read at the base did not have it, and is reviewed.
    fn had_the_form(&self, path: &RepoPath, of_content: fn(&RepoPath, &[u8]) -> Redaction) -> bool {
        self.base.read(path, limits::FILE).is_ok_and(|before| {
            before.is_none_or(|content| !matches!(of_content(path, &content), Redaction::Nothing))
        })
    }

    /// Whether a file is account from end to end, going by its place alone.
    pub fn is_withheld(&self, path: &RepoPath) -> bool {
        always(&self.rules(path)).is_some()
    }

    /// Whether a file that holds account is the tracker's own data, with every bead's in it.
    pub fn is_tracker_data(&self, path: &RepoPath) -> bool {
        self.rules(path).iter().any(|rule| {
            matches!(rule, RedactionRule::Always(Redaction::Tracker) | RedactionRule::IfExport)
        })
    }

    /// The id of the item whose account lies at `path`, where the path tells.
    pub fn owner(&self, path: &RepoPath) -> Option<String> {
        ITEM_SOURCES.iter().find_map(|source| source.owner(path, self))
    }

    /// Where a file lay before its item was archived; `None` if it is in no archive.
    fn before_archiving(&self, path: &RepoPath) -> Option<RepoPath> {
        ITEM_SOURCES.iter().find_map(|source| source.before_archiving(path, self))
    }

    /// The files that `change` puts into an archive of finished items, by their former paths.
    pub fn archived_by<'a>(&self, change: &'a Change) -> BTreeMap<RepoPath, &'a File> {
        let mut archived = BTreeMap::new();
        for file in change.reviewable_files().filter(|file| file.delta.old.is_none()) {
            if let Some(former) = self.before_archiving(file.path())
                && change.after.exists(&former).is_ok_and(|exists| !exists)
            {
                // A file moves to one place. Any other with the same former path is new.
                archived.entry(former).or_insert(file);
            }
        }
        archived
    }

    fn in_work_item(&self, path: &RepoPath) -> bool {
        path.parent().matches_any(&self.work_items) || path.parent().matches(DEFAULT_WORK_ITEMS)
    }

    /// Whether a coding agent may load this file without being asked. A work item's documents often
    /// lie under `.claude/`, but no agent loads them by itself.
    pub fn is_instruction(&self, path: &RepoPath) -> bool {
        agent_files::has_instruction_name(path)
            || (agent_files::is_in_agent_folder(path) && !self.in_work_item(path))
    }
}

fn always(rules: &[RedactionRule]) -> Option<Redaction> {
    rules.iter().find_map(|rule| match rule {
        RedactionRule::Always(redaction) => Some(redaction.clone()),
        _ => None,
    })
}

/// Whether a file's name has one of the endings of data, or none.
fn is_named_as_data(path: &RepoPath) -> bool {
    let name = path.name().to_lowercase();
    // A copy's name may go on with a number or a date: `issues.jsonl.2024-05-01`, `issues.jsonl~`.
    let endings = name.trim_end_matches('~').split('.').skip(1);
    match endings.filter(|part| part.starts_with(char::is_alphabetic)).last() {
        Some(ending) => {
            ending.split(['-', '_']).next().is_some_and(|it| DATA_ENDINGS.contains(&it))
        }
        // Makefile, Dockerfile, Gemfile and their like.
        None => !name.ends_with("file"),
    }
}

fn may_be_script(path: &RepoPath) -> bool {
    !path.name().contains('.')
}

pub type OfContent = dyn Fn(&RepoPath, &[u8]) -> Redaction;

pub enum RedactionRule {
    /// The file's place says it.
    Always(Redaction),
    /// The function says it, given the file's content.
    ByContent(Box<OfContent>),
    /// The same where the place says nothing. If the base has the file, it must have had this form
    /// there too: a change cannot withhold a file by giving it the form of account.
    ByContentAlone(fn(&RepoPath, &[u8]) -> Redaction),
    /// All of it, if it is an export of this project's tracker.
    IfExport,
}
