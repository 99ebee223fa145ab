//! Finding a cited line again in a clone that never had the reviewed file.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::git::lines;

const NEIGHBOURS: usize = 2;

/// Hashes, not text: the ledger is published, and the line may be one that the author took back.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Anchor {
    pub blob: String,
    /// Of the two lines before, the line itself, and the two after.
    lines: [String; 2 * NEIGHBOURS + 1],
}

/// The first four bytes of SHA-256 over the line, less the white space around it.
pub fn line_hash(line: &[u8]) -> u32 {
    Sha256::digest(line.trim_ascii()).first_chunk().map_or(0, |start| u32::from_be_bytes(*start))
}

fn hash(line: Option<&&[u8]>) -> String {
    line.map(|line| format!("{:08x}", line_hash(line))).unwrap_or_default()
}

impl Anchor {
    /// `line` counts from 1.
    pub fn new(blob: String, content: &[u8], line: usize) -> Anchor {
        let lines = lines::split(content);
        let at = |offset: usize| {
            hash((line + offset).checked_sub(NEIGHBOURS + 1).and_then(|index| lines.get(index)))
        };
        Anchor { blob, lines: std::array::from_fn(at) }
    }

    /// The [`line_hash`] of the cited line itself.
    pub fn line(&self) -> Option<u32> {
        u32::from_str_radix(&self.lines[NEIGHBOURS], 16).ok()
    }

    /// Whether `content` has the line, with at least half of its neighbours.
    pub fn is_in(&self, content: &[u8]) -> bool {
        self.find(content, 0).is_some_and(|(_, agreeing)| agreeing >= NEIGHBOURS)
    }

    /// The line of `content` that is most like this one, and how many neighbours agree. Of equals,
    /// the nearest to `was`. A line that occurs more than once needs two of them.
    pub fn find(&self, content: &[u8], was: usize) -> Option<(usize, usize)> {
        let hashes: Vec<String> =
            lines::split(content).iter().map(|line| hash(Some(line))).collect();
        let agreeing = |index: usize| {
            let here = |offset: usize| {
                (index + offset).checked_sub(NEIGHBOURS).and_then(|index| hashes.get(index))
            };
            (0..self.lines.len())
                .filter(|offset| {
                    *offset != NEIGHBOURS && here(*offset) == Some(&self.lines[*offset])
                })
                .count()
        };
        let same: Vec<usize> =
            (0..hashes.len()).filter(|index| hashes[*index] == self.lines[NEIGHBOURS]).collect();
        let scored = same
            .iter()
            .map(|index| (index + 1, agreeing(*index)))
            .filter(|(_, score)| same.len() == 1 || *score >= 2);
        scored.max_by_key(|(line, score)| (*score, std::cmp::Reverse(line.abs_diff(was))))
    }
}
