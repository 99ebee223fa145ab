//! A Markdown file as the item: a plain statement of the work, or a story.

use super::assignment_file::AssignmentFile;
use super::bmad::story::Story;
use super::item_source::{AssignmentVersion, ItemReader};
use crate::git::RepoPath;
use crate::model::account::Part;
use crate::model::criteria;
use crate::model::item::{Check, Item, ItemKind, Wording};
use crate::settings::Protocol;
use crate::support::error::{Error, Result};
use crate::support::{markdown, yaml};

impl ItemReader<'_> {
    pub fn document(&self, path: &RepoPath) -> Result<Option<Item>> {
        let Some(file) = self.assignment_file(path)? else { return Ok(None) };
        if self.account.by_path(path).is_some() {
            return Err(Error::new(format!(
                "{path} is part of the author's account; name the file that states the work"
            )));
        }
        // `status` hands nothing over, and has to see that such a file has changed.
        if self.version != AssignmentVersion::HashOnly {
            check_handed(&file)?;
        }
        let mut item = Item {
            source: file.source.clone(),
            ..Item::new(path.to_string(), ItemKind::Document, wording(path, &file.handed))
        };
        match (Story::parse(&file.newest), Story::parse(&file.handed)) {
            (Some(story), _) => add_story(&mut item, &story, &file),
            (None, Some(_)) => {
                return Err(Error::new(format!(
                    "{path} was a story, and has lost its front matter or its intent contract; restore them"
                )));
            }
            (None, None) => {}
        }
        let newest = wording(path, &file.newest);
        if newest.hash() != item.wording.hash() {
            item.edited_to(&newest);
        }
        Ok(Some(item))
    }
}

fn check_handed(file: &AssignmentFile) -> Result<()> {
    if file.handed.trim().is_empty() {
        return Err(file.unusable("is empty", "state the work in it"));
    }
    if Story::parse(&file.handed).is_none() && Story::is_resembled_by(&file.handed) {
        return Err(file.unusable(
            "has a story's account, which cannot be withheld",
            "open it with front matter, and start a line with its intent contract",
        ));
    }
    Ok(())
}

pub fn wording(path: &RepoPath, text: &str) -> Wording {
    let (title, description, criteria) = match Story::parse(text) {
        Some(story) => (
            front_matter_value(text, &story, "title"),
            story.intent(),
            criteria::in_text(&story.plan()),
        ),
        None => {
            let title = markdown::title(text);
            let body = text
                .trim_start()
                .split_once('\n')
                .filter(|(first, _)| markdown::title(first).is_some())
                .map_or(text, |(_, body)| body);
            (title.map(str::to_owned), markdown::unticked(body.trim()), criteria::in_text(text))
        }
    };
    Wording { title: title.unwrap_or_else(|| path.name().into_owned()), description, criteria }
}

fn add_story(item: &mut Item, story: &Story, file: &AssignmentFile) {
    let value = |key: &str| front_matter_value(&file.newest, story, key);
    let commands =
        |text: &str| Story::parse(text).map(|story| story.commands()).unwrap_or_default();
    let at_base = file.at_base.as_deref().map(commands).unwrap_or_default();
    item.kind = ItemKind::Story;
    item.protocol = Some(Protocol::Bmad);
    item.plan = Some(story.plan()).filter(|plan| !plan.is_empty());
    item.baseline =
        Some(value("baseline_revision").or_else(|| value("baseline_commit")).unwrap_or_default());
    item.loopbacks =
        value("review_loop_iteration").and_then(|count| count.parse().ok()).unwrap_or(0);
    item.checks = Check::list(&commands(&file.handed), &story.commands(), &at_base, true);
    item.account.add(
        "the story's front matter, logs and results",
        Part::new(format!("{}: its account sections", item.id), story.account()),
    );
}

/// One top-level scalar. Each is read by itself, since real front matter is not always valid YAML.
fn front_matter_value(text: &str, story: &Story, key: &str) -> Option<String> {
    let mut lines = text[story.front_matter.clone()].lines();
    let first = lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?;
    let value = lines
        .take_while(|line| line.starts_with(' '))
        .fold(first.to_owned(), |value, line| format!("{value}\n{line}"));
    let parsed =
        yaml::parse::<Option<String>>(&value, key).unwrap_or_else(|_| Some(first.to_owned()));
    parsed.map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
