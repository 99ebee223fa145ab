//! Why a file is listed, in words that a reviewer can check.

use bstr::ByteSlice;

use super::co_change::{Partner, Past};
use super::file_names::{self, Naming};
use super::terms::{Role, Term};
use super::{RelatedFile, syntax};
use crate::git::RepoPath;
use crate::support::decode;

/// A name that at most this many files have is specific enough to list them for it alone.
const FEW_FILES: usize = 20;

/// A term of the change that other files have too.
#[derive(Clone, Copy)]
pub struct SharedTerm<'a> {
    pub term: &'a Term,
    /// How many of them, documents aside.
    pub files: usize,
    pub weight: f64,
}

impl SharedTerm<'_> {
    fn is_a_reason(&self) -> bool {
        self.term.is_distinctive() || self.term.role == Role::FileName
    }

    /// Whether a file that has it may be broken by the change, or need the same edit.
    fn is_strong(&self) -> bool {
        self.term.role >= Role::RemovedLine && self.files <= FEW_FILES
    }
}

/// The part of a file's evidence that can be stated.
pub struct Reasons<'a> {
    term: Option<SharedTerm<'a>>,
    partner: Option<Partner<'a>>,
    named_like: Option<&'a RepoPath>,
    is_its_test: bool,
}

impl<'a> Reasons<'a> {
    /// `None` if there is nothing to state.
    pub(super) fn from(
        terms: &[SharedTerm<'a>],
        past: &Past<'a>,
        naming: &Naming<'a>,
    ) -> Option<Reasons<'a>> {
        // Among strong terms the role decides, so that a caller is listed as a caller.
        let standing = |shared: &SharedTerm| shared.is_strong().then_some(shared.term.role);
        let term = terms
            .iter()
            .filter(|shared| shared.is_a_reason())
            .max_by(|a, b| standing(a).cmp(&standing(b)).then(a.weight.total_cmp(&b.weight)))
            .copied();
        let partner = past.partner.filter(|partner| partner.together >= 2);
        let named_like = naming.like.filter(|_| naming.likeness >= 0.5);
        let is_any = term.is_some() || partner.is_some() || named_like.is_some();
        is_any.then_some(Reasons { term, partner, named_like, is_its_test: naming.is_its_test })
    }

    /// Whether one of them is enough, whatever the file's score.
    pub(super) fn is_strong(&self, is_document: bool) -> bool {
        let is_steady = |with: Partner| with.together >= 3 && 2 * with.together >= with.commits;
        let has_strong_term = self.term.is_some_and(|shared| shared.is_strong());
        self.partner.is_some_and(is_steady)
            || (!is_document && (self.is_its_test || has_strong_term))
    }

    /// The file's line in the brief, with its two best reasons.
    pub fn describe(&self, path: &RepoPath, content: &[u8]) -> RelatedFile {
        let sighting = self.term.and_then(|shared| sighting(shared.term, path, content));
        let line = sighting.as_ref().map(|(line, _)| *line);
        let mut why: Vec<String> = sighting.into_iter().map(|(_, why)| why).collect();
        if let Some(tested) = self.named_like.filter(|_| self.is_its_test) {
            why.push(format!("named as a test of {}", tested.name()));
        }
        // Two commits of thirty are worth saying only if there is nothing else to say.
        let partner =
            self.partner.filter(|with| why.is_empty() || 4 * with.together >= with.commits);
        if let Some(Partner { path: other, together, commits }) = partner {
            why.push(format!("changed with {} in {together} of {commits} commits", other.name()));
        }
        if let Some(other) = self.named_like.filter(|_| why.is_empty()) {
            why.push(format!("named like {other}"));
        }
        why.truncate(2);
        RelatedFile { path: path.clone(), line, why: why.join("; ") }
    }
}

/// What a line does with a term, from what a reviewer most wants to be shown to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Usage {
    Defines,
    Uses,
    Imports,
    Mentions,
}

/// The number of the best line that has `term`, and what that line does with it.
fn sighting(term: &Term, path: &RepoPath, content: &[u8]) -> Option<(usize, String)> {
    let usage = |line: &[u8]| {
        if file_names::is_document(path) || syntax::is_comment(line) {
            Usage::Mentions
        } else if syntax::is_import(line) {
            Usage::Imports
        } else if syntax::defined_name(line) == Some(&term.text) {
            Usage::Defines
        } else {
            Usage::Uses
        }
    };
    let having = content.lines().zip(1..).filter(|(line, _)| term.is_in(line));
    let (usage, number) = having.map(|(line, number)| (usage(line), number)).min()?;
    let name = decode::lossy(&term.text);
    let why = match usage {
        _ if term.role == Role::RemovedLine => {
            format!("has a line that was changed in {}", term.file.name())
        }
        Usage::Defines => format!("defines `{name}`"),
        Usage::Uses | Usage::Imports => format!("uses `{name}`"),
        Usage::Mentions => format!("mentions `{name}`"),
    };
    Some((number, why))
}
