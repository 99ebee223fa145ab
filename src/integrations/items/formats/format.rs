//! What one format is: data, which one reader interprets.

use super::archive::Archive;
use super::criteria::CriteriaRule;
use super::layout::Layout;
use super::names::Naming;

/// Where a tool's own settings say that its files are.
pub struct FolderSetting {
    /// YAML files, from the package's folder.
    pub files: &'static [&'static str],
    pub keys: &'static [&'static str],
    /// The usual folder that it replaces.
    pub replaces: &'static str,
}

/// Globs are from a [`Home`], and describe files as they lie before they are archived. Those that are
/// "beside" an item are from the folder of its file, and may have the placeholders of [`Naming`].
pub struct Format {
    /// What its items are called in a message.
    pub items: &'static str,
    /// How all of its paths start. Any other path is dismissed without a glob being tried.
    pub roots: &'static [&'static str],
    /// A package that has one of these folders at the base is a home. The root always is.
    pub marks: &'static [&'static str],
    pub setting: Option<FolderSetting>,
    /// A folder in which each subfolder has the whole layout again, and the folder that each stands for.
    pub nested: Option<(&'static str, &'static str)>,
    /// The file that states an item's work.
    pub stated_in: &'static [&'static str],
    /// Whether that file's folder is the item, and gives it its name.
    pub is_folder: bool,
    pub layout: Layout,
    pub archives: &'static [Archive],
    pub naming: Naming,
    /// The first rule that finds any gives the criteria.
    pub criteria: &'static [CriteriaRule],
    /// Further files of the assignment, beside the item.
    pub assignment: &'static [&'static str],
    /// The files of the plan, beside the item, the most useful first.
    pub plan: &'static [&'static str],
    /// Files of the plan that several items share. They are pointed to, and never quoted.
    pub shared_plan: &'static [&'static str],
    /// The files that are account or bookkeeping from end to end.
    pub withheld: &'static [&'static str],
    /// Those of them that are one item's account, beside it.
    pub account: &'static [&'static str],
    /// Its other Markdown files, by the first glob that matches. They are reviewed, less what their
    /// layout calls bookkeeping.
    pub prose: &'static [(&'static str, Layout)],
}
