//! The ways in which the formats write one criterion.

use super::document::{Document, unnumbered};
use super::layout::Role;
use crate::model::criteria::{bare, in_section, in_text};
use crate::support::markdown::{self, Line};
use crate::support::text;

/// The level of a requirement's heading. Its scenarios or criteria are one deeper.
const REQUIREMENT_LEVEL: usize = 3;

pub enum CriteriaRule {
    /// Those in the layout's criteria part, in any usual form.
    OwnPart,
    /// Each subheading of a requirement in the assignment's further files, with all that is under it.
    Scenarios,
    /// Each numbered Given, and each bullet whose bold id starts with one of these.
    GivensAndIds(&'static [&'static str]),
    /// Those under each requirement's criteria heading or label, as `2.3 ...`.
    NumberedPerRequirement,
    /// Each `2.1 WHEN ...` under a heading that opens with one of these.
    ClausesUnder(&'static [&'static str]),
    /// The list under this key of this key of the front matter.
    Strings(&'static str, &'static str),
    /// Those between these two tags of the plan.
    Between(&'static str, &'static str),
}

impl CriteriaRule {
    /// `further` are the texts of the assignment's other files.
    pub fn apply(&self, document: &Document, further: &[String]) -> Vec<String> {
        match self {
            CriteriaRule::OwnPart => {
                let listed = in_section(&document.text_of(Role::Criteria).replace('\u{a0}', " "));
                listed.iter().map(|criterion| unnumbered(criterion).to_owned()).collect()
            }
            CriteriaRule::Scenarios => further.iter().flat_map(|text| scenarios(text)).collect(),
            CriteriaRule::GivensAndIds(prefixes) => {
                let text = document.text_of(Role::Assignment);
                items(&markdown::lines(&text), |line| is_given(line) || has_id(line, prefixes))
            }
            CriteriaRule::NumberedPerRequirement => {
                per_requirement(&document.text_of(Role::Assignment))
            }
            CriteriaRule::ClausesUnder(headings) => {
                let text = document.text_of(Role::Assignment);
                let lines = markdown::lines(&text);
                let is_wanted = |title: &str| {
                    headings.iter().any(|it| markdown::name_of(title).starts_with(it))
                };
                let wanted =
                    sections(&lines, REQUIREMENT_LEVEL).filter(|(_, title, _)| is_wanted(title));
                let is_clause = |line: &str| line.starts_with(|c: char| c.is_ascii_digit());
                wanted.flat_map(|(.., body)| items(body, is_clause)).collect()
            }
            CriteriaRule::Strings(outer, inner) => {
                document.front_matter.field(outer).map_or(Vec::new(), |field| field.list(inner))
            }
            CriteriaRule::Between(opening, closing) => {
                let plan = document.text_of(Role::Plan);
                let body = plan.rsplit_once(opening).and_then(|(_, rest)| rest.split_once(closing));
                body.map_or(Vec::new(), |(body, _)| in_section(body))
            }
        }
    }
}

/// The runs of lines that each open with a heading of this level or a higher one.
fn sections<'l, 'a>(
    lines: &'l [Line<'a>],
    level: usize,
) -> impl Iterator<Item = (usize, &'a str, &'l [Line<'a>])> {
    let runs = lines.chunk_by(move |_, next| next.heading().is_none_or(|(rank, _)| rank > level));
    runs.filter_map(|run| run[0].heading().map(|(rank, title)| (rank, title, &run[1..])))
}

/// `Requirement: Ties` as `Ties`.
fn without_label(title: &str) -> &str {
    title.split_once([':', '：']).map_or(title, |(_, name)| name.trim())
}

fn scenarios(text: &str) -> Vec<String> {
    let lines = markdown::lines(text);
    let (mut found, mut requirement) = (Vec::new(), String::new());
    for (level, title, body) in sections(&lines, REQUIREMENT_LEVEL + 1) {
        if level < REQUIREMENT_LEVEL {
            requirement.clear();
        } else if level == REQUIREMENT_LEVEL {
            requirement = format!("{} — ", without_label(title));
        } else {
            let steps: Vec<String> = body.iter().map(|line| bare(line.text)).collect();
            let scenario = format!("{requirement}{}: {}", without_label(title), steps.join(" "));
            found.push(text::one_line(&scenario));
        }
    }
    found
}

fn per_requirement(text: &str) -> Vec<String> {
    let lines = markdown::lines(text);
    let mut found = Vec::new();
    for (level, requirement, body) in sections(&lines, REQUIREMENT_LEVEL) {
        let number = requirement.split(|c: char| !c.is_ascii_digit()).find(|run| !run.is_empty());
        let mut criteria = Vec::new();
        if level == REQUIREMENT_LEVEL || number.is_some() {
            criteria = in_text(&body.iter().flat_map(|line| [line.text, "\n"]).collect::<String>());
        }
        // Where nothing has the English name, any subheading may be its translation.
        if criteria.is_empty() {
            let is_top = |line: &str| is_numbered(line) && !line.starts_with("  ");
            let lists = sections(body, REQUIREMENT_LEVEL + 1);
            criteria.extend(lists.flat_map(|(.., list)| items(list, is_top)));
        }
        found.extend(criteria.into_iter().zip(1..).map(|(criterion, nth)| match number {
            Some(number) => format!("{number}.{nth} {criterion}"),
            None => criterion,
        }));
    }
    found
}

/// The list items whose first line is `wanted`, each with the lines that continue it.
fn items(lines: &[Line], wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let indent = |line: &Line| line.text.len() - line.text.trim_start().len();
    let opens = |line: &Line| !line.fenced && wanted(line.text);
    let mut found = Vec::new();
    for run in lines.chunk_by(|_, next| !opens(next)).filter(|run| opens(&run[0])) {
        let mut item = run[0].text.to_owned();
        for pair in run.windows(2) {
            let (above, line) = (&pair[0], &pair[1]);
            let is_wrapped = !above.text.trim().is_empty()
                && line.heading().is_none()
                && markdown::list_item(line.text).is_none();
            if !(line.text.trim().is_empty() || indent(line) > indent(&run[0]) || is_wrapped) {
                break;
            }
            item.extend(["\n", line.text]);
        }
        found.push(bare(&item));
    }
    found
}

fn is_numbered(line: &str) -> bool {
    line.trim_start().starts_with(|c: char| c.is_ascii_digit())
        && markdown::list_item(line).is_some()
}

/// A translated Given is known by its three bold words.
fn is_given(line: &str) -> bool {
    let item = markdown::list_item(line).filter(|_| is_numbered(line)).unwrap_or_default();
    item.starts_with("**Given") || (item.starts_with("**") && item.matches("**").count() >= 6)
}

fn has_id(line: &str, prefixes: &[&str]) -> bool {
    let bold = markdown::list_item(line)
        .and_then(|item| item.trim_start_matches("[ ] ").strip_prefix("**"));
    bold.is_some_and(|id| prefixes.iter().any(|prefix| id.starts_with(prefix)))
}
