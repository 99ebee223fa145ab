//! Who is awaited for which files. This explains an answer, and has no part in deciding it.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use schemars::JsonSchema;
use serde::Serialize;

use super::Range;
use super::quorum::{Kind, Need};
use crate::change::{Change, File};
use crate::git::{Identity, RepoPath};
use crate::model::people::People;
use crate::model::record::Record;
use crate::model::rounds::Tracked;

/// For each file, what its passes do not meet; narrowest first.
pub type Unmet = BTreeMap<RepoPath, Vec<Need>>;

/// Somebody whose review is awaited.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Awaited {
    /// In words, such as `@shop/pay`, `a person` or `another reviewer`.
    pub who: String,
    /// The owners or the reviewer who are meant. Empty if anybody will do.
    pub names: Vec<String>,
    /// Whether an agent will not do.
    pub person: bool,
    pub files: Vec<RepoPath>,
    /// `files` in the fewest paths, to put after `--`. Empty if they are all of the change.
    pub paths: Vec<RepoPath>,
    #[serde(skip)]
    kind: Kind,
    /// Those who have passed every one of `files` already.
    #[serde(skip)]
    done: Vec<Identity>,
}

impl Awaited {
    /// Whether a pass by this person would help.
    pub fn is_for(&self, people: &People, person: &Identity) -> bool {
        self.kind.includes(people, person, true)
            && !self.done.iter().any(|it| people.are_one(it, person))
    }

    /// Whether it says more than that the change needs a review.
    pub fn is_particular(&self) -> bool {
        self.person || !self.paths.is_empty()
    }
}

/// `passes` are those that apply and have no defect. Never empty, since it is asked only when it is a
/// reviewer's turn.
pub fn all(
    range: &Range,
    mut unmet: Unmet,
    passes: &[Rc<Record>],
    open: &[Tracked],
) -> Vec<Awaited> {
    let (change, people) = (range.change, &range.requirements.quorums.people);
    let everything = || change.reviewable_files().map(|file| file.path().clone());
    let rejections = open.iter().filter_map(|it| it.origin.as_ref()).filter(|it| !it.is_by_agent());
    let rejections: BTreeMap<&String, &Rc<Record>> = rejections.map(|it| (&it.id, it)).collect();
    // Whoever has a finding open is not done, whatever they have passed.
    let mut passes = passes.to_vec();
    passes
        .retain(|pass| !rejections.values().any(|it| people.are_one(&it.reviewer, &pass.reviewer)));
    for verdict in rejections.into_values() {
        let need = Need { of: Kind::Named(vec![verdict.reviewer.name.clone()]), count: 1 };
        for path in everything().filter(|it| !verdict.is_partial || verdict.step_on(it).is_some()) {
            let needs = unmet.entry(path).or_default();
            // An owner who has rejected the work is awaited once.
            needs.retain(|it| it.count > 1 || !it.of.includes(people, &verdict.reviewer, true));
            needs.insert(0, need.clone());
        }
    }
    if unmet.is_empty() {
        unmet.extend(everything().map(|path| (path, vec![Need { of: Kind::Reviewer, count: 1 }])));
    }

    let mut groups: BTreeMap<(Kind, String), Awaited> = BTreeMap::new();
    for (path, needs) in unmet {
        // So many are awaited for a narrower need, and will meet a wider one too.
        let mut coming = 0;
        for Need { of, count } in needs {
            let is_unread = passes.iter().any(|pass| pass.unread.contains(&path));
            let kind = if is_unread { of.min(Kind::Person) } else { of };
            let done = passers(people, &passes, &path, &kind);
            let missing = count.saturating_sub(done.len()).max(1);
            let names = if let Kind::Named(names) = &kind { names.clone() } else { Vec::new() };
            if names.is_empty() && missing <= coming {
                continue;
            }
            coming = coming.max(missing);
            let who = in_words(range, &kind, missing, !done.is_empty());
            let group = groups.entry((kind.clone(), who.clone())).or_insert_with(|| {
                let (person, done) = (kind != Kind::Reviewer, done.clone());
                Awaited { who, names, person, files: Vec::new(), paths: Vec::new(), kind, done }
            });
            group.done.retain(|who| done.iter().any(|it| people.are_one(it, who)));
            group.files.push(path.clone());
        }
    }
    let with_paths = |it: Awaited| Awaited { paths: fewest_paths(change, &it.files), ..it };
    groups.into_values().map(with_paths).collect()
}

/// Those of this kind who have passed the file, each once.
fn passers(people: &People, passes: &[Rc<Record>], path: &RepoPath, kind: &Kind) -> Vec<Identity> {
    let mut found: Vec<Identity> = Vec::new();
    for pass in passes.iter().filter(|pass| pass.step_on(path).is_some()) {
        let is_new = !found.iter().any(|it| people.are_one(it, &pass.reviewer));
        if is_new && kind.includes(people, &pass.reviewer, !pass.is_by_agent()) {
            found.push(pass.reviewer.clone());
        }
    }
    found
}

fn in_words(range: &Range, kind: &Kind, missing: usize, has_one: bool) -> String {
    let people = &range.requirements.quorums.people;
    let is_only_an_author = |name: &String| {
        let mut commits = range.commits().iter().filter(|commit| commit.parents.len() < 2);
        range.requirements.independent != Some(false)
            && !people.is_team(name)
            && commits.any(|commit| people.includes(name, &commit.author))
    };
    let (article, more) = if has_one { ("another", " more") } else { ("a", "") };
    match (kind, missing) {
        (Kind::Named(names), _) if names.iter().all(|name| people.is_empty_team(name)) => {
            format!("{} (which [people] does not list)", names.join(" or "))
        }
        (Kind::Named(names), _) if names.iter().all(is_only_an_author) => {
            format!("{} (an author, whose pass does not count)", names.join(" or "))
        }
        (Kind::Named(names), 1) if !has_one => names.join(" or "),
        (Kind::Named(names), _) => format!("{missing}{more} of {}", names.join(", ")),
        (Kind::Person, 1) => format!("{article} person"),
        (Kind::Person, _) => format!("{missing}{more} people"),
        (Kind::Reviewer, 1) => format!("{article} reviewer"),
        (Kind::Reviewer, _) => format!("{missing}{more} reviewers"),
    }
}

/// Folders stand for files where they hold no other changed file. `files` are sorted.
fn fewest_paths(change: &Change, files: &[RepoPath]) -> Vec<RepoPath> {
    let others = change.reviewable_files().map(File::path);
    let others = others.filter(|path| files.binary_search(path).is_err());
    let shared: BTreeSet<RepoPath> = others.flat_map(RepoPath::folders_above).collect();
    let mut by_folder: BTreeMap<RepoPath, RepoPath> = BTreeMap::new();
    for file in files.iter().filter(|_| !shared.is_empty()) {
        let widest = file.folders_above().take_while(|folder| !shared.contains(folder)).last();
        let common = by_folder.entry(widest.unwrap_or(file.clone())).or_insert(file.clone());
        while !file.is_within(common) {
            *common = common.parent();
        }
    }
    by_folder.into_values().collect()
}
