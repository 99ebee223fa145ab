//! Syntax colours. They take far longer than a patch does, so the page asks for them afterwards.

use std::collections::HashMap;
use std::sync::LazyLock;

use syntect::easy::ScopeRangeIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxReference, SyntaxSet};

use super::Version;
use crate::git::RepoPath;

/// To reach a line that lies farther ahead, parsing starts afresh a little above it.
const LONGEST_STRIDE: usize = 600;
const RUN_UP: usize = 100;

/// A longer line is minified or is data, and stays plain.
const LONGEST_LINE: usize = 1000;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);

/// The class in the style sheet for each scope. The first that matches counts.
static CLASSES: LazyLock<Vec<(Scope, &str)>> = LazyLock::new(|| {
    let classes = [
        ("comment", "comment"),
        ("meta.mapping.key", "name"),
        ("meta.template.expression", ""),
        ("meta.interpolation", ""),
        ("string.unquoted.plain", ""),
        ("string", "string"),
        ("constant", "constant"),
        ("keyword.operator.word", "keyword"),
        ("keyword.operator.new", "keyword"),
        ("keyword.operator.expression", "keyword"),
        ("keyword.operator", ""),
        ("keyword", "keyword"),
        ("storage", "keyword"),
        ("variable.language", "keyword"),
        ("entity.name.function", "function"),
        ("variable.function", "function"),
        ("support.function", "function"),
        ("support.macro", "function"),
        ("entity.name.tag", "name"),
        ("entity.other.attribute-name", "constant"),
        ("support.type.property-name", "name"),
        ("entity", "type"),
        ("support.type", "type"),
        ("support.class", "type"),
        ("support.constant", "constant"),
        ("markup.heading", "name"),
        ("markup.raw.inline", "string"),
        ("markup.underline.link", "constant"),
    ];
    classes
        .into_iter()
        .filter_map(|(scope, class)| Some((Scope::new(scope).ok()?, class)))
        .collect()
});

/// A line's runs of one colour: where each ends, and its class, which may be empty.
pub type Runs = Vec<(usize, &'static str)>;

/// The colours of the lines whose indices are `wanted`, in rising order.
pub fn of_lines(path: &RepoPath, version: &Version, wanted: &[usize]) -> HashMap<usize, Runs> {
    let mut colours = HashMap::new();
    let Some(syntax) = syntax_of(path, version) else { return colours };
    let fresh = || (ParseState::new(syntax), ScopeStack::new());
    let (mut parser, mut next) = (fresh(), 0);
    for &index in wanted {
        if index > next + LONGEST_STRIDE {
            // A line at the margin is the least likely to lie within a comment or a string.
            let at_margin = |at: &usize| version.line(*at).starts_with(char::is_alphabetic);
            (parser, next) = (fresh(), (index - RUN_UP..=index).find(at_margin).unwrap_or(index));
        }
        while next <= index {
            let runs = parse(version.line(next), &mut parser);
            colours.extend(runs.filter(|_| next == index).map(|runs| (index, runs)));
            next += 1;
        }
    }
    colours
}

fn syntax_of(path: &RepoPath, version: &Version) -> Option<&'static SyntaxReference> {
    let name = path.name();
    let ending = match name.rsplit('.').next()? {
        "jsx" => "tsx",
        "mjs" | "cjs" => "js",
        other => other,
    };
    let first_line = version.text().lines().next().filter(|line| line.len() <= LONGEST_LINE);
    (SYNTAXES.find_syntax_by_extension(&name))
        .or_else(|| SYNTAXES.find_syntax_by_extension(ending))
        .or_else(|| SYNTAXES.find_syntax_by_first_line(first_line?))
}

fn parse(line: &str, (state, stack): &mut (ParseState, ScopeStack)) -> Option<Runs> {
    if line.len() > LONGEST_LINE {
        return None;
    }
    let steps = state.parse_line(line, &SYNTAXES).ok()?;
    let mut runs = Runs::new();
    for (bytes, step) in ScopeRangeIterator::new(&steps, line) {
        stack.apply(step).ok()?;
        if bytes.is_empty() {
            continue;
        }
        let class_of = |scope: &Scope| CLASSES.iter().find(|(known, _)| known.is_prefix_of(*scope));
        let class = stack.as_slice().iter().rev().find_map(class_of).map_or("", |(_, class)| class);
        match runs.last_mut() {
            Some(last) if last.1 == class => last.0 = bytes.end,
            _ => runs.push((bytes.end, class)),
        }
    }
    Some(runs)
}
