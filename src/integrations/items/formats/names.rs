//! The names by which a format's items go.

/// The patterns by which an item is named. They ignore case, and have these placeholders:
///
/// | Placeholder | Is | Example |
/// |---|---|---|
/// | `{name}` | the item's folder, or its file less `suffix` | `1-2-round` |
/// | `{number}`, `{dotted}` | the number that opens the name | `1-2`, `1.2b`, `pay-004` |
/// | `{key}` | that number, if it opens with a letter and so can stand by itself | `pay2-4` |
/// | `{id}` | the name up to ` - `, else the file's own `id` and its number | `task-7` |
/// | `{folder}` | the folder that the file lies in | `CK-01-totals` |
/// | `{phase}` | the same from its first digit | `01-totals` |
pub struct Naming {
    pub suffix: &'static str,
    /// Whether a file whose name opens with no number is no item.
    pub needs_number: bool,
    /// As an argument.
    pub typed: &'static [&'static str],
    pub in_branch: &'static [&'static str],
    /// In a commit's subject. Its body often mentions other items.
    pub in_subject: &'static [&'static str],
    /// Whether a branch or a commit can mean an archived item. It cannot where names are used again.
    pub reaches_archives: bool,
    /// Whether a branch that opens with an item's number is for it, whatever follows.
    pub number_opens_branch: bool,
    /// The label of a line in which an item gives its branch.
    pub branch_label: Option<&'static str>,
    /// Variables that hold an item's name or path.
    pub variables: &'static [&'static str],
    /// A JSON file, and its key that holds the path of the item that is being worked on.
    pub pointer: Option<(&'static str, &'static str)>,
    /// The key of the front matter that names an item's parent. Without it, `task-7.1` is part of `task-7`.
    pub parent_key: Option<&'static str>,
}

impl Naming {
    pub const BY_NAME: Naming = Naming {
        suffix: ".md",
        typed: &["{name}"],
        in_branch: &["{name}"],
        in_subject: &[],
        reaches_archives: false,
        needs_number: false,
        number_opens_branch: false,
        branch_label: None,
        variables: &[],
        pointer: None,
        parent_key: None,
    };
}

/// The parts of the number that opens a name: `1` and `4b` in `story-1.4b-round`, `pay2` and `4` in
/// `pay2-4-round`. There are none unless one of them is all digits, or the second is nearly so.
pub fn number_in(name: &str) -> Vec<String> {
    let name = name.to_lowercase();
    let mut parts = name.strip_prefix("story-").unwrap_or(&name).split(['-', '.']);
    let is_digits = |part: &str| part.parse::<u64>().is_ok();
    let first = parts.next().filter(|part| part.chars().all(|c| c.is_ascii_alphanumeric()));
    let may_have_a_letter =
        |part: &str| is_digits(part.strip_suffix(|c: char| c.is_ascii_lowercase()).unwrap_or(part));
    let later = parts
        .zip(2..)
        .take_while(|(part, nth)| is_digits(part) || (*nth == 2 && may_have_a_letter(part)));
    let number: Vec<String> =
        first.into_iter().chain(later.map(|(part, _)| part)).map(str::to_owned).collect();
    match first {
        Some(first) if is_digits(first) || number.len() > 1 => number,
        _ => Vec::new(),
    }
}
