//! A finding as a person gives it: a place, and text that may open with a severity.

use crate::git::RepoPath;
use crate::model::judging::{ReviewedTree, citations};
use crate::model::raised::Severity;
use crate::model::review::{LineRange, ReviewFinding};
use crate::support::error::Result;
use crate::workspace::subject::Subject;

/// The severity that opens `text`, such as `nit:`, and the rest of the text.
pub fn split_severity(text: &str) -> Option<(Severity, &str)> {
    let (word, rest) = text.trim_start().split_once(':')?;
    Some((Severity::named(word)?, rest))
}

/// `file` is a path from the root.
pub fn at(
    file: Option<RepoPath>,
    line: Option<LineRange>,
    severity: Severity,
    text: &str,
) -> ReviewFinding {
    ReviewFinding {
        severity: severity.word().to_owned(),
        file,
        line,
        action: text.trim().to_owned(),
        ..ReviewFinding::default()
    }
}

/// Parses `PATH:LINE: TEXT`. The line may be a range, and a column after it is dropped. The path is
/// also left in `location`, for [`located`] to look up.
pub fn from_flag(value: &str) -> Result<ReviewFinding, &'static str> {
    let split_at = |(colon, _): (usize, &str)| {
        let (line, text) = value[colon + 1..].split_once(':')?;
        let is_number = |word: &str| word.parse::<usize>().is_ok();
        let column = text.split_once(':').filter(|(column, _)| is_number(column));
        let text = column.map_or(text, |(_, text)| text);
        Some((value[..colon].trim().to_owned(), LineRange::parse(line)?, text))
    };
    match value.match_indices(':').find_map(split_at) {
        Some((path, line, text)) if !path.is_empty() => {
            let (severity, text) = split_severity(text).unwrap_or((Severity::Important, text));
            let finding = at(Some(RepoPath::from(path.clone())), Some(line), severity, text);
            Ok(ReviewFinding { location: path, ..finding })
        }
        _ => Err("write it as 'PATH:LINE: TEXT'"),
    }
}

/// The finding with its path from the root. That of a flag may have been typed from the user's folder.
pub fn located(subject: &Subject, mut finding: ReviewFinding) -> Result<ReviewFinding> {
    let typed = std::mem::take(&mut finding.location);
    if typed.is_empty() {
        return Ok(finding);
    }
    subject.measured()?.with_reader(|tree| {
        let is_known = |path: &RepoPath| tree.line_count(path).is_some();
        let readings = subject.project.paths_for(subject.workspace, typed.as_bytes());
        // Of two files that it could mean, the changed one.
        let known = readings.into_iter().filter(is_known).min_by_key(|it| !tree.is_changed(it));
        finding.file = known.or(finding.file);
        citations::normalize_place(&mut finding.file, &mut finding.line, is_known);
        finding
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_has_a_path_a_line_and_text() {
        let read = |value| {
            from_flag(value).map(|it| format!("{}|{}|{}", it.place(), it.severity, it.action))
        };
        for (value, wanted) in [
            ("a.py:3: see b.py:4: too", "a.py:3|IMPORTANT|see b.py:4: too"),
            ("a:b c.py:3-5:Nit: name", "a:b c.py:3-5|NIT|name"),
            ("a.py:3:14: BLOCKER: x", "a.py:3|BLOCKER|x"),
            ("a.py:3: 404: nit: x", "a.py:3|IMPORTANT|404: nit: x"),
            ("a.py:3: nitpicking: x", "a.py:3|IMPORTANT|nitpicking: x"),
        ] {
            assert_eq!(read(value).as_deref(), Ok(wanted));
        }
        for value in ["", "a.py", "a.py:3", "a.py: text", ":3: text", "a.py:x: text"] {
            assert!(read(value).is_err(), "{value}");
        }
    }
}
