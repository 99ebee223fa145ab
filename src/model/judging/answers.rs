//! What one verdict does to the findings: those it closes, those it raises, and those it carries.

use super::{Case, Objections, Rules};
use crate::model::raised::{Closing, Duty, Level, Raised, Severity};
use crate::model::record::Remark;
use crate::model::review::{Answer, ReviewFinding};
use crate::model::rounds::Tracked;

/// What a verdict says of the open findings, by their ids.
pub struct Answered {
    pub resolved: Vec<String>,
    /// Those of `resolved` that were never true.
    pub refuted: Vec<Remark>,
    pub unresolved: Vec<String>,
    /// Those that an agent called resolved, and may not close.
    pub looks_fixed: Vec<String>,
}

/// From the rows of `prior_findings`, and from `--resolved`.
pub fn answered(
    answers: &[Answer],
    case: &Case,
    by_agent: bool,
    objections: &mut Objections,
) -> Answered {
    let mut refuted = Vec::new();
    let open = || case.tracked.iter().filter(|tracked| tracked.is_open);
    let (mut resolved, mut unresolved): (Vec<String>, Vec<String>) = Default::default();
    for id in case.resolved {
        let named: Vec<String> = open()
            .map(|tracked| tracked.raised.id.clone())
            .filter(|open| id == "all" || open == id)
            .collect();
        if named.is_empty() && id != "all" {
            objections.refuse("resolved", format!("--resolved names {id}, which is not an open finding; `git review-brief log` lists them"));
        }
        resolved.extend(named);
    }
    // Answers that echo the last review's lines are all read that way, or one finding's old line
    // could be taken for the line that another has moved to.
    let as_listed_now = answers.iter().all(|answer| {
        !answer.id.is_empty() || open().any(|tracked| tracked.is_now_at(&answer.file, answer.line))
    });
    for (index, answer) in answers.iter().enumerate() {
        let label = format!("prior_findings[{index}]");
        objections.one_of(
            "prior-findings",
            &format!("the status of {label}"),
            &answer.status,
            &["resolved", "unresolved", "refuted"],
        );
        let unanswered = || {
            open().filter(|tracked| {
                !resolved.contains(&tracked.raised.id) && !unresolved.contains(&tracked.raised.id)
            })
        };
        let is_here = |tracked: &&Tracked| {
            answer.file.is_some() && tracked.has_been_at(&answer.file, answer.line)
        };
        let by_place = || {
            unanswered()
                .filter(is_here)
                .min_by_key(|tracked| tracked.is_now_at(&answer.file, answer.line) != as_listed_now)
        };
        let by_id = case.tracked.iter().find(|tracked| tracked.raised.id == answer.id);
        match by_id
            .or_else(by_place)
            .filter(|tracked| tracked.is_open)
            .map(|tracked| tracked.raised.id.clone())
        {
            Some(id) if answer.status == "resolved" => resolved.push(id),
            Some(id) if answer.status == "refuted" => {
                if answer.note.trim().is_empty() {
                    objections.refuse(
                        "prior-findings",
                        format!("{id} is refuted with no reason; say why it was never true"),
                    );
                }
                refuted.push(Remark { finding: id.clone(), text: answer.note.clone() });
                resolved.push(id);
            }
            Some(id) => unresolved.push(id),
            None => {
                objections.warn(format!("{label} matches no open finding"));
                // It still says that something is wrong, which no accept may pass over.
                unresolved.extend((answer.status == "unresolved").then(|| label.clone()));
            }
        }
    }
    resolved.sort();
    resolved.dedup();
    resolved.retain(|id| !unresolved.contains(id));
    let mut looks_fixed = Vec::new();
    for finding in open().filter(|it| resolved.contains(&it.raised.id)).collect::<Vec<_>>() {
        let id = &finding.raised.id;
        let is_refuted = refuted.iter().any(|remark| remark.finding == *id);
        let closing = if is_refuted { Closing::Refute } else { Closing::Resolve };
        let too_soon = case.rights.needs_other_code(finding, closing, by_agent);
        let may_look_fixed = by_agent && !is_refuted && too_soon.is_none();
        if let Some(why) = case.rights.refusal(finding, by_agent).or(too_soon) {
            objections.warn(format!("{id} was not closed: {why}"));
            resolved.retain(|closed| closed != id);
            looks_fixed.extend(may_look_fixed.then(|| id.clone()));
        }
    }
    Answered { resolved, refuted, unresolved, looks_fixed }
}

