//! What is amiss in a review, and does not stop it from being recorded.

use super::words::{self, GLYPHS, RED};
use crate::model::judging::{Case, Objections};
use crate::model::review::{Review, ReviewFinding};
use crate::support::{markdown, text};

/// The proof block's `verdict: 🔴 1 · 🟡 0 · …` against the glyphs of the table's rows.
pub fn check_tally(reply: &str, glyphs: &[&str], objections: &mut Objections) {
    let lines = reply.lines().map(|line| line.trim_start_matches(['·', '-', '*', ' ']));
    let Some(tally) = lines.filter_map(|line| line.strip_prefix("verdict:")).next_back() else {
        return;
    };
    for (glyph, _) in &GLYPHS[..5] {
        let Some((_, after)) = tally.split_once(glyph) else { continue };
        let digits = after.trim_start_matches([' ', '\u{fe0f}']);
        let stated = digits.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
        let rows = glyphs.iter().filter(|found| *found == glyph).count();
        if stated.parse().is_ok_and(|stated: usize| stated != rows) {
            objections.warn(format!(
                "the tally says {glyph} {stated}, and the table has {}; make the two agree",
                text::count(rows, "such row")
            ));
        }
    }
}

/// A Paste-ready fixes section as its fixes: each block with the prose before it, or else each
/// paragraph.
pub fn fixes_in(section: &str) -> Vec<&str> {
    let (mut fixes, mut start) = (Vec::new(), 0);
    for fence in markdown::fences(section) {
        fixes.push(&section[start..fence.span.end]);
        start = fence.span.end;
    }
    if fixes.is_empty() {
        fixes.extend(section.split("\n\n").filter(|paragraph| !paragraph.trim().is_empty()));
    }
    fixes
}

/// Each open 🔴 should have a fix that names it, or one that names no finding and is left for it.
pub fn check_own_fixes<'a>(
    findings: impl Iterator<Item = (usize, &'a ReviewFinding)>,
    fixes: &[&str],
    objections: &mut Objections,
) {
    let named: Vec<Vec<String>> = fixes.iter().map(|fix| findings_named_in(fix)).collect();
    let mut unnamed = named.iter().filter(|numbers| numbers.is_empty());
    for (index, finding) in findings.filter(|(_, finding)| is_open_red(finding)) {
        if !named.iter().flatten().any(|number| *number == finding.id) && unnamed.next().is_none() {
            objections.warn(format!(
                "{} is {RED} and has no fix of its own; add a block that names it",
                finding.label(index)
            ));
        }
    }
}

/// The numbers in `finding 2`, `fixes 1 and 3` and `🔴 4`.
fn findings_named_in(fix: &str) -> Vec<String> {
    let spaced = GLYPHS[..3]
        .iter()
        .fold(fix.to_lowercase(), |text, (glyph, _)| text.replace(glyph, " finding "));
    let (mut numbers, mut is_listing) = (Vec::new(), false);
    for word in spaced.split_whitespace() {
        let word = word.trim_matches(|c: char| !c.is_alphanumeric());
        match word {
            "finding" | "findings" | "fix" | "fixes" => is_listing = true,
            "and" | "" => {}
            _ if is_listing && word.parse::<usize>().is_ok() => numbers.push(word.to_owned()),
            _ => is_listing = false,
        }
    }
    numbers
}

fn is_open_red(finding: &ReviewFinding) -> bool {
    words::needs_a_fix(finding) && [RED, "blocker"].contains(&&*finding.severity.to_lowercase())
}

pub fn check_lines(review: &Review, objections: &mut Objections) {
    for (index, finding) in review.findings().iter().enumerate() {
        if is_open_red(finding) && finding.file.is_some() && finding.line.is_none() {
            let label = finding.label(index);
            objections.warn(format!("{label} is {RED} and cites no line; write path:line"));
        }
    }
}

/// A probe is a throw-away test, which its reviewer deletes.
pub fn check_probes(case: &Case, objections: &mut Objections) {
    let probes = case.tree.paths_matching("**/test_tmp_*");
    if !probes.is_empty() {
        objections.warn(format!(
            "probe files are left over: {}; delete those that this review made",
            text::some_of(&probes, 10)
        ));
    }
}
