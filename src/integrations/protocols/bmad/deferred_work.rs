//! `deferred-work.md`: the one list in which all `<frozen-after-approval>` stories put work off.

use super::front_matter::Deferred;
use super::places;
use crate::git::RepoPath;
use crate::integrations::protocols::protocol::{NewFile, WriterInput};
use crate::support::error::Result;
use crate::support::text;

/// BMAD's settings. The first that names the folder decides.
const SETTINGS: [&str; 5] = [
    "_bmad/custom/config.user.toml",
    "_bmad/custom/config.toml",
    "_bmad/config.user.toml",
    "_bmad/config.toml",
    "_bmad/bmm/config.yaml",
];
const FOLDER_SETTING: &str = "implementation_artifacts";
const DEFAULT_FOLDER: &str = "_bmad-output/implementation-artifacts";

/// The list with `entries` at its end; `None` if there are none.
pub fn with(
    entries: &[Deferred],
    story: &RepoPath,
    input: &WriterInput,
) -> Result<Option<NewFile>> {
    if entries.is_empty() {
        return Ok(None);
    }
    let path = folder(story, input)?.join("deferred-work.md");
    if !input.account.is_withheld(&path) {
        input.warn(format!(
            "{path} is not withheld, so writing it changes the reviewed work; add it to `withhold` in the settings"
        ));
    }
    let mut list = (input.read)(&path)?.unwrap_or_else(|| "# Deferred Work\n".to_owned());
    let line_end = if list.contains("\r\n") { "\r\n" } else { "\n" };
    let folded = |text: &str| text::escaped(&text::one_line(text)).into_owned();
    for Deferred { summary, evidence, location, .. } in entries {
        let place = if location.is_empty() { String::new() } else { format!(" ({location})") };
        let entry = format!(
            "- source_spec: `{story}`{line_end}  summary: {}{line_end}  evidence: {}{line_end}",
            folded(summary),
            folded(&format!("{evidence}{place}"))
        );
        // A run that was interrupted before it wrote the story has added it already.
        if !list.contains(&entry) {
            let gap = if list.is_empty() || list.ends_with('\n') { 1 } else { 2 };
            list += &(line_end.repeat(gap) + &entry);
        }
    }
    Ok(Some((path, list.into_bytes())))
}

/// The folder of that name that the story lies in; else the configured one; else the usual one.
fn folder(story: &RepoPath, input: &WriterInput) -> Result<RepoPath> {
    if let Some(own) =
        story.folders_above().find(|folder| folder.name() == "implementation-artifacts")
    {
        return Ok(own);
    }
    for settings in SETTINGS {
        let text = (input.read)(&RepoPath::new(settings))?.unwrap_or_default();
        if let Some(folder) = text.lines().find_map(configured) {
            return Ok(folder);
        }
    }
    Ok(RepoPath::new(DEFAULT_FOLDER))
}

/// Reads `key = "value"` and `key: value`. A folder outside the repository is none.
fn configured(line: &str) -> Option<RepoPath> {
    let value = line.trim().strip_prefix(FOLDER_SETTING)?.trim_start().strip_prefix(['=', ':'])?;
    let value = value.split(" #").next()?.trim().trim_matches(['"', '\'']);
    let path = places::from_root(value);
    RepoPath::normalized(path).filter(|_| !path.is_empty() && !path.contains('{'))
}
