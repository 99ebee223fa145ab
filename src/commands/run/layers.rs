//! Several reviewers at once, each with only its own input.
//!
//! A layer works in an empty folder, not in the room: the room would show it everything.

use super::reviewer::{Reviewer, with_reasons};
use crate::change::visible;
use crate::commands::show::view;
use crate::git::RepoPath;
use crate::model::brief::Brief;
use crate::model::changed_file::ChangedFile;
use crate::model::review::{Layer, ReviewFinding, Sight, reply};
use crate::support::error::{Error, Result};
use crate::support::{decode, disk, markdown, text};
use crate::workspace::subject::Subject;

/// The instructions for one of several reviewers, whose findings another will weigh.
const LAYER_PROMPT: &str = include_str!("layer.md");

/// Runs every layer, and returns their findings as a section of the deciding reviewer's prompt.
pub fn findings(
    subject: &Subject,
    brief: &Brief,
    layers: &[Layer],
    reviewer: Reviewer,
) -> Result<String> {
    let prompts: Vec<String> =
        layers.iter().map(|layer| prompt(subject, brief, layer)).collect::<Result<_>>()?;
    let answers: Vec<Result<Vec<ReviewFinding>>> = std::thread::scope(|scope| {
        let running: Vec<_> = layers
            .iter()
            .zip(&prompts)
            .map(|(layer, prompt)| scope.spawn(move || ask(layer, prompt, reviewer)))
            .collect();
        running
            .into_iter()
            .map(|thread| {
                thread.join().unwrap_or_else(|_| Err(Error::new("a layer could not be run")))
            })
            .collect()
    });
    let mut failures: Vec<String> =
        answers.iter().filter_map(|answer| answer.as_ref().err()).map(Error::to_string).collect();
    failures.dedup();
    if !failures.is_empty() {
        return Err(Error::new(failures.join("; ")));
    }
    let mut section = "# What other reviewers found\n\nEach saw only a part, so their severities are left out. Check every finding against the code, and weigh it yourself.\n".to_owned();
    for (layer, findings) in layers.iter().zip(answers.into_iter().flatten()) {
        let unweighed = |finding: ReviewFinding| ReviewFinding {
            file: finding.file,
            line: finding.line,
            claim: finding.claim,
            action: finding.action,
            evidence: finding.evidence,
            ..ReviewFinding::default()
        };
        let findings: Vec<ReviewFinding> = findings.into_iter().map(unweighed).collect();
        section += &format!(
            "\n## {}: {}\n\n{}",
            markdown::inline(&layer.name),
            text::count(findings.len(), "finding"),
            markdown::fenced("json", &text::pretty_json(&findings))
        );
    }
    Ok(section)
}

fn ask(layer: &Layer, prompt: &str, reviewer: Reviewer) -> Result<Vec<ReviewFinding>> {
    let (folder, role) = (disk::scratch_folder()?, format!("layer {}", layer.name));
    let read = |reply: &str| {
        reply::read(reply)?
            .and_then(|review| review.promoted_findings)
            .ok_or_else(|| "end with a JSON block that has `findings`".to_owned())
    };
    let first = reviewer.ask(&role, folder.path(), prompt)?;
    read(&first).or_else(|why| {
        let second =
            reviewer.ask(&role, folder.path(), &with_reasons(prompt, &first, [why].into_iter()))?;
        read(&second).map_err(|why| {
            Error::new(format!(
                "{role} twice gave a reply that cannot be read ({why}); nothing was recorded"
            ))
        })
    })
}

fn prompt(subject: &Subject, brief: &Brief, layer: &Layer) -> Result<String> {
    let change = subject.measured()?;
    let sees = |sight| layer.sees.contains(&sight);
    let mut prompt =
        format!("{}\n# Your part\n\n{}\n", LAYER_PROMPT, text::escaped_lines(&layer.ask));
    if sees(Sight::Assignment) {
        prompt += &format!("\n# The assignment\n{}", view::assignment(brief));
    }
    let specification = specification_files(brief);
    if sees(Sight::Specification) {
        prompt += "\n# The specification\n";
        prompt.extend(
            brief.details.assignments.iter().filter_map(|assignment| assignment.plan.as_ref()).map(
                |plan| format!("\n{}", markdown::fenced("markdown", &text::escaped_lines(plan))),
            ),
        );
        for path in &specification {
            let Some(shown) =
                visible(&change.repo, &subject.project.account, path, change.after.entry(path)?)?
                    .filter(|visible| visible.shown.mode.is_file())
            else {
                continue;
            };
            let content = text::escaped_lines(&text::with_lf(decode::lossy(
                &change.repo.blob(shown.shown.id)?,
            )));
            prompt += &format!(
                "\n## {}\n\n{}",
                markdown::inline(&path.to_string()),
                markdown::fenced("", &content)
            );
        }
    }
    if sees(Sight::Patch) {
        // The patch may add the very file that states the assignment and the plan.

        let states_the_work =
            |path: &RepoPath| subject.states_the_work(path) || path.name() == "TICKET.json";
        let may_see = |file: &&ChangedFile| {
            !file.paths().any(|path| {
                states_the_work(path) && !(sees(Sight::Assignment) && sees(Sight::Specification))
            })
        };
        let patch = change.patch(brief.changed.iter().filter(may_see))?;
        let notes: String = patch
            .not_shown
            .iter()
            .map(|file| {
                format!(
                    "- not shown: {} ({})\n",
                    markdown::inline(&file.path.to_string()),
                    file.reason
                )
            })
            .collect();
        prompt += &format!(
            "\n# The patch\n\n{notes}{}",
            markdown::fenced("diff", &text::escaped_lines(&decode::lossy(&patch.text)))
        );
    }
    Ok(prompt)
}

fn specification_files(brief: &Brief) -> std::collections::BTreeSet<RepoPath> {
    let paths = brief
        .docs
        .iter()
        .map(|doc| &doc.path)
        .chain(brief.scenarios.iter().map(|scenario| &scenario.path));
    paths.map(|path| RepoPath::from(path.clone())).collect()
}
