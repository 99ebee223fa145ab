//! A story file: intent, plan and account in one Markdown document, told apart line by line.
//!
//! The intent and the plan are allow-listed. Everything else is account.

use std::borrow::Cow;
use std::ops::Range;

use crate::support::markdown::{self, Line};

const CONTRACT_TAGS: [&str; 2] = ["intent-contract", "frozen-after-approval"];
const CONTRACT_HEADINGS: [&str; 3] = ["intent", "boundaries", "i/o"];
const PLAN_HEADINGS: [&str; 7] = [
    "code map",
    "tasks",
    "tasks & acceptance",
    "tasks and acceptance",
    "tasks / subtasks",
    "design notes",
    "acceptance criteria",
];
const ACCOUNT_HEADINGS: [&str; 11] = [
    "auto run result",
    "review triage log",
    "spec change log",
    "change log",
    "dev agent record",
    "suggested review order",
    "completion notes",
    "debug log",
    "review findings",
    "review follow-ups",
    "senior developer review",
];

/// What opens a report of results, where a command's line goes on to one.
const RESULT_MARKS: [&str; 15] = [
    "actual", "result:", "results:", "observed", "outcome:", "got:", "✅", "❌", "**pass", "(pass",
    "→", "->", "=>", " ran ", "verified",
];

/// Which of BMAD's two workflows a story belongs to. The tag around its intent tells.
#[derive(Clone, Copy, PartialEq)]
pub enum Workflow {
    /// `<intent-contract>`: nobody is there to ask, so the story ends `done` or `blocked`.
    Unattended,
    /// `<frozen-after-approval>`: a person is there, and an intent gap goes back to them.
    Attended,
}

pub struct Story<'a> {
    text: &'a str,
    pub workflow: Workflow,
    /// The YAML between the two `---` lines.
    pub front_matter: Range<usize>,
    /// From the opening tag through the closing one.
    pub contract: Range<usize>,
    /// Each line, and the part of it that a reviewer may see.
    lines: Vec<(Line<'a>, Option<Cow<'a, str>>)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Plan,
    Commands,
    /// Under Verification, but not its commands.
    Results,
    Account,
}

/// A Verification line.
struct Command<'a> {
    run: &'a str,
    /// The line up to where it starts to report a result.
    line: &'a str,
}

impl<'a> Story<'a> {
    /// `None` unless `text` has front matter and an intent contract.
    pub fn parse(text: &'a str) -> Option<Story<'a>> {
        if !CONTRACT_TAGS.iter().any(|tag| text.contains(tag)) {
            return None;
        }
        let lines = markdown::lines(text);
        let front_matter = front_matter(text, &lines)?;
        let contract = contract(&lines, front_matter.end)?;
        let mut section = Section::Account;
        let judge = |line: Line<'a>| {
            let shown = match line.span.start {
                start if start <= front_matter.end => None,
                start if contract.contains(&start) => {
                    section = Section::Account;
                    Some(markdown::unticked(line.text).into())
                }
                _ => shown(&line, &mut section),
            };
            (line, shown)
        };
        let lines = lines.into_iter().map(judge).collect();
        let workflow = match tag_on(&text[contract.start..]) {
            Some("frozen-after-approval") => Workflow::Attended,
            _ => Workflow::Unattended,
        };
        Some(Story { text, workflow, front_matter, contract, lines })
    }

    /// Whether `text` has a contract and account sections, as a story has, whatever else it lacks.
    pub fn is_resembled_by(text: &str) -> bool {
        let lines = markdown::lines(text);
        let mut prose = lines.iter().filter(|line| !line.fenced);
        prose.any(|line| tag_on(line.text.trim_start()).is_some()) && prose.any(is_account_heading)
    }

