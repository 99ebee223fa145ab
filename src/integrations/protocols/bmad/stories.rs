//! A story with an intent contract, as an item.

use std::rc::Rc;

use super::story::Story;
use super::{Bmad, places};
use crate::git::{Files, RepoPath};
use crate::integrations::items::account_files::{AccountFiles, RedactionRule};
use crate::integrations::items::assignment_file::AssignmentFile;
use crate::integrations::items::item_source::{
    AssignmentVersion, ItemName, ItemReader, ItemSource,
};
use crate::integrations::items::markdown_file;
use crate::integrations::protocols::protocol::Protocol;
use crate::model::account::{Part, Redaction, Redactor};
use crate::model::criteria;
use crate::model::item::{Check, Item, Wording};
use crate::support::error::{Error, Result};
use crate::support::lookup::Lookup;
use crate::support::{decode, markdown, yaml};

/// Front matter with any of these keys defines an agent, a skill or a rule.
const INSTRUCTION_KEYS: [&str; 8] = [
    "tools",
    "allowed-tools",
    "argument-hint",
    "globs",
    "applyTo",
    "alwaysApply",
    "inclusion",
    "trigger",
];

const DEFERRED_WORK: &str = "**/implementation-artifacts/deferred-work.md";

pub struct Stories;

impl ItemSource for Stories {
    fn find(&self, reader: &ItemReader, name: &ItemName) -> Lookup<Item> {
        // The first path that has a file is the one that is meant, whether or not it is a story.
        for path in &name.paths {
            match markdown_file::named_file(reader, name, path) {
                Ok(Some(file)) => return read_story(reader, path, &file).into(),
                Ok(None) => {}
                Err(error) => return Lookup::Unreadable(error),
            }
        }
        Lookup::Absent
    }

    fn redaction(&self, path: &RepoPath, account: &AccountFiles) -> Option<RedactionRule> {
        let name = path.name();
        if !(name.ends_with(".md") || name.ends_with(".patch"))
            || places::is_instruction(path, account)
        {
            return None;
        }
        if places::is_saved_patch(path) || path.matches(DEFERRED_WORK) {
            return Some(RedactionRule::Always(Redaction::Everything));
        }
        name.ends_with(".md").then(|| match places::is_output(path) {
            true => RedactionRule::ByContent(Box::new(redact)),
            false => RedactionRule::ByContentAlone(redact),
        })
    }
}

fn redact(path: &RepoPath, content: &[u8]) -> Redaction {
    let text = markdown::with_gits_lines(decode::lossy(content));
    match Story::parse(&text).filter(|story| has_account(path, story)) {
        Some(story) => Redaction::Sections { blanked: story.blanked(), essence: story.essence() },
        None => Redaction::Nothing,
    }
}

/// Outside BMAD's own folders only the front matter tells a story from a prompt of the same form.
fn has_account(path: &RepoPath, story: &Story) -> bool {
    let has = |key: &str| story.front_matter_entry(key).is_some();
    let instructs = INSTRUCTION_KEYS.into_iter().any(has) || (has("name") && has("description"));
    places::is_output(path) || (has("status") && !instructs)
}

fn read_story(reader: &ItemReader, path: &RepoPath, file: &AssignmentFile) -> Result<Option<Item>> {
    let was_story = Story::parse(&file.handed).is_some();
    if reader.version != AssignmentVersion::HashOnly
        && !was_story
        && Story::is_resembled_by(&file.handed)
    {
        return Err(file.unusable(
            "has a story's account, which cannot be withheld",
            "open it with front matter, and start a line with its intent contract",
        ));
    }
    match Story::parse(&file.newest) {
        Some(story) => {
            let mut item = file.as_item(path, |text| story_wording(path, text));
            let hashed_criteria = Some(criteria::first_release::in_text(&story.plan()));
            item.old_head_wordings
                .push(Wording { hashed_criteria, ..story_wording(path, &file.newest) }.old_hash());
            add_story(&mut item, &story, file, &reader.trees.base);
            if is_shown_whole(reader.account, path, &file.newest) {
                item.warnings.push(format!(
                    "{path} may instruct an agent, or was no story at the base, so a patch withholds none of it; stories are safe under _bmad-output/"
                ));
            }
            Ok(Some(item))
        }
        None if was_story => Err(Error::new(format!(
            "{path} was a story, and has lost its front matter or its intent contract; restore them"
        ))),
        None => Ok(None),
    }
}

fn is_shown_whole(account: &AccountFiles, path: &RepoPath, text: &str) -> bool {
    matches!(account.by_content(path, text.as_bytes()), Redaction::Nothing)
}

/// A file may have become a story only within the range.
fn story_wording(path: &RepoPath, text: &str) -> Wording {
    let Some(story) = Story::parse(text) else { return markdown_file::wording(path, text) };
    Wording {
        title: front_matter_value(&story, "title").unwrap_or_else(|| path.name().into_owned()),
        description: story.intent(),
        criteria: criteria::in_text(&story.plan()),
        hashed_criteria: None,
    }
    .with_titles_joined()
}

fn add_story(item: &mut Item, story: &Story, file: &AssignmentFile, base: &Files) {
    let value = |key: &str| front_matter_value(story, key);
    let commands =
        |text: &str| Story::parse(text).map(|story| story.commands()).unwrap_or_default();
    let at_base = file.at_base.as_deref().map(commands).unwrap_or_default();
    item.protocol = Some(Bmad.name());
    // As they were before the work, like the intent: the change does not choose its own workflow,
    // or what its reviewer reads.
    let handed = Story::parse(&file.handed);
    let handed = handed.as_ref().unwrap_or(story);
    item.details = Some(Rc::new(handed.workflow));
    item.cites = context(handed, base);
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

/// The documents under `context:`. The front matter is account, so only a bare path is handed over.
/// What has spaces may be a sentence, and counts only if the base has such a file.
fn context(story: &Story, base: &Files) -> Vec<String> {
    let entry = story.front_matter_entry("context").unwrap_or_default();
    let lines = entry.lines().map(|line| line.split(" #").next().unwrap_or_default());
    // Not read as YAML, in which an unquoted `{project-root}/a.md` is an error.
    let values = lines.flat_map(|line| line.trim().trim_start_matches("- ").split(['[', ',', ']']));
    let paths = values.map(|value| places::from_root(value.trim().trim_matches(['"', '\''])));
    let is_path = |path: &&str| match path.contains(char::is_whitespace) {
        true => base.exists(&RepoPath::new(*path)).is_ok_and(|exists| exists),
        false => path.contains(['/', '.']),
    };
    paths.filter(is_path).map(str::to_owned).collect()
}

fn front_matter_value(story: &Story, key: &str) -> Option<String> {
    let entry = story.front_matter_entry(key)?;
    let as_written = |_| entry.lines().next().map(str::to_owned);
    let parsed = yaml::parse::<Option<String>>(&entry, key).unwrap_or_else(as_written);
    parsed.map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
