//! The ways in which the account can still reach a reviewer. They are counted, never quoted.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::git::{self, Commit};
use crate::model::account::Comment;
use crate::model::review::Tools;
use crate::support::text::{self, count};

/// One way for the account to reach the reviewer.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Channel {
    /// Its name.
    pub channel: String,
    /// False if nobody could look, which is not the same as finding nothing.
    pub inspected: bool,
    /// How many items it carries.
    pub carries: usize,
    /// What the count was taken over, or why there is none.
    pub reason: String,
    /// What it carries, by name.
    pub items: Vec<String>,
    /// True where the reviewer's checkout does not contain it.
    pub closed: bool,
    /// Its name in a list of several.
    #[serde(skip)]
    pub(crate) short_name: &'static str,
    /// What `carries` counts, such as `file`. `None` where the count would tell a reader nothing.
    #[serde(skip)]
    pub(crate) unit: Option<&'static str>,
    /// Whether any of what it carries is account. A commit with no body is counted, and has none.
    #[serde(skip)]
    pub(crate) has_account: bool,
    /// Whether `reason` tells a reader more than the first of `items` would.
    #[serde(skip)]
    pub(crate) is_summed_up_by_reason: bool,
}

/// A channel's name, its short name, and its unit.
type Names = (&'static str, &'static str, Option<&'static str>);

/// Where the reviewer works.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Reach {
    #[default]
    Repository,
    Room,
    /// In a room, started with a prompt that we wrote.
    Run(Tools),
}

/// What [`reachability_of`] works from. Start from `default()` and set the fields.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct ReachabilityInput {
    /// The item's id.
    pub bead: String,
    /// The bead's comments.
    pub comments: Vec<Comment>,
    /// The work item's documents, each with the prompts that name it; `None` with no work item.
    pub documents: Option<BTreeMap<String, Vec<String>>>,
    /// The id and the message of each commit in the range; `None` if it could not be read.
    pub commits: Option<Vec<(String, String)>>,
    /// Whether to leave out the commits' subjects.
    pub blind: bool,
    pub(crate) unexported: usize,
    pub(crate) is_not_a_bead: bool,
    /// The work item's folder, or why there is none.
    pub(crate) documents_reason: Option<String>,
    /// `None` if the change could not be measured.
    pub(crate) in_diff: Option<InDiff>,
    pub(crate) reach: Reach,
    /// Whether the launch prompt has a request from whoever started the run.
    pub(crate) has_ask: bool,
    /// For each open row of a round record that another tool wrote, that record.
    pub(crate) outside_rows: Vec<String>,
}

#[derive(Clone, Default)]
pub struct InDiff {
    /// The tracker's files.
    pub exports: Vec<String>,
    pub comments: Vec<CommentsAdded>,
    /// Why the comments could not be counted.
    pub unreadable_export: Option<String>,
    /// What else the change does to the export that a reviewer should know.
    pub warnings: Vec<String>,
    pub account_files: Vec<String>,
    pub instructions: Vec<String>,
    /// The changelogs, changesets and plans that the change writes in.
    pub prose: Vec<String>,
}

/// What a range adds to one bead's comments.
#[derive(Clone)]
pub struct CommentsAdded {
    pub bead: String,
    pub comments: usize,
    pub characters: usize,
}

impl Channel {
    pub(crate) const OUTSIDE_THE_ROOM: &str = "files outside this room";

    pub(super) fn new(
        (name, short_name, unit): Names,
        items: Vec<String>,
        reason: impl Into<String>,
    ) -> Channel {
        Channel {
            channel: name.to_owned(),
            inspected: true,
            short_name,
            unit,
            has_account: !items.is_empty(),
            is_summed_up_by_reason: false,
            carries: items.len(),
            reason: reason.into(),
            items,
            closed: false,
        }
    }

    fn uninspected(name: Names, reason: impl Into<String>) -> Channel {
        Channel { inspected: false, ..Channel::new(name, Vec::new(), reason) }
    }

    fn closed_in_room(self, reach: Reach, reason: &str) -> Channel {
        match reach {
            Reach::Repository => self,
            _ => Channel {
                closed: true,
                inspected: true,
                has_account: false,
                carries: 0,
                items: Vec::new(),
                reason: reason.to_owned(),
                ..self
            },
        }
    }
}

/// The seven channels, each inspected or named as one that could not be. A change in which the
/// author writes a changelog or a plan has an eighth.
pub fn reachability_of(input: &ReachabilityInput) -> Vec<Channel> {
    let (reach, diff) = (input.reach, input.in_diff.as_ref());
    let listed = |name: Names, files: Option<&Vec<String>>, reason: &str| match files {
        Some(files) if files.is_empty() => {
            Channel::new(name, Vec::new(), "none among the changed files")
        }
        Some(files) => Channel::new(name, files.clone(), reason),
        None => Channel::uninspected(name, "the change could not be measured"),
    };
    let account_files = listed(
        ("account files in the reviewed diff", "account files", Some("file")),
        diff.map(|diff| &diff.account_files),
        "a plain `git diff` shows them",
    );
    let instructions = listed(
        ("agent instructions edited by the change", "agent instructions", Some("file")),
        diff.map(|diff| &diff.instructions),
        "a harness may load them unasked",
    );
    let mut channels = vec![
        comments(input).closed_in_room(reach, "this room has no tracker"),
        documents(input),
        commit_bodies(input)
            .closed_in_room(reach, "this room has two commits with neutral messages"),
        launch_prompt(input),
        export(diff).closed_in_room(reach, "neither commit here has the export"),
        account_files.closed_in_room(reach, "they are left out here, or blanked"),
        instructions.closed_in_room(
            reach,
            "this room has the base's, for every agent that we know; any edits are in this brief",
        ),
    ];
    if let Some(diff) = diff.filter(|diff| !diff.prose.is_empty()) {
        channels.push(Channel::new(
            ("the author's prose in the reviewed diff", "the author's prose", Some("file")),
            diff.prose.clone(),
            "it is part of the change, and comes last in a patch",
        ));
    }
    if !input.outside_rows.is_empty() {
        channels.push(Channel::new(
            (
                "open rows of another tool's round records",
                "open rows of round records",
                Some("row"),
            ),
            input.outside_rows.clone(),
            "withheld until a first verdict, and then listed among the open findings",
        ));
    }
    channels.extend(outside_the_room(reach));
    channels
}