/// This verdict's findings, then the open ones that it neither resolves nor raises again.
pub fn raise(
    findings: &[ReviewFinding],
    resolved: &mut Vec<String>,
    confirmed_open: &[String],
    rules: &dyn Rules,
    case: &Case,
    by_agent: bool,
) -> Vec<Raised> {
    let mut raised: Vec<Raised> = Vec::new();
    for (index, finding) in findings.iter().enumerate() {
        let is_it = |tracked: &&Tracked| {
            let same_place = match finding.file {
                Some(_) => {
                    tracked.is_now_at(&finding.file, finding.line)
                        || (tracked.is_gone && tracked.has_been_at(&finding.file, finding.line))
                }
                None => tracked.raised.finding.text() == finding.text(),
            };
            tracked.raised.id == finding.id
                || (same_place && rules.is_same(&tracked.raised.finding, finding))
        };
        let was_carried = |tracked: &Tracked| {
            tracked.raised.duty == Duty::Fix
                && (is_it(&tracked) || tracked.has_been_at(&finding.file, finding.line))
        };
        let place = finding.file.as_ref().zip(finding.line);
        let is_new = case.round > 1
            && !case.tracked.iter().any(was_carried)
            && (rules.puts_off_added_lines()
                || place.is_none_or(|(file, line)| !case.tree.is_added(file, line)));
        let (level, mut duty) = match (rules.level(finding), Severity::named(&finding.severity)) {
            (None, Some(severity)) if severity.is_aside() => (severity.level(), Duty::None),
            (level, _) => (level.unwrap_or(Level::Note), rules.duty(finding, is_new)),
        };
        let mut earlier = case
            .tracked
            .iter()
            .filter(is_it)
            .filter(|tracked| raised.iter().all(|taken| taken.id != tracked.raised.id));
        // A finding that is raised again replaces the earlier wording. A model rewords it in every
        // round, so its line and gravity have to tell. A person who types other words means another.
        let may_reword = |tracked: &Tracked| {
            by_agent && case.findings.is_empty() && case.rights.refusal(tracked, by_agent).is_none()
        };
        let is_repeated = |tracked: &Tracked| {
            tracked.raised.finding.text() == finding.text()
                && if by_agent { tracked.is_by_agent() } else { case.rights.is_own(tracked) }
        };
        let is_meant = |tracked: &Tracked| {
            (may_reword(tracked) || is_repeated(tracked))
                && (level >= tracked.raised.level || confirmed_open.contains(&tracked.raised.id))
        };
        let again = match duty {
            Duty::Fix => earlier.find(|tracked| {
                tracked.is_open
                    && ((tracked.raised.id == finding.id && may_reword(tracked))
                        || (is_meant(tracked) && !resolved.contains(&tracked.raised.id)))
            }),
            Duty::FollowUp => earlier
                .find(|tracked| {
                    tracked.raised.duty == Duty::FollowUp && tracked.raised.level >= level
                })
                .inspect(|_| duty = Duty::None),
            Duty::None => None,
        };
        let seed = format!(
            "{}\n{}\n{index}\n{}\n{}",
            case.change_id,
            case.reviewer.name,
            finding.place(),
            finding.text()
        );
        let id = again.map_or_else(|| Raised::id_from(&seed), |tracked| tracked.raised.id.clone());
        resolved.retain(|closed| *closed != id);
        raised.push(Raised {
            id,
            level,
            duty,
            round: again.map_or(case.round, |tracked| tracked.raised.round),
            carried: false,
            anchor: finding
                .file
                .as_ref()
                .zip(finding.line)
                .filter(|_| duty != Duty::None || level > Level::Note)
                .and_then(|(file, line)| case.tree.anchor(file, line.first)),
            finding: finding.clone(),
        });
    }
    let is_left = |tracked: &&Tracked| {
        tracked.is_open
            && !resolved.contains(&tracked.raised.id)
            && raised.iter().all(|new| new.id != tracked.raised.id)
    };
    let carried: Vec<Raised> = case
        .tracked
        .iter()
        .filter(is_left)
        .map(|tracked| Raised { carried: true, ..tracked.raised.clone() })
        .collect();
    raised.extend(carried);
    raised
}
