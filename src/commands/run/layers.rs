//! Several reviewers at once, each with only its own input.
//!
//! A layer works in an empty folder, not in the room: the room would show it everything.

use super::panel::{Answer, Question};
use super::patch::{self, FilePatch};
use super::prompt;
use super::reviewer::Reviewer;
use crate::commands::show::{self, view};
use crate::git::RepoPath;
use crate::model::brief::Brief;
use crate::model::changed_file::ChangedFile;
use crate::model::review::{Layer, Review, ReviewFinding, Sight, reply};
use crate::render::Page;
use crate::support::error::Result;
use crate::support::{markdown, text};
use crate::workspace::subject::Subject;

/// The instructions for one of several reviewers, whose findings another will weigh.
const LAYER_PROMPT: &str = include_str!("layer.md");

/// One question, or one for each part if the layer sees more than `budget` bytes of patch.
pub fn questions<'a>(
    subject: &Subject,
    brief: &Brief,
    layer: &Layer,
    reviewer: &Reviewer<'a>,
    budget: usize,
) -> Result<Vec<Question<'a>>> {
    let program = reviewer.program.for_layer(subject.workspace, &layer.name)?;
    let reviewer = Reviewer { program, ..reviewer.clone() };
    let opening = opening(subject, brief, layer, budget)?;
    let patches = match layer.sees.contains(&Sight::Patch) {
        true => patches(subject, brief, layer, budget)?,
        false => vec![String::new()],
    };
    let question = |(index, patch): (usize, &String)| Question {
        role: format!("layer {}{}", layer.name, which_part(index, patches.len())),
        reviewer: reviewer.clone(),
        prompt: format!("{opening}{patch}"),
        folder: None,
        read,
    };
    Ok(patches.iter().enumerate().map(question).collect())
}

fn which_part(index: usize, count: usize) -> String {
    if count > 1 { format!(", part {} of {count}", index + 1) } else { String::new() }
}

fn read(reply: &str) -> Result<Review, String> {
    let review = reply::read(reply)?.filter(|review| review.promoted_findings.is_some());
    review.ok_or_else(|| "end with a JSON block that has `findings`".to_owned())
}

/// The layers' findings, as a section of the deciding reviewer's prompt.
pub fn section(answered: &[(&Layer, Vec<Answer>)]) -> String {
    if answered.is_empty() {
        return String::new();
    }
    let mut section = "\n# What other reviewers found\n\nEach saw only a part, so their severities are left out. Check every finding against the code, and weigh it yourself.\n".to_owned();
    for (layer, answers) in answered {
        let mut findings = Vec::new();
        for finding in answers.iter().flat_map(|answer| answer.review.findings()) {
            let ReviewFinding { file, line, claim, action, evidence, trigger, .. } =
                finding.clone();
            let unweighed = ReviewFinding {
                file,
                line,
                claim,
                action,
                evidence,
                trigger,
                ..ReviewFinding::default()
            };
            if !findings.contains(&unweighed) {
                findings.push(unweighed);
            }
        }
        section += &format!(
            "\n## {}: {}\n\n{}",
            markdown::inline(&layer.name),
            text::count(findings.len(), "finding"),
            markdown::fenced("json", &text::pretty_json(&findings))
        );
    }
    section
}

/// A layer's prompt, up to the patch.
fn opening(subject: &Subject, brief: &Brief, layer: &Layer, budget: usize) -> Result<String> {
    let mut prompt =
        format!("{}\n# Your part\n\n{}\n", LAYER_PROMPT, text::escaped_lines(&layer.ask));
    if layer.sees.contains(&Sight::Assignment) {
        prompt += &format!("\n# The assignment\n{}", view::assignment(brief));
    }
    if layer.sees.contains(&Sight::Specification) {
        prompt += "\n# The specification\n";
        for plan in brief.details.assignments.iter().filter_map(|it| it.plan.as_ref()) {
            prompt += &format!("\n{}", markdown::fenced("markdown", &text::escaped_lines(plan)));
        }
        prompt += &prompt::documents(subject, brief, budget)?;
        prompt += &project_rules(brief);
    }
    Ok(prompt)
}

fn project_rules(brief: &Brief) -> String {
    let mut page = Page::new(false);
    show::project_rules::write(brief, &mut page);
    match brief.details.project_rules.rules.is_empty() {
        true => String::new(),
        false => format!("{}\n{}", prompt::RULES, markdown::fenced("text", page.finish().trim())),
    }
}

fn patches(subject: &Subject, brief: &Brief, layer: &Layer, budget: usize) -> Result<Vec<String>> {
    // The patch may add the very file that states the assignment and the plan.
    let states_the_work =
        |path: &RepoPath| subject.states_the_work(path) || path.name() == "TICKET.json";
    let sees_the_work =
        [Sight::Assignment, Sight::Specification].iter().all(|sight| layer.sees.contains(sight));
    let may_see = |file: &&ChangedFile| sees_the_work || !file.paths().any(states_the_work);
    let patch = subject.measured()?.patch(brief.changed.iter().filter(may_see))?;
    let mut notes = String::new();
    for file in &patch.not_shown {
        let path = markdown::inline(&file.path.to_string());
        notes += &format!("- not shown: {path} ({})\n", file.reason);
    }
    let readable = patch.readable(&subject.measured()?.repo)?;
    notes += &prompt::summaries(&readable.summaries);
    let parts = patch::parts(&FilePatch::all(&readable.text), budget);
    let section = |(index, part): (usize, &Vec<FilePatch>)| {
        let (which, patch) = (which_part(index, parts.len()), prompt::fenced(part));
        format!("\n# The patch{which}\n\n{}\n{notes}{patch}", prompt::NUMBERING)
    };
    Ok(parts.iter().enumerate().map(section).collect())
}