fn comments(input: &ReachabilityInput) -> Channel {
    let mut items: Vec<String> = input
        .comments
        .iter()
        .map(|comment| format!("{} {}", comment.author, comment.created))
        .collect();
    items.extend(
        (input.unexported > 0).then(|| format!("{} comment(s), not exported", input.unexported)),
    );
    let reason = match input.is_not_a_bead {
        true => "this item is not a bead".to_owned(),
        false => format!("on {} alone; withheld until a verdict", input.bead),
    };
    Channel {
        carries: input.comments.len().saturating_add(input.unexported),
        is_summed_up_by_reason: input.unexported == 0,
        ..Channel::new(("bead comments", "bead comments", Some("comment")), items, reason)
    }
}

fn documents(input: &ReachabilityInput) -> Channel {
    let name = ("the work item's documents", "work-item documents", Some("file"));
    let item = |(path, prompts): (&String, &Vec<String>)| match prompts.is_empty() {
        true => format!("{path} — named by no prompt"),
        false => format!("{path} — named by {}", text::joined(prompts)),
    };
    let reason = input.documents_reason.as_deref();
    match &input.documents {
        Some(documents) => Channel::new(
            name,
            documents.iter().map(item).collect(),
            reason.unwrap_or("in the work item's folder"),
        ),
        None => Channel::uninspected(name, reason.unwrap_or("no work item is named")),
    }
}

fn commit_bodies(input: &ReachabilityInput) -> Channel {
    let name = ("the commit bodies of the reviewed range", "commit bodies", None);
    let Some(commits) = &input.commits else {
        return Channel::uninspected(name, "the range could not be read");
    };
    let item = |(id, message): &(String, String)| {
        let subject =
            if input.blind { String::new() } else { format!(" {}", Commit::subject(message)) };
        format!("{}{subject} — {} body line(s)", git::short(id), Commit::body_lines(message))
    };
    let with_body = commits.iter().filter(|(_, message)| Commit::body_lines(message) > 0).count();
    let reason = format!("{with_body} of {} with a body", count(commits.len(), "commit"));
    Channel {
        has_account: with_body > 0,
        is_summed_up_by_reason: true,
        ..Channel::new(name, commits.iter().map(item).collect(), reason)
    }
}

fn launch_prompt(input: &ReachabilityInput) -> Channel {
    let name = ("the launch prompt", "the launch prompt", None);
    match input.reach {
        Reach::Run(_) if input.has_ask => Channel::new(
            name,
            vec!["this round's request".to_owned()],
            "written by git review-brief, except for --ask",
        ),
        Reach::Run(Tools::Unknown) => Channel::uninspected(
            name,
            "written by git review-brief, but this program may expand an @path in it",
        ),
        Reach::Run(_) => Channel {
            closed: true,
            ..Channel::new(name, Vec::new(), "written by git review-brief")
        },
        _ => Channel::uninspected(name, "only you can see it"),
    }
}

/// Only `run` knows what its reviewer can open.
fn outside_the_room(reach: Reach) -> Option<Channel> {
    let Reach::Run(tools) = reach else { return None };
    let name = (Channel::OUTSIDE_THE_ROOM, Channel::OUTSIDE_THE_ROOM, None);
    let closed = |reason| Channel::new(name, Vec::new(), "").closed_in_room(reach, reason);
    Some(match tools {
        Tools::Unknown => Channel::uninspected(name, "what this program can read is not known"),
        Tools::None => closed("this reviewer has no tools"),
        Tools::ReadsTheRoom => closed("this reviewer's tools cannot open them"),
        Tools::ReadOnlyShell => Channel::new(
            name,
            vec!["the source repository, with all of the account".to_owned()],
            "this reviewer's shell can read any file",
        ),
    })
}

fn export(diff: Option<&InDiff>) -> Channel {
    let name = ("the tracker export in the reviewed diff", "the export", None);
    let Some(diff) = diff else {
        return Channel::uninspected(name, "the change could not be measured");
    };
    if let Some(why) = &diff.unreadable_export {
        return Channel::uninspected(name, why);
    }
    let items = diff.comments.iter().map(|CommentsAdded { bead, comments, characters }| {
        format!("{bead}: {}, {}", count(*comments, "comment"), count(*characters, "character"))
    });
    let reason = match diff.exports.is_empty() {
        true => "the change does not touch it".to_owned(),
        false => format!("new comments, counted over {}", text::joined(&diff.exports)),
    };
    Channel {
        carries: diff.comments.iter().map(|added| added.comments).sum(),
        ..Channel::new(name, items.collect(), reason)
    }
}
