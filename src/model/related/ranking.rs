//! Weighing the evidence for each unchanged file.
//!
//! The weights were fitted on other commits than those that `benches/related` reports.

use super::co_change::{self, Past};
use super::file_names::{self, Naming};
use super::reason::{Reasons, SharedTerm};
use super::terms::{Role, Term, Terms};
use crate::git::RepoPath;

/// Below this score, a file is listed only for a reason that is strong by itself.
const LEAST_SCORE: f64 = 4.0;

/// An unchanged file.
pub struct Candidate {
    pub path: RepoPath,
    /// The places of the terms that it has.
    pub terms: Vec<usize>,
}

/// The candidates that are worth listing, best first, each by its index.
pub fn rank<'a>(
    changed: &'a [RepoPath],
    terms: &'a Terms,
    candidates: &[Candidate],
    history: &[Vec<RepoPath>],
) -> Vec<(usize, Reasons<'a>)> {
    let shared = shared_terms(terms, candidates);
    let pasts = co_change::pasts(changed, history);
    let paths: Vec<&RepoPath> = candidates.iter().map(|file| &file.path).collect();
    let namings = file_names::compare(changed, &paths, terms);

    let no_past = Past::default();
    let mut ranked = Vec::new();
    for (index, (file, naming)) in candidates.iter().zip(&namings).enumerate() {
        let past = pasts.get(&file.path).unwrap_or(&no_past);
        let its_terms: Vec<SharedTerm> = file.terms.iter().map(|place| shared[*place]).collect();
        let Some(reasons) = Reasons::from(&its_terms, past, naming) else { continue };
        let is_document = file_names::is_document(&file.path);
        let score = score(&its_terms, past, naming, is_document);
        if score >= LEAST_SCORE || reasons.is_strong(is_document) {
            ranked.push((score, index, reasons));
        }
    }
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| paths[a.1].cmp(paths[b.1])));
    ranked.into_iter().map(|(_, index, reasons)| (index, reasons)).collect()
}

/// Each term with its weight. Documents do not make a term less rare: they describe the code.
fn shared_terms<'a>(terms: &'a Terms, candidates: &[Candidate]) -> Vec<SharedTerm<'a>> {
    let mut files_with = vec![0; terms.count()];
    for file in candidates.iter().filter(|file| !file_names::is_document(&file.path)) {
        file.terms.iter().for_each(|place| files_with[*place] += 1);
    }
    let weigh = |(term, files): (&'a Term, usize)| {
        let rarity = (files.max(1) as f64).powf(-0.8);
        SharedTerm { term, files, weight: importance(term) * rarity }
    };
    terms.all.iter().zip(files_with).map(weigh).collect()
}

fn importance(term: &Term) -> f64 {
    let of_role = match term.role {
        Role::Nearby | Role::Prose => 0.7,
        Role::FileName => 1.0,
        Role::Edited => 2.0,
        Role::RemovedLine | Role::Altered => 4.0,
        Role::Dropped => 5.0,
    };
    if term.is_distinctive() { of_role } else { 0.6 * of_role }
}

fn score(terms: &[SharedTerm], past: &Past, naming: &Naming, is_document: bool) -> f64 {
    // Between a sum and a maximum, so that a long file does not win by having many common words.
    let overlap = terms.iter().map(|term| term.weight.powf(1.5)).sum::<f64>().powf(1.0 / 1.5);
    1.5 * (16.0 * overlap).ln_1p()
        + 2.8 * past.share.sqrt()
        + 2.5 * past.affinity
        + 1.2 * past.freshness
        + 1.6 * naming.likeness
        + 1.3 * naming.mention
        + 1.5 * f64::from(naming.is_same_language)
        - 2.5 * f64::from(is_document)
}

#[cfg(test)]
mod tests {
    use super::super::Searcher;
    use super::*;

    /// What is listed for an edit to the body of `total`.
    fn listed(files: &[(&str, &str)], history: &[&str]) -> Vec<String> {
        let (changed, mut terms) = ([RepoPath::new("src/totals.py")], Terms::default());
        let old = "def total(prices):\n    return round_up(prices)\n";
        terms.add_edits(&changed[0], old.as_bytes(), old.replace("_up", "_even").as_bytes());
        let candidate = |(path, content): &(&str, &str)| Candidate {
            path: RepoPath::new(path),
            terms: Searcher::new(&terms).terms_in(content.as_bytes()),
        };
        let candidates: Vec<Candidate> = files.iter().map(candidate).collect();
        let history: Vec<Vec<RepoPath>> =
            history.iter().map(|commit| commit.split(' ').map(RepoPath::new).collect()).collect();
        let describe = |(index, reasons): (usize, Reasons)| {
            let file = reasons.describe(&candidates[index].path, files[index].1.as_bytes());
            format!("{}:{} {}", file.path, file.line.unwrap_or(0), file.why)
        };
        rank(&changed, &terms, &candidates, &history).into_iter().map(describe).collect()
    }

    #[test]
    fn a_caller_is_shown_at_its_call_and_a_word_in_a_document_is_too_little() {
        let caller = "from totals import total\n# the total\ncharge(total(cart))\n";
        assert_eq!(
            listed(&[("a.md", "The total."), ("b.py", caller), ("c.py", "total()")], &[]),
            ["b.py:3 uses `total`", "c.py:1 uses `total`"]
        );
    }

    #[test]
    fn a_definition_is_told_from_a_use() {
        assert_eq!(
            listed(&[("a.py", "\ndef round_even(x):\n")], &[]),
            ["a.py:2 defines `round_even`"]
        );
        assert_eq!(
            listed(&[("a.py", "def f(prices):\n  return round_up(prices)\n")], &[]),
            ["a.py:2 uses `round_up`"]
        );
    }

    #[test]
    fn a_test_and_a_steady_partner_need_no_shared_word() {
        let history = ["src/totals.py rates.sql"; 3];
        assert_eq!(
            listed(&[("rates.sql", ""), ("test_totals.py", "")], &history),
            [
                "rates.sql:0 changed with totals.py in 3 of 3 commits",
                "test_totals.py:0 named as a test of totals.py"
            ]
        );
    }

    #[test]
    fn plain_words_and_one_shared_commit_are_no_reason() {
        let files = [("a.py", "def f(prices):\n  return prices\n"), ("b.py", "")];
        assert_eq!(listed(&files, &["src/totals.py a.py b.py"]), [""; 0]);
    }
}
