//! A folder under `seal/specs/` as the item.

use crate::git::{Files, RepoPath};
use crate::integrations::item_source::ItemReader;
use crate::integrations::markdown_file;
use crate::model::account::Part;
use crate::model::item::{Item, ItemKind};
use crate::settings::Protocol;
use crate::support::error::Result;
use crate::support::markdown;

pub const ROOT: &str = "seal/specs";

/// The first of these that a folder has states its work.
const STATEMENTS: [&str; 3] = ["spec.md", "plan.md", "routing.md"];
const CLAIMS: [&str; 3] =
    ["Where spec and implementation diverged", "Not verified", "Fed back into the spec"];

impl ItemReader<'_> {
    /// A project that does not commit its records keeps them in the git directory.
    fn in_git_dir(&self) -> Option<Files> {
        self.trees.repo.as_ref().map(|repo| Files::Folder(repo.common_dir()))
    }

    pub fn folder(&self, path: &RepoPath) -> Result<Option<Item>> {
        if !path.matches_any(&["seal/specs/*", ".git/seal/specs/*"])
            || RepoPath::normalized(path.bytes()).as_ref() != Some(path)
        {
            return Ok(None);
        }
        let folder = RepoPath::new(ROOT).join(&*path.name());
        for statement in STATEMENTS.map(|name| folder.join(name)) {
            let Some(file) = self.assignment_file(&statement)? else { continue };
            let mut item = self.folder_item(
                &folder,
                self.trees.newest(),
                &statement,
                &file.handed,
                file.source,
            )?;
            item.documents = self.trees.newest().glob(&[format!("{folder}/*.md")])?;
            item.documents.retain(|path| self.account.by_path(path).is_none());
            let newest = markdown_file::wording(&statement, &file.newest);
            if newest.hash() != item.wording.hash() {
                item.edited_to(&newest);
            }
            return Ok(Some(item));
        }
        let Some(files) = self.in_git_dir() else { return Ok(None) };
        for statement in STATEMENTS.map(|name| folder.join(name)) {
            if let Some(text) = files.text(&statement)? {
                return self
                    .folder_item(
                        &folder,
                        &files,
                        &statement,
                        &text,
                        format!("{statement} (the git directory)"),
                    )
                    .map(Some);
            }
        }
        Ok(None)
    }

    fn folder_item(
        &self,
        folder: &RepoPath,
        files: &Files,
        statement: &RepoPath,
        text: &str,
        source: String,
    ) -> Result<Item> {
        let mut item = Item {
            source,
            protocol: Some(Protocol::Specseal),
            ..Item::new(
                folder.to_string(),
                ItemKind::Folder,
                markdown_file::wording(statement, text),
            )
        };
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
            .filter(|path| self.account.by_path(path).is_some())
        {
            item.account
                .parts
                .extend(files.text(path)?.map(|text| Part::new(path.to_string(), text)));
        }
        item.account.summary.extend(
            (!item.account.parts.is_empty())
                .then(|| "the overview, round records and to-do files".to_owned()),
        );
        Ok(item)
    }

    /// The folder whose `routing.md` names `branch`.
    pub fn folder_of_branch(&self, branch: &str) -> Result<Option<Item>> {
        let names_branch = |cells: &[String]| matches!(cells, [key, value, ..] if key == "Branch" && value.trim_matches('`') == branch);
        for files in [Some(self.trees.newest().clone()), self.in_git_dir()].iter().flatten() {
            for routing in files.glob(&[format!("{ROOT}/*/routing.md")])? {
                let text = files.text(&routing)?.unwrap_or_default();
                if markdown::table_rows(&text).iter().any(|(_, cells)| names_branch(cells)) {
                    return self.folder(&routing.parent());
                }
            }
        }
        Ok(None)
    }
}
