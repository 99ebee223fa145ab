//! Whether the places that a review cites exist.

use super::{Case, Citing, Objections, ReviewedTree, Rules};
use crate::git::RepoPath;
use crate::model::review::{LineRange, Review};
use crate::support::{limits, text};

/// Puts every cited path in the form that the tree has.
pub(super) fn normalize(review: &mut Review, case: &Case) {
    let is_known = |path: &RepoPath| case.tree.line_count(path).is_some();
    let findings = review
        .promoted_findings
        .iter_mut()
        .flatten()
        .map(|finding| (&mut finding.file, &mut finding.line));
    let criteria = review.criteria.iter_mut().map(|row| (&mut row.file, &mut row.line));
    for (file, line) in findings.chain(criteria) {
        normalize_place(file, line, is_known);
    }
    // An answer may give a name that the file had in an earlier round.
    let was_cited = |path: &RepoPath| {
        case.history
            .verdicts()
            .flat_map(|record| record.findings())
            .any(|raised| raised.finding.file.as_ref() == Some(path))
    };
    for answer in &mut review.prior_findings {
        normalize_place(&mut answer.file, &mut answer.line, |path| {
            is_known(path) || was_cited(path)
        });
    }
}

/// A diff's `a/` and `b/` are dropped only where the path does not exist with them. Of an absolute
/// path, into a room or a checkout, the longest end that is a reviewed file is kept.
pub fn normalize_place(
    file: &mut Option<RepoPath>,
    line: &mut Option<LineRange>,
    is_known: impl Fn(&RepoPath) -> bool,
) {
    let Some(written) = file
        .as_ref()
        .filter(|path| !is_known(path))
        .map(|path| path.lossy().trim_matches(['`', ' ']).replace('\\', "/"))
    else {
        return;
    };
    let (path, attached) = LineRange::split_off(&written);
    let readings = [Some(path), path.strip_prefix("a/"), path.strip_prefix("b/")];
    let mut readings: Vec<&str> = readings.into_iter().flatten().collect();
    if path.starts_with('/') || path.starts_with("file://") {
        let ends = path.rmatch_indices('/').take(limits::NESTING).map(|(at, _)| &path[at + 1..]);
        readings = ends.collect();
        readings.reverse();
    }
    if let Some(known) = readings.into_iter().filter_map(RepoPath::normalized).find(is_known) {
        *file = Some(known);
        *line = line.or(attached);
    }
}

/// What is wrong with a place, if anything.
pub fn fault(tree: &dyn ReviewedTree, file: &RepoPath, line: Option<LineRange>) -> Option<String> {
    match (tree.line_count(file), line) {
        (None, _) => Some(format!(
            "{file} is not a file in the reviewed tree; give a file's path from the root"
        )),
        (Some(_), Some(line)) if line.first == 0 => {
            Some("its line is not a line number; write 12 or \"12-15\"".to_owned())
        }
        (Some(count), Some(line)) if line.last > count.max(1) => {
            Some(format!("{file} has {}; cite one of them", text::count(count, "line")))
        }
        _ => None,
    }
}

pub(super) fn check(review: &Review, rules: &dyn Rules, case: &Case, objections: &mut Objections) {
    for (index, finding) in review.findings().iter().enumerate() {
        let citing = rules.citing(review, finding);
        let fault = match &finding.file {
            Some(file) => fault(case.tree, file, finding.line),
            None => (citing == Citing::Required)
                .then(|| "it cites no place; give its file and line".to_owned()),
        };
        match fault.map(|fault| format!("{}: {fault}", finding.label(index))) {
            Some(message) if citing == Citing::Free => objections.warn(message),
            Some(message) => objections.refuse("citation", message),
            None => {}
        }
    }
    // A failed row cites where the work belongs, which need not exist yet.
    for row in review.criteria.iter().filter(|row| row.status != "fail") {
        if let Some(fault) = row.file.as_ref().and_then(|file| fault(case.tree, file, row.line)) {
            objections.refuse("citation", format!("criterion {}: {fault}", row.index));
        }
    }
}
