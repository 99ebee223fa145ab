//! Tests that are named by a string, as in `it('adds', …)` and `t.Run("adds", …)`.

/// Stands for the part of a title that is known only when the tests run.
const UNKNOWN: char = '\0';

const TESTS: [&str; 6] = ["it", "test", "specify", "fit", "xit", "xtest"];
const GROUPS: [&str; 6] = ["describe", "context", "suite", "fdescribe", "xdescribe", "RSpec"];
/// As in `it.only(…)`. Any other word, as in `test.beforeEach(…)`, defines no test.
const MODIFIERS: [&str; 9] =
    ["only", "skip", "todo", "concurrent", "sequential", "serial", "parallel", "failing", "fails"];
/// These take arguments of their own, before the title.
const TABLES: [&str; 2] = ["each", "for"];
const CONDITIONS: [&str; 2] = ["skipIf", "runIf"];

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Test,
    Group,
    /// Go's `t.Run`, which lies inside another test.
    Subtest,
}

/// A title, or the titles of a test and its groups in a row.
#[derive(Clone)]
pub struct Title(String);

/// Runners join titles with a space, ` > ` or `/`, and Go writes a space as `_`.
pub fn evened(name: &str) -> String {
    let parts = name.split(|c: char| c.is_whitespace() || ">›/_".contains(c));
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
}

impl Title {
    pub fn new(text: &str) -> Title {
        Title(evened(text))
    }

    pub fn joined<'a>(titles: impl Iterator<Item = &'a Title>) -> Title {
        Title::new(&titles.map(|title| title.0.as_str()).collect::<Vec<_>>().join(" "))
    }

    pub fn has_parameters(&self) -> bool {
        self.0.contains(UNKNOWN)
    }

    /// How much of it is written out in the source.
    pub fn known_len(&self) -> usize {
        self.0.split(UNKNOWN).map(|piece| piece.trim().len()).sum()
    }

    /// `name` has been [`evened`].
    pub fn matches(&self, name: &str) -> bool {
        let mut pieces = self.0.split(UNKNOWN).map(str::trim);
        let Some(rest) = name.strip_prefix(pieces.next().unwrap_or_default()) else { return false };
        let Some(last) = pieces.next_back() else { return rest.is_empty() };
        let Some(middle) = rest.strip_suffix(last) else { return false };
        pieces.try_fold(middle, |rest, piece| Some(rest.split_once(piece)?.1)).is_some()
    }
}

impl std::fmt::Display for Title {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0.replace(UNKNOWN, "…"))
    }
}

pub fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()))
}

/// The role of the call that opens `line`, and what follows its first word.
pub fn opening(line: &str) -> Option<(Role, &str)> {
    let (word, rest) = split_word(line.trim_start().trim_start_matches("await "));
    match rest.strip_prefix(".Run") {
        Some(rest) if word == "t" || rest.contains(", func(") => Some((Role::Subtest, rest)),
        // What `test.extend` gives is usually named like `dbTest`.
        _ if word.ends_with("Test")
            && rest.strip_prefix('(').and_then(string).is_some()
            && rest.contains("=>") =>
        {
            Some((Role::Test, rest))
        }
        _ if TESTS.contains(&word) => Some((Role::Test, rest)),
        _ if GROUPS.contains(&word) => Some((Role::Group, rest)),
        _ => None,
    }
}

/// The test or group that `source` opens with.
pub fn read(source: &str) -> Option<(Role, Title)> {
    let (mut role, mut rest) = opening(source)?;
    let mut has_table = false;
    while let Some((word, after)) = rest.strip_prefix('.').map(split_word) {
        rest = after;
        if word == "describe" {
            role = Role::Group;
        } else if TABLES.contains(&word) || CONDITIONS.contains(&word) {
            has_table |= TABLES.contains(&word);
            let types_end = if rest.starts_with('<') { rest.find(">(").unwrap_or(0) } else { 0 };
            let arguments = &rest[types_end..];
            match after_arguments(&arguments[arguments.find(['(', '`'])?..]) {
                Some(after) if after.starts_with(['(', '.']) => rest = after,
                // A regular expression in the table may hide where it ends.
                _ => return Some((role, Title(UNKNOWN.to_string()))),
            }
        } else if !MODIFIERS.contains(&word) {
            return None;
        }
    }
    let arguments = after_comments(rest.strip_prefix(['(', ' '])?);
    let Some((mut title, after)) = string(arguments) else {
        // As in `it(name, () => …)`. A call with one argument is somebody's own helper.
        let takes_a_function = arguments.contains(',');
        let role = if role == Role::Subtest { Role::Group } else { role };
        return (rest.starts_with('(') && takes_a_function)
            .then(|| (role, Title(UNKNOWN.to_string())));
    };
    if has_table {
        title = without_placeholders(&title);
    }
    if after.trim_start().starts_with('+') {
        title.push(UNKNOWN);
    }
    Some((role, Title::new(&title)))
}