    /// The YAML of one top-level key's value. Each is read by itself, since real front matter is
    /// not always valid as a whole.
    pub fn front_matter_entry(&self, key: &str) -> Option<String> {
        let mut lines = self.text[self.front_matter.clone()].lines();
        let first = lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?;
        let rest = lines.take_while(|line| line.starts_with([' ', '-']));
        Some(rest.fold(first.to_owned(), |value, line| format!("{value}\n{line}")))
    }

    fn visible(&self, in_contract: bool) -> impl Iterator<Item = &str> {
        let wanted = self
            .lines
            .iter()
            .filter(move |(line, _)| self.contract.contains(&line.span.start) == in_contract);
        wanted.filter_map(|(_, shown)| shown.as_deref())
    }

    pub fn intent(&self) -> String {
        let untagged = self.visible(true).map(|line| match tag_on(line) {
            Some(_) => line.split_once('>').map_or("", |(_, rest)| rest),
            None => line,
        });
        let untagged = untagged.map(|line| {
            CONTRACT_TAGS.iter().fold(line.to_owned(), |line, tag| {
                line.trim_end().strip_suffix(&format!("</{tag}>")).unwrap_or(&line).to_owned()
            })
        });
        untagged.collect::<Vec<_>>().join("\n").trim().to_owned()
    }

    pub fn plan(&self) -> String {
        self.visible(false).collect::<Vec<_>>().join("\n").trim().to_owned()
    }

    pub fn commands(&self) -> Vec<String> {
        let plan = self.plan();
        let sections = markdown::sections(&plan, |title| opens_with(title, &["verification"]));
        let lines = sections.into_iter().flat_map(|span| plan[span].lines());
        lines.filter_map(command).map(|command| command.run.to_owned()).collect()
    }

    /// The lines that are cut, or cut short.
    pub fn account(&self) -> String {
        let cut = self.lines.iter().filter(|(line, shown)| {
            shown.as_ref().is_none_or(|shown| shown.len() != line.text.len())
        });
        cut.map(|(line, _)| line.text).collect::<Vec<_>>().join("\n")
    }

    /// The file with its account blanked, so that line numbers hold.
    pub fn blanked(&self) -> String {
        let line_end = |line: &Line| &self.text[line.span.start + line.text.len()..line.span.end];
        self.lines
            .iter()
            .map(|(line, shown)| shown.as_deref().unwrap_or_default().to_owned() + line_end(line))
            .collect()
    }

    /// What the change id covers: no amount of account written in or around it alters this.
    pub fn essence(&self) -> String {
        let shown = self.lines.iter().filter_map(|(_, shown)| shown.as_deref());
        shown.filter(|line| !line.trim().is_empty()).flat_map(|line| [line, "\n"]).collect()
    }
}

/// Real stories have a byte order mark, an HTML comment or their title before it.
fn front_matter(text: &str, lines: &[Line]) -> Option<Range<usize>> {
    let mut rest = text.trim_start_matches('\u{feff}').trim_start();
    while let Some(comment) = rest.strip_prefix("<!--") {
        rest = comment.split_once("-->")?.1.trim_start();
    }
    if rest.starts_with("# ") {
        rest = rest.split_once('\n')?.1.trim_start();
        // Under a title, `---` is usually a horizontal rule.
        let (key, _) = rest.lines().nth(1)?.split_once(':')?;
        key.chars().all(|c| c.is_ascii_lowercase() || c == '_').then_some(())?;
    }
    let start = text.len() - rest.len();
    let mut after = lines.iter().skip_while(|line| line.span.end <= start);
    let opening = after.next().filter(|line| text[start..line.span.end].trim_end() == "---")?;
    let closing = after.find(|line| line.text.trim_end() == "---")?;
    Some(opening.span.end..closing.span.start)
}

fn tag_on(line: &str) -> Option<&'static str> {
    let name = markdown::unindented(line).strip_prefix('<')?;
    CONTRACT_TAGS
        .into_iter()
        .find(|tag| name.strip_prefix(tag).is_some_and(|rest| rest.starts_with(['>', ' '])))
}

