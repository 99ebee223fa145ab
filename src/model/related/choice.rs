//! Which unchanged files are listed, in what order, and in what words.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::names::{Name, Names, Sighting, Touch, Usage, import_words, is_source};
use super::{RelatedFile, co_change, syntax, tested};
use crate::git::{Oid, RepoPath};
use crate::support::decode;
use crate::support::error::Result;

const MOST_FILES: usize = 6;

/// A file with less than this share of the best one's weight is left out.
const LEAST_SHARE: f64 = 0.35;

/// A name that more files use says little about any one of them, unless its definition changed.
const MOST_USERS: usize = 20;

/// An unchanged file.
pub struct Candidate<'a> {
    pub path: RepoPath,
    pub blob: Oid,
    pub sightings: Vec<Sighting<'a>>,
}

impl<'a> Candidate<'a> {
    pub fn new(path: RepoPath, blob: Oid) -> Candidate<'a> {
        Candidate { path, blob, sightings: Vec::new() }
    }

    pub fn is_source(&self) -> bool {
        is_source(&self.path)
    }

    /// Whether its use of a word is a use of `name`, and not of something else that is called so.
    /// `round_even` and `Cart` are taken on trust. `close` counts only in a file that can see the definition.
    fn means(&self, sighting: &Sighting, name: &Name) -> bool {
        let words = import_words(&name.file);
        let is_neighbour = self.path.parent() == name.file.parent();
        syntax::is_compound(sighting.word)
            || self.sightings.iter().any(|other| words.contains(&other.word))
            || (sighting.usage != Usage::UsesAfterDot
                && (is_neighbour || sighting.word[0].is_ascii_uppercase()))
    }
}

/// Why one file is listed.
#[derive(Default)]
struct Reasons {
    /// Each name that it shares with the edits: its weight, its line and the reason in words.
    names: Vec<(f64, usize, String)>,
    test: Option<String>,
    history: Option<String>,
    /// The share of a changed file's commits that it was in.
    share: f64,
}

impl Reasons {
    /// Being the test counts 1, a name with no other user 1, and always changing together 2.
    /// The root keeps a long file from winning by the number of its names.
    fn weight(&self) -> f64 {
        let names: f64 = self.names.iter().map(|(weight, ..)| weight).sum();
        names.sqrt() + f64::from(self.test.is_some()) + 2.0 * self.share
    }

    fn describe(self, path: &RepoPath) -> RelatedFile {
        let name = self.names.into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
        let (line, name) = name.map(|(_, line, why)| (line, why)).unzip();
        let why: Vec<String> =
            [name, self.test, self.history].into_iter().flatten().take(2).collect();
        RelatedFile { path: path.clone(), line, why: why.join("; ") }
    }
}

/// The files to open, best first, of those that `may_list` allows. `history` has each commit's paths.
pub fn choose(
    changed: &[RepoPath],
    names: &Names,
    candidates: &[Candidate],
    history: &[Vec<RepoPath>],
    may_list: impl Fn(&Candidate) -> Result<bool>,
) -> Result<Vec<RelatedFile>> {
    let mut reasons = by_names(names, candidates);
    for (test, source) in tested::pairs(changed, candidates.iter().map(|file| &file.path)) {
        reasons.entry(test).or_default().test = Some(format!("the test of {}", source.name()));
        reasons.entry(source).or_default().test = Some(format!("tested by {}", test.name()));
    }
    let partners = co_change::partners(changed, history);
    let mut ranked = Vec::new();
    for file in candidates {
        let partner = partners.get(&file.path);
        let steady = partner.filter(|with| with.is_steady() && file.is_source());
        let Some(mut reasons) = reasons.remove(&file.path).or(steady.map(|_| Reasons::default()))
        else {
            continue;
        };
        reasons.share = partner.map_or(0.0, |with| with.share());
        reasons.history = steady.map(|co_change::Partner { path, together, commits }| {
            format!("changed with {} in {together} of {commits} commits", path.name())
        });
        ranked.push((reasons.weight(), file, reasons));
    }
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.path.cmp(&b.1.path)));
    let (mut listed, mut least) = (Vec::new(), 0.0);
    for (weight, file, reasons) in ranked {
        if weight < least || listed.len() == MOST_FILES {
            break;
        }
        if may_list(file)? {
            least = f64::max(least, LEAST_SHARE * weight);
            listed.push(reasons.describe(&file.path));
        }
    }
    Ok(listed)
}

/// The files that use or define a touched name. The project has to define the name in exactly one
/// file: with none it is a library's, and with several nothing tells which is meant.
fn by_names<'a>(names: &Names, candidates: &'a [Candidate]) -> HashMap<&'a RepoPath, Reasons> {
    let mut having: BTreeMap<&[u8], Vec<(&Candidate, &Sighting)>> = BTreeMap::new();
    for file in candidates {
        file.sightings.iter().for_each(|it| having.entry(it.word).or_default().push((file, it)));
    }
    let file_names: HashSet<&[u8]> =
        candidates.iter().map(|it| import_words(&it.path)[0]).collect();
    let mut reasons: HashMap<&RepoPath, Reasons> = HashMap::new();
    for (word, files) in having {
        let Some(name) = names.touched.get(word) else { continue };
        let (definers, users): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|(_, sighting)| sighting.usage == Usage::Defines);
        let is_unique = match name.touch {
            Touch::File => !file_names.contains(word),
            _ => definers.len() + usize::from(names.defined.contains(word)) == 1,
        };
        let is_broken = name.touch >= Touch::Definition;
        let is_meant = definers.iter().all(|(file, _)| names.may_mean(word, name, &file.path));
        if !is_unique || !is_meant || (users.len() > MOST_USERS && !is_broken) {
            continue;
        }
        let mut add = |(file, sighting): &(&'a Candidate, &Sighting), weight: f64, verb: &str| {
            let why = format!("{verb} `{}`", decode::lossy(word));
            reasons.entry(&file.path).or_default().names.push((weight, sighting.line, why));
        };
        let count = users.len() as f64;
        definers.iter().for_each(|file| add(file, 1.0 / (count + 1.0).sqrt(), "defines"));
        if name.touch > Touch::UseAdded {
            let weight = if is_broken { f64::max(4.0 / count, 1.0) } else { 1.0 / count };
            let users = users.iter().filter(|(file, sighting)| file.means(sighting, name));
            users.for_each(|file| add(file, weight, "uses"));
        }
    }
    reasons
}
