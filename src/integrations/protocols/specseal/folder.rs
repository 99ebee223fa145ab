//! A folder under `seal/specs/` as the item.

use std::collections::{BTreeMap, BTreeSet};

use super::words::ROOT;
use super::{SpecSeal, records};
use crate::git::{Files, RepoPath};
use crate::integrations::items::account_files::{AccountFiles, RedactionRule};
use crate::integrations::items::item_source::{
    AssignmentVersion, Clue, ItemName, ItemReader, ItemSource,
};
use crate::integrations::items::markdown_file;
use crate::integrations::protocols::protocol::Protocol;
use crate::model::account::{Part, Redaction};
use crate::model::item::{Item, ItemKind};
use crate::support::error::Result;
use crate::support::lookup::Lookup;
use crate::support::markdown;

/// The first of these that a folder has states its work.
const STATEMENTS: [&str; 3] = ["spec.md", "plan.md", "routing.md"];

const CLAIMS: [&str; 3] =
    ["Where spec and implementation diverged", "Not verified", "Fed back into the spec"];

const ACCOUNT: [&str; 4] = [
    "seal/specs/*/overview.md",
    "seal/specs/*/rounds/**/*.md",
    "seal/specs/*/tests-todo.md",
    "seal/specs/*/evidence-todo.md",
];

/// What an agent may load from among the records. Agents' own folders are hidden ones.
const INSTRUCTIONS: [&str; 4] =
    ["**/rounds/**/.*/**", "**/CONTEXT.md", "**/*.prompt.md", "**/*.instructions.md"];

pub struct Folders;

impl ItemSource for Folders {
    fn find(&self, reader: &ItemReader, name: &ItemName) -> Lookup<Item> {
        match name.first_path(|path| read_folder(reader, path)) {
            Lookup::Absent => read_folder(reader, &RepoPath::new(ROOT).join(&name.text)).into(),
            found => found,
        }
    }

    /// The folder whose `routing.md` names the branch.
    fn named_in(&self, reader: &ItemReader, clue: Clue) -> Result<BTreeSet<String>> {
        let Clue::ClaimsBranch(branch) = clue else { return Ok(BTreeSet::new()) };
        let names_branch = |cells: &[String]| matches!(cells, [key, value, ..] if key == "Branch" && value.trim_matches('`') == branch);
        for files in [Some(reader.trees.newest().clone()), in_git_dir(reader)].iter().flatten() {
            for routing in files.glob(&[format!("{ROOT}/*/routing.md")])? {
                let Some(text) = files.text(&routing)? else { continue };
                if markdown::table_rows(&text).iter().any(|(_, cells)| names_branch(cells)) {
                    return Ok(BTreeSet::from([routing.parent().to_string()]));
                }
            }
        }
        Ok(BTreeSet::new())
    }

    fn redaction(&self, path: &RepoPath, account: &AccountFiles) -> Option<RedactionRule> {
        let is_account = path.matches_any(&ACCOUNT)
            && !path.matches_any(&INSTRUCTIONS)
            && !account.is_instruction(path);
        is_account.then_some(RedactionRule::Always(Redaction::Everything))
    }

    fn owner(&self, path: &RepoPath, _: &AccountFiles) -> Option<String> {
        let name = path.parts().nth(2).filter(|_| path.matches("seal/specs/*/**"))?;
        Some(RepoPath::new(ROOT).join(name).to_string())
    }
}

/// A project that does not commit its records keeps them in the git directory.
fn in_git_dir(reader: &ItemReader) -> Option<Files> {
    reader.trees.repo.as_ref().map(|repo| repo.folder(repo.common_dir()))
}

fn read_folder(reader: &ItemReader, path: &RepoPath) -> Result<Option<Item>> {
    if !path.matches_any(&["seal/specs/*", ".git/seal/specs/*"])
        || RepoPath::normalized(path.bytes()).as_ref() != Some(path)
    {
        return Ok(None);
    }
    let folder = RepoPath::new(ROOT).join(&*path.name());
    for statement in STATEMENTS.map(|name| folder.join(name)) {
        let Some(file) = reader.assignment_file(&statement)? else { continue };
        let mut item = file.as_item(&folder, |text| markdown_file::wording(&statement, text));
        item.documents = reader.trees.newest().glob(&[format!("{folder}/*.md")])?;
        item.documents.retain(|path| !reader.account.is_withheld(path));
        return with_records(reader, item, &folder, reader.trees.newest()).map(Some);
    }
    let Some(files) = in_git_dir(reader) else { return Ok(None) };
    for statement in STATEMENTS.map(|name| folder.join(name)) {
        let Some(text) = files.text(&statement)? else { continue };
        let mut item = Item::new(
            folder.to_string(),
            ItemKind::File,
            markdown_file::wording(&statement, &text),
        );
        item.source = format!("{statement} (the git directory)");
        return with_records(reader, item, &folder, &files).map(Some);
    }
    Ok(None)
}

/// Adds the protocol, and the account that the folder holds.
fn with_records(
    reader: &ItemReader,
    mut item: Item,
    folder: &RepoPath,
    files: &Files,
) -> Result<Item> {
    item.protocol = Some(SpecSeal.name());
    let overview = files.text(&folder.join("overview.md"))?.unwrap_or_default();
    for title in CLAIMS {
        for claims in markdown::sections(&overview, |heading| {
            markdown::name_of(heading).starts_with(&title.to_lowercase())
        }) {
            item.account
                .parts
                .push(Part::new(format!("claims to settle: {title}"), overview[claims].trim()));
        }
    }
    for path in files
        .glob(&[format!("{folder}/**")])?
        .iter()
        .filter(|path| reader.account.is_withheld(path))
    {
        item.account.parts.extend(files.text(path)?.map(|text| Part::new(path.to_string(), text)));
    }
    if reader.version != AssignmentVersion::HashOnly {
        // A pinned change has no uncommitted account, so the working tree is asked too. So is the
        // base, since to delete a record answers none of its findings.
        let mut records = BTreeMap::new();
        for files in std::iter::once(files).chain(&reader.trees.working).chain([&reader.trees.base])
        {
            for path in files.glob(&[format!("{folder}/rounds/round-*.md")])? {
                if records::number(&path).is_some() && !records.contains_key(&path) {
                    records.extend(files.text(&path)?.map(|text| (path, text)));
                }
            }
        }
        records::add(&mut item, records)?;
    }
    item.account.summary.extend(
        (!item.account.parts.is_empty())
            .then(|| "the overview, round records and to-do files".to_owned()),
    );
    Ok(item)
}