/// A contract that is not closed in time ends at the first heading that is not its own.
fn contract(lines: &[Line], from: usize) -> Option<Range<usize>> {
    let (first, tag) = lines
        .iter()
        .enumerate()
        .filter(|(_, line)| line.span.start > from && !line.fenced)
        .find_map(|(i, line)| Some((i, tag_on(line.text)?)))?;
    let (start, lines, closing) = (lines[first].span.start, &lines[first..], format!("</{tag}>"));
    let closes = |line: &&Line| {
        markdown::unindented(line.text).starts_with(&closing)
            || line.text.trim_end().ends_with(&closing)
    };
    if let Some(last) = lines.iter().take_while(|line| !is_account_heading(line)).find(closes) {
        return Some(start..last.span.end);
    }
    let foreign = |line: &&Line| {
        is_account_heading(line)
            || line
                .heading()
                .is_some_and(|(level, title)| level <= 2 && !opens_with(title, &CONTRACT_HEADINGS))
    };
    Some(start..lines.iter().find(foreign).map_or(lines.last()?.span.end, |line| line.span.start))
}

fn opens_with(title: &str, names: &[&str]) -> bool {
    let title = markdown::name_of(title);
    names.iter().any(|name| title.starts_with(name))
}

/// At any level, and inside a fence too: a stray fence must not bring the account into view.
fn is_account_heading(line: &Line) -> bool {
    // An indented `#` is more often a comment in some code.
    let is_indented_heading =
        !line.fenced && (line.heading().is_some() || line.text.trim_start().starts_with("##"));
    (line.text.starts_with('#') || is_indented_heading) && opens_with(line.text, &ACCOUNT_HEADINGS)
}

/// What may be seen of a line outside the contract. Headings and labels move `section` on.
fn shown<'a>(line: &Line<'a>, section: &mut Section) -> Option<Cow<'a, str>> {
    let is_label = !line.fenced
        && !line.text.trim().is_empty()
        && !line.text.starts_with([' ', '\t'])
        && markdown::list_item(line.text).is_none();
    match line.heading() {
        _ if is_account_heading(line) => *section = Section::Account,
        Some((..=2, title)) if markdown::is_named(title, "verification") => {
            *section = Section::Commands;
            return Some(line.text.into());
        }
        Some((..=2, title)) if PLAN_HEADINGS.iter().any(|name| markdown::is_named(title, name)) => {
            *section = Section::Plan
        }
        Some((..=2, _)) => *section = Section::Account,
        _ if is_label && matches!(*section, Section::Commands | Section::Results) => {
            let names_commands = markdown::is_named(line.text, "commands");
            *section = if names_commands { Section::Commands } else { Section::Results };
        }
        _ if is_label
            && line.text.starts_with(['*', '#'])
            && opens_with(line.text, &["actual result"]) =>
        {
            *section = Section::Account
        }
        _ => {}
    }
    match section {
        Section::Plan => Some(markdown::unticked(line.text).into()),
        Section::Commands => command(line.text).map(|command| command.line.into()),
        Section::Results | Section::Account => None,
    }
}

fn command(line: &str) -> Option<Command<'_>> {
    // A nested item is a result.
    let is_nested = markdown::unindented(line).starts_with([' ', '\t']);
    let item = markdown::list_item(line).filter(|_| !is_nested)?;
    let (run, after) = item.strip_prefix('`')?.split_once('`')?;
    let lower = after.to_ascii_lowercase();
    let kept =
        match lower.trim_start_matches([' ', '\u{a0}', '-', '—', '–', ':']).starts_with("expected")
        {
            true => {
                RESULT_MARKS.iter().filter_map(|mark| lower.find(mark)).min().unwrap_or(after.len())
            }
            false => 0,
        };
    let line =
        line[..line.len() - after.len() + kept].trim_end_matches([' ', '-', '—', '*', '(', ';']);
    (!run.trim().is_empty()).then_some(Command { run, line })
}