fn after_comments(mut text: &str) -> &str {
    while text.trim_start().starts_with("//") {
        text = text.trim_start().split_once('\n').map_or("", |(_, rest)| rest);
    }
    text.trim_start()
}

/// What follows the list in brackets, or the template string, that opens `text`.
pub fn after_arguments(mut text: &str) -> Option<&str> {
    let mut depth = 0;
    loop {
        text = after_comments(text);
        if let Some((_, rest)) = string(text) {
            text = rest;
        } else {
            let next = text.chars().next()?;
            depth += i32::from(next == '(') - i32::from(next == ')');
            text = &text[next.len_utf8()..];
        }
        if depth == 0 {
            return Some(text);
        }
    }
}

/// The value of the string that opens `text`, and what follows it.
fn string(text: &str) -> Option<(String, &str)> {
    let mut chars = text.chars();
    let quote = chars.next().filter(|c| ['"', '\'', '`'].contains(c))?;
    let mut value = String::new();
    loop {
        match chars.next()? {
            c if c == quote => return Some((value, chars.as_str())),
            '\n' if quote != '`' => return None,
            '\\' => match chars.next()? {
                'n' | 'r' | 't' => value.push(' '),
                'u' | 'x' => {
                    value.push(UNKNOWN);
                    let is_code = |c: char| c.is_ascii_hexdigit() || c == '{' || c == '}';
                    chars = chars.as_str().trim_start_matches(is_code).chars();
                }
                other => value.push(other),
            },
            // JavaScript's `${n}`, and Ruby's "#{n}".
            c if matches!((quote, c), ('`', '$') | ('"', '#'))
                && chars.as_str().starts_with('{') =>
            {
                value.push(UNKNOWN);
                chars = chars.as_str().split_once('}')?.1.chars();
            }
            other => value.push(other),
        }
    }
}

/// `title` less the `%i` and `$name.field` that each row of a table fills in.
fn without_placeholders(mut title: &str) -> String {
    let mut out = String::new();
    while let Some(at) = title.find(['%', '$']) {
        out += &title[..at];
        let (mark, rest) = title[at..].split_at(1);
        let after_placeholder = match mark {
            "%" => rest.strip_prefix(|c| "psdifjoOc#$%".contains(c)),
            _ => Some(rest.trim_start_matches(|c: char| c.is_alphanumeric() || "_.#".contains(c))),
        };
        out.push(if after_placeholder.is_some() { UNKNOWN } else { '%' });
        title = after_placeholder.unwrap_or(rest);
    }
    out + title
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_matches_the_names_that_runners_give_it() {
        let cases = [
            (r"it('isn\'t [odd]', f)", "isn't [odd]", "isn"),
            ("it.concurrent.each<[number]>([[1]])('%i%% of $a.b', f)", "5% of x", "5% to x"),
            ("test.each`\n a | b\n ${1} | ${2}\n`('$a and $b', f)", "1 and 2", "1 or 2"),
            ("it.skipIf(a(')'))('costs 5%s', f)", "costs 5%s", "costs 5x"),
            ("it('adds ' + n, f)", "adds 3", "never adds 3"),
            ("it \"adds #{n} up\" do", "adds 3 up", "adds 3"),
            ("t.Run(\"a b/c\", f)", "a_b/c", "a_b"),
        ];
        for (source, name, other) in cases {
            let Some((_, title)) = read(source) else { panic!("{source}") };
            assert!(title.matches(&evened(name)) && !title.matches(&evened(other)), "{source}");
        }
    }

    #[test]
    fn other_calls_define_no_test() {
        for source in [
            "test.beforeEach(() => {})",
            "test(value);",
            "it = 'a'",
            "cmd.Run()",
            "setupTest(app, () => {})",
        ] {
            assert!(read(source).is_none(), "{source}");
        }
    }
}
