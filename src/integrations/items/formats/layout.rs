//! The words in which a format says what the parts of one Markdown file are.

/// What a line is to a review.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Assignment,
    Criteria,
    Plan,
    /// Shown in the patch and judged, but not quoted in the brief.
    Reviewed,
    /// A marker or a delimiter, which tools add as they please. It is shown, and not judged.
    Syntax,
    /// Neither shown nor judged, like account. But to edit it is not to work on the item.
    Bookkeeping,
    Account,
}

pub struct Layout {
    /// In the order in which the format's template has them.
    pub parts: &'static [Part],
    /// What comes before the first section.
    pub preamble: Role,
    /// A section that is not among the parts, and lies in none.
    pub unlisted: Role,
    pub title: Title,
    /// The keys of the front matter that have a role of their own.
    pub keys: &'static [(&'static str, Role)],
    pub other_keys: Role,
    /// Keys whose values are documents that the item cites.
    pub citing_keys: &'static [&'static str],
    /// Labels whose line is bookkeeping between the title and the next heading. Further down,
    /// `Status: 404` is what is asked for.
    pub status_labels: &'static [&'static str],
    /// Labels whose line is bookkeeping anywhere.
    pub progress_labels: &'static [&'static str],
    /// What reviews are called. Tools write them into the plan, under headings and labels that they
    /// word freely. These are as [`names_in`](crate::support::markdown::names_in) gives them.
    pub review_names: &'static [&'static str],
    /// A table with one of these columns tracks the work.
    pub tracking_columns: &'static [&'static str],
    /// The columns of such a table that are bookkeeping.
    pub status_columns: &'static [&'static str],
    /// What opens a remark in brackets that ends a list item and is bookkeeping.
    pub status_remarks: &'static [&'static str],
    /// A file that lacks any of these keys or roles does not have this layout.
    pub required_keys: &'static [&'static str],
    pub required_roles: &'static [Role],
}

pub struct Part {
    pub role: Role,
    /// In lower case.
    pub headings: &'static [&'static str],
    /// The lines that open and close it. They outrank headings and fences.
    pub markers: Option<[&'static str; 2]>,
    /// How it is known under a translated heading, if it stands where the template has it.
    pub shape: Option<Shape>,
}

#[derive(Clone, Copy)]
pub enum Shape {
    Any,
    /// A numbered list or a table.
    Numbered,
    Boxes,
    /// Boxes like `- [ ] #1`.
    NumberedBoxes,
}

/// Where the title is. An item that has none there is called by its name.
#[derive(Clone, Copy)]
pub enum Title {
    /// The opening heading, unless it is one of these, which the template has.
    Heading(&'static [&'static str]),
    Key(&'static str),
    None,
}

impl Layout {
    /// A file that is all of one role. Only its ticks are withheld.
    pub const fn all(role: Role) -> Layout {
        Layout {
            parts: &[],
            preamble: role,
            unlisted: role,
            title: Title::Heading(&[]),
            keys: &[],
            other_keys: role,
            citing_keys: &[],
            status_labels: &[],
            progress_labels: &[],
            review_names: &[],
            tracking_columns: &[],
            status_columns: &[],
            status_remarks: &[],
            required_keys: &[],
            required_roles: &[],
        }
    }

    /// Whether whole lines can be cut from a file, and not only ticks.
    pub fn cuts_lines(&self) -> bool {
        self.unlisted == Role::Account
            || !self.status_labels.is_empty()
            || !self.progress_labels.is_empty()
    }
}

impl Part {
    pub const fn headed(role: Role, headings: &'static [&'static str]) -> Part {
        Part { role, headings, markers: None, shape: None }
    }

    pub const fn between(self, opening: &'static str, closing: &'static str) -> Part {
        Part { markers: Some([opening, closing]), ..self }
    }

    pub const fn shaped(self, shape: Shape) -> Part {
        Part { shape: Some(shape), ..self }
    }
}
