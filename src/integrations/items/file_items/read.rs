//! An item's files as an [`Item`]: which version is handed over, its plan, and its account.

use super::naming;
use crate::git::{Files, RepoPath};
use crate::integrations::items::formats::document::Document;
use crate::integrations::items::formats::home::Home;
use crate::integrations::items::formats::layout::{Layout, Role};
use crate::integrations::items::item_source::{AssignmentVersion, ItemReader};
use crate::integrations::items::markdown_file;
use crate::model::account::Part;
use crate::model::criteria;
use crate::model::item::{Item, ItemKind, Parent, Wording};
use crate::model::scope::Declaration;
use crate::support::error::{Error, Result};

/// The plan's files are quoted while they fit in this many bytes. The others are pointed to.
const QUOTED_PLAN: usize = 16_000;

const PLAN: Layout = Layout::all(Role::Plan);

/// One version of the files that make up an assignment.
#[derive(Clone)]
struct Statement {
    /// That of the file which states the work.
    text: String,
    /// Each further file's path from the item's folder, and its text.
    further: Vec<(String, String)>,
}

impl Home {
    /// The newest files that have the item, and where it lies in them. It is also found where git
    /// ignores it, a sparse checkout omits it, or the change deletes it.
    fn newest<'a>(
        &self,
        reader: &'a ItemReader,
        file: &RepoPath,
    ) -> Result<Option<(&'a Files, RepoPath)>> {
        let trees = reader.trees;
        for files in
            [trees.newest(), &trees.head].into_iter().chain(&trees.working).chain([&trees.base])
        {
            if let Some(path) = self.locate(files, file)? {
                return Ok(Some((files, path)));
            }
        }
        Ok(None)
    }

    /// Whether a file in an item's place has an item's content too.
    pub(super) fn is_item(&self, reader: &ItemReader, file: &RepoPath) -> Result<bool> {
        let Some((files, path)) = self.newest(reader, file)? else { return Ok(false) };
        Ok(files.text(&path)?.is_some_and(|text| Document::parse(&self.layout, &text).is_some()))
    }

    pub(super) fn read(&self, reader: &ItemReader, file: &RepoPath) -> Result<Option<Item>> {
        let Some((files, path)) = self.newest(reader, file)? else { return Ok(None) };
        let Some(newest) = self.statement(reader, files, &path)? else { return Ok(None) };
        let Some(document) = Document::parse(&self.layout, &newest.text) else { return Ok(None) };
        if reader.account.is_withheld(&path) {
            return Err(markdown_file::is_account(&path));
        }
        let (handed, when) = match reader.version {
            AssignmentVersion::Earliest => self.earliest(reader, &path, &newest)?,
            _ => (newest.clone(), "its newest version"),
        };
        let mut item = Item::new(
            self.id(reader, files, file, &path)?,
            ItemKind::File,
            self.wording(&path, &handed),
        );
        item.source = format!("{path} ({when})");
        item.archived_as = Some(path.to_string())
            .filter(|name| *name != item.id && self.original(file) == self.original(&path));
        let newest_wording = self.wording(&path, &newest);
        if newest_wording.hash() != item.wording.hash() {
            item.edited_to(&newest_wording);
        }
        item.old_head_wordings.push(markdown_file::wording(&path, &newest.text).old_hash());
        if reader.version == AssignmentVersion::HashOnly {
            return Ok(Some(item));
        }
        if handed.text.trim().is_empty() {
            return Err(Error::new(format!(
                "{} is empty; state the work in it, or give --assignment head",
                item.source
            )));
        }
        let place = |file: RepoPath| if self.is_folder { file.parent() } else { file };
        item.places = vec![place(self.original(&path)), place(path.clone())];
        if let Some(handed) = Document::parse(&self.layout, &handed.text) {
            let keys = self.layout.citing_keys.iter();
            item.cites = keys.flat_map(|key| handed.front_matter.strings(key)).collect();
            item.declared.extend(&Declaration::read([handed.text_of(Role::Reviewed).as_str()]));
            match self.parent(reader, &path, &handed) {
                Ok(parent) => item.parent = parent,
                Err(error) => {
                    item.warnings.push(format!("the parent of {path} was not read: {error}"))
                }
            }
        }
        self.add_plan(reader, files, &path, &document, &mut item)?;
        self.add_account(files, &path, &document, &mut item)?;
        Ok(Some(item))
    }

    /// The path from before the range moved it, unless that now leads to another item of the same name.
    /// `asked` is the path by which the item was found; `status` gets the id that its record has.
    fn id(
        &self,
        reader: &ItemReader,
        files: &Files,
        asked: &RepoPath,
        path: &RepoPath,
    ) -> Result<String> {
        if reader.version == AssignmentVersion::HashOnly
            || self.original(asked) != self.original(path)
        {
            return Ok(asked.to_string());
        }
        let original = self.before_the_range(reader.trees, path)?;
        let keeps_path =
            asked != &original && self.locate(files, &original)?.as_ref() != Some(path);
        Ok(if keeps_path { path } else { &original }.to_string())
    }

    fn statement(
        &self,
        reader: &ItemReader,
        files: &Files,
        path: &RepoPath,
    ) -> Result<Option<Statement>> {
        let Some(text) = files.text(path)? else { return Ok(None) };
        let mut further = Vec::new();
        for file in self.beside(files, path, self.assignment)? {
            if !reader.account.is_withheld(&file) {
                further.extend(files.text(&file)?.map(|text| (from_folder(path, &file), text)));
            }
        }
        Ok(Some(Statement { text, further }))
    }

    /// The base's version; else each file as the range first committed it; else the working tree's.
    fn earliest(
        &self,
        reader: &ItemReader,
        path: &RepoPath,
        newest: &Statement,
    ) -> Result<(Statement, &'static str)> {
        let former = self.before_the_range(reader.trees, path)?;
        let in_files = |files: &Files| match self.statement(reader, files, path)? {
            None => self.statement(reader, files, &former),
            found => Ok(found),
        };
        if let Some(at_base) = in_files(&reader.trees.base)? {
            return Ok((at_base, "the base"));
        }
        let (mut first, mut when) = (newest.clone(), "the working tree");
        let Some(repo) = &reader.trees.repo else { return Ok((first, when)) };
        // Newest first, so that what is left of each file is its oldest version.
        for commit in reader.trees.commits.iter().rev() {
            let Some(older) = in_files(&Files::at(repo, commit.id)?)? else { continue };
            (first.text, when) = (older.text, "as first committed");
            for (name, text) in older.further {
                if let Some(file) = first.further.iter_mut().find(|file| file.0 == name) {
                    file.1 = text;
                }
            }
        }
        Ok((first, when))
    }

    fn wording(&self, path: &RepoPath, statement: &Statement) -> Wording {
        // A file may have become an item only within the range.
        let Some(document) = Document::parse(&self.layout, &statement.text) else {
            return markdown_file::wording(path, &statement.text);
        };
        let mut description = document.text_of(Role::Assignment);
        let mut further = Vec::new();
        for (name, text) in &statement.further {
            let text = without_ticks(text);
            description += &format!("\n\n{}", quoted(name, &text));
            further.push(text);
        }
        let criteria = |further: &[String]| {
            let mut by_rules = self.criteria.iter().map(|rule| rule.apply(&document, further));
            by_rules
                .find(|found| !found.is_empty())
                .unwrap_or_else(|| criteria::in_text(&description))
        };
        // Some agents leave the space out of a heading.
        let spaced = further.iter().map(|text| {
            text.replace("#Requirement:", "# Requirement:").replace("#Scenario:", "# Scenario:")
        });
        Wording {
            title: document.title().unwrap_or_else(|| self.name(path)),
            criteria: criteria(&Vec::from_iter(spaced)),
            hashed_criteria: Some(criteria(&further)),
            description,
        }
        .with_titles_joined()
    }

    fn parent(
        &self,
        reader: &ItemReader,
        path: &RepoPath,
        document: &Document,
    ) -> Result<Option<Parent>> {
        let Some(key) = self.naming.parent_key else { return Ok(None) };
        let ids = self.ids(reader, path)?;
        let by_id = || Some(ids.first()?.rsplit_once('.')?.0.to_lowercase());
        let Some(id) = document.front_matter.strings(key).pop().or_else(by_id) else {
            return Ok(None);
        };
        let named = self.called(reader, &id)?.into_iter().map(|file| ((), file)).collect();
        let file = naming::only(&id, named)?.filter(|(_, file)| !reader.account.is_withheld(file));
        let Some((_, file)) = file else { return Ok(None) };
        let Some((files, path)) = self.newest(reader, &file)? else { return Ok(None) };
        let Some(newest) = self.statement(reader, files, &path)? else { return Ok(None) };
        let (statement, _) = self.earliest(reader, &path, &newest)?;
        Ok(Some(Parent { id, wording: self.wording(&path, &statement) }))
    }

    fn add_plan(
        &self,
        reader: &ItemReader,
        files: &Files,
        path: &RepoPath,
        document: &Document,
        item: &mut Item,
    ) -> Result<()> {
        let mut plan = document.text_of(Role::Plan);
        for file in self.beside(files, path, self.plan)? {
            if reader.account.is_withheld(&file) {
                continue;
            }
            let text = if file.name().ends_with(".md") { files.text(&file)? } else { None };
            match text.filter(|text| plan.len() + text.len() <= QUOTED_PLAN) {
                Some(text) => {
                    plan +=
                        &format!("\n\n{}", quoted(&from_folder(path, &file), &without_ticks(&text)))
                }
                None => item.documents.push(file),
            }
        }
        item.documents.extend(self.beside(files, path, self.shared_plan)?);
        item.plan = Some(plan.trim().to_owned()).filter(|plan| !plan.is_empty());
        Ok(())
    }

    fn add_account(
        &self,
        files: &Files,
        path: &RepoPath,
        document: &Document,
        item: &mut Item,
    ) -> Result<()> {
        let own = document.account();
        if !own.is_empty() {
            item.account
                .add("the item's notes, status and ticks", Part::new(path.to_string(), own));
        }
        let mut parts = Vec::new();
        for file in self.beside(files, path, self.account)? {
            parts.extend(files.text(&file)?.map(|text| Part::new(file.to_string(), text)));
        }
        item.account
            .summary
            .extend((!parts.is_empty()).then(|| "the item's account files".to_owned()));
        item.account.parts.extend(parts);
        Ok(())
    }
}

/// The path of `other` from the folder of the item's `file`. Archiving does not change it.
fn from_folder(file: &RepoPath, other: &RepoPath) -> String {
    let parts: Vec<&[u8]> = other.parts().skip(file.parent().parts().count()).collect();
    RepoPath::new(parts.join(&b'/')).to_string()
}

fn without_ticks(text: &str) -> String {
    Document::parse(&PLAN, text).map(|document| document.blanked()).unwrap_or_default()
}

/// One of several files that the brief shows as one text.
fn quoted(name: &str, text: &str) -> String {
    format!("── {name} ──\n\n{}", text.trim())
}
