//! Rounds that another tool recorded in an item's own files, and that the ledger does not have.
//!
//! Their files are account, since the author edits them. So their open rows are only counted
//! until the item has a verdict, and are tracked like any finding from then on.

use super::history::History;
use super::raised::Raised;
use super::record::{Proof, Record};
use super::verdict::Route;
use crate::git::RepoPath;

#[derive(Clone)]
pub struct OutsideRound {
    pub number: usize,
    pub path: RepoPath,
    pub needed_a_fix: bool,
    /// Those that no later outside round closes.
    rows: Vec<Raised>,
}

impl OutsideRound {
    pub fn new(number: usize, path: RepoPath, needed_a_fix: bool, rows: Vec<Raised>) -> Self {
        OutsideRound { number, path, needed_a_fix, rows }
    }

    /// The open rows, in full. There are none before the first verdict.
    pub fn released_rows(&self, history: &History) -> Vec<Raised> {
        match history.latest() {
            Some(_) => self.open_rows(history).cloned().collect(),
            None => Vec::new(),
        }
    }

    /// Its rows, whether or not the ledger has closed them. It takes a verdict to see them.
    pub fn all_rows(&self, _verdict: &Record) -> &[Raised] {
        &self.rows
    }

    /// The numbers of the open rows, which quote nothing.
    pub fn open_numbers<'a>(&'a self, history: &'a History) -> impl Iterator<Item = &'a str> {
        self.open_rows(history).map(|row| row.finding.id.as_str())
    }

    fn open_rows<'a>(&'a self, history: &'a History) -> impl Iterator<Item = &'a Raised> {
        // A later accept that left nothing open has answered them all.
        let has_answered = |record: &Record| {
            record.is(Route::Accept)
                && record.left_open().is_empty()
                && record.round > self.number
                && !matches!(record.proof, Proof::Lacking(_))
        };
        let is_answered = history.verdicts().any(|record| has_answered(record));
        // The other tool may have made its record from a report that the ledger has too.
        let is_in_ledger = |row: &Raised| {
            history.verdicts().flat_map(|record| record.findings()).any(|raised| {
                raised.id != row.id
                    && (raised.round, &raised.finding.id) == (row.round, &row.finding.id)
                    && raised.finding.file == row.finding.file
            })
        };
        self.rows.iter().filter(move |row| !is_answered && !is_in_ledger(row))
    }
}
