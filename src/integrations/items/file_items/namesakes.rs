//! Choosing among items that go by one name, as `task-7` may in each package of a monorepo.

use std::collections::{BTreeMap, BTreeSet};

use crate::change::File;
use crate::git::RepoPath;
use crate::integrations::items::formats::format::Format;
use crate::integrations::items::formats::names::number_in;
use crate::integrations::items::item_source::ItemReader;
use crate::support::error::Result;

struct Namesake<'a> {
    id: &'a String,
    package: RepoPath,
    /// Whether the change edits one of the item's own files.
    is_worked_on: bool,
}

impl Format {
    /// Those of `ids` that have a namesake in a package that is nearer to the `changed` files.
    pub(super) fn farther_namesakes(
        &self,
        reader: &ItemReader,
        ids: &BTreeSet<String>,
        changed: &[File],
    ) -> Result<Vec<String>> {
        let mut by_name: BTreeMap<String, Vec<Namesake>> = BTreeMap::new();
        for id in ids {
            let file = RepoPath::from(id.clone());
            let Some(home) = reader.account.homes.around(self, &file) else { continue };
            // The number, if the name has one: `004` names both `004-round` and `004-tax`.
            let name = home.ids(reader, &file)?.pop().unwrap_or_default().to_lowercase();
            let number = number_in(&name).join("-");
            let is_its =
                |it: &File| home.item_of(&home.original(it.path())).as_ref() == Some(&file);
            let is_worked_on = changed.iter().any(is_its);
            let namesake = Namesake { id, is_worked_on, package: home.package };
            by_name
                .entry(if number.is_empty() { name } else { number })
                .or_default()
                .push(namesake);
        }
        let mut farther = Vec::new();
        for namesakes in by_name.values() {
            let nearest = nearest_packages(namesakes, changed);
            if !nearest.is_empty() {
                let others = namesakes.iter().filter(|it| !nearest.contains(&&it.package));
                farther.extend(others.map(|it| it.id.clone()));
            }
        }
        Ok(farther)
    }
}

/// The packages whose item is worked on, or else the innermost of those with a changed file.
fn nearest_packages<'a>(namesakes: &'a [Namesake], changed: &[File]) -> Vec<&'a RepoPath> {
    if namesakes.iter().any(|it| it.is_worked_on) {
        return namesakes.iter().filter(|it| it.is_worked_on).map(|it| &it.package).collect();
    }
    let has_work = |package: &&RepoPath| changed.iter().any(|it| it.path().is_within(package));
    let busy: Vec<&RepoPath> = namesakes.iter().map(|it| &it.package).filter(has_work).collect();
    let encloses_one = |outer: &RepoPath| busy.iter().any(|it| *it != outer && it.is_within(outer));
    busy.iter().copied().filter(|package| !encloses_one(package)).collect()
}
