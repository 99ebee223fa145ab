//! The tests that a source file defines.

use std::ops::Range;

use super::layout::{after_annotations, end_of_body, first_attribute};
use super::titles::{self, Role, Title, split_word};

const DEFINERS: [&str; 7] = ["def", "fn", "func", "fun", "function", "void", "sub"];

/// What marks a function as a test, on its own line or in the attributes above it.
const TEST_MARKS: [&str; 9] = [
    "#[test]",
    "::test]",
    "::test(",
    "#[rstest",
    "def test",
    "func Test",
    "@Test",
    "@ParameterizedTest",
    "@RepeatedTest",
];

pub fn marks_a_test(line: &str) -> bool {
    TEST_MARKS.iter().any(|mark| line.contains(mark))
}

pub enum Name {
    /// A function, and the classes or modules around it.
    Function { name: String, within: Vec<String> },
    /// `whole` starts with the titles of the groups around it.
    Titled { own: Title, whole: Title },
}

pub struct Definition {
    pub name: Name,
    /// From 0.
    pub line: usize,
    /// With its attributes and its body.
    pub span: Range<usize>,
    /// False for a function that nothing marks as a test. A report may still name it as one.
    pub is_marked: bool,
}

impl std::fmt::Display for Definition {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.name {
            Name::Function { name, .. } => name.fmt(f),
            Name::Titled { whole, .. } => whole.fmt(f),
        }
    }
}

/// Something that the lines up to `end` lie in.
struct Scope {
    end: usize,
    class: Option<String>,
    title: Option<Title>,
    is_test: bool,
}

/// In the order of the file.
pub fn in_source(text: &str) -> Vec<Definition> {
    let lines: Vec<&str> = text.lines().collect();
    let (mut found, mut scopes): (Vec<Definition>, Vec<Scope>) = Default::default();
    for (index, line) in lines.iter().enumerate() {
        scopes.retain(|scope| index < scope.end);
        let is_in_a_test = scopes.iter().any(|scope| scope.is_test);
        let end = || end_of_body(&lines, index);

        if let Some((role, own)) = titled_at(&lines, index, is_in_a_test) {
            if role != Role::Group {
                let groups = scopes.iter().filter_map(|scope| scope.title.as_ref());
                let name =
                    Name::Titled { whole: Title::joined(groups.chain([&own])), own: own.clone() };
                found.push(Definition { name, line: index, span: index..end(), is_marked: true });
            }
            let is_test = role != Role::Group;
            scopes.push(Scope { end: end(), class: None, title: Some(own), is_test });
        } else if is_in_a_test {
            continue;
        } else if let Some(name) = function_in(line).or_else(|| marked_method_at(&lines, index)) {
            let span = first_attribute(&lines, index)..end();
            let is_marked = lines[span.start..=index].iter().any(|line| marks_a_test(line));
            if is_marked {
                let title = Some(Title::new(name));
                scopes.push(Scope { end: span.end, class: None, title, is_test: true });
            }
            let within = scopes.iter().filter_map(|scope| scope.class.clone()).collect();
            let name = Name::Function { name: name.to_owned(), within };
            found.push(Definition { name, line: index, span, is_marked });
        } else if let Some(rest) = after_keyword(line, &["class", "mod"]) {
            let class = Some(split_word(rest).0.to_owned());
            scopes.push(Scope { end: end(), class, title: None, is_test: false });
        }
    }
    found
}

fn titled_at(lines: &[&str], index: usize, is_in_a_test: bool) -> Option<(Role, Title)> {
    if let Some(name) = suite_method_in(lines[index]) {
        return Some((Role::Subtest, Title::new(name)));
    }
    let (role, _) = titles::opening(lines[index])?;
    if is_in_a_test && role != Role::Subtest {
        return None;
    }
    titles::read(&lines[index..end_of_body(lines, index)].join("\n"))
}

/// `TestAdds`, of Go's `func (s *Suite) TestAdds() {`. It runs as a subtest of that name.
fn suite_method_in(line: &str) -> Option<&str> {
    let (_, rest) = line.strip_prefix("func (")?.split_once(") ")?;
    Some(split_word(rest).0).filter(|name| name.starts_with("Test"))
}

/// `cases`, of `Stream<DynamicTest> cases() {` under `@TestFactory`. No keyword defines it.
fn marked_method_at<'a>(lines: &[&'a str], index: usize) -> Option<&'a str> {
    let (head, _) = after_annotations(lines[index]).split_once('(')?;
    let name = head.trim_end().rsplit_once(' ')?.1;
    let is_marked = || {
        lines[first_attribute(lines, index)..=index]
            .iter()
            .any(|line| line.trim_start().starts_with('@') && marks_a_test(line))
    };
    (!name.is_empty() && split_word(name).0 == name && is_marked()).then_some(name)
}

fn function_in(line: &str) -> Option<&str> {
    let rest = after_keyword(after_annotations(line), &DEFINERS)?;
    // Kotlin writes a name that has spaces between backticks.
    let (name, after) = match rest.strip_prefix('`') {
        Some(quoted) => quoted.split_once('`')?,
        None => split_word(rest),
    };
    let opens = after.trim().is_empty() || after.trim_start().starts_with(['(', '<', '{']);
    // Go's `TestMain` only starts the others.
    (opens && !name.is_empty() && name != "TestMain").then_some(name)
}

/// What follows the first of `keywords`, unless that stands in a comment, a string or an expression.
fn after_keyword<'a>(line: &'a str, keywords: &[&str]) -> Option<&'a str> {
    let mut rest = line.trim_start();
    loop {
        let (word, after) = rest.split_once(' ')?;
        if keywords.contains(&word) {
            return Some(after.trim_start());
        }
        if word == "#" || word.contains(['"', '\'', '/', '*', '=']) {
            return None;
        }
        rest = after;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(source: &str) -> Vec<(String, Range<usize>)> {
        let tests = in_source(source).into_iter().filter(|found| found.is_marked);
        tests.map(|found| (found.to_string(), found.span)).collect()
    }

    #[test]
    fn a_test_spans_its_decorators_and_text_at_the_margin() {
        let source = "@cases(\n    1,\n)\ndef test_a(n):\n    text = '''\ndef test_b():\n'''\n# off\n    assert text\n\n# def test_c():\nx = 1\n";
        assert_eq!(marked(source), [("test_a".to_owned(), 0..9)]);
    }

    #[test]
    fn annotations_may_share_a_line_with_their_method() {
        let source = "@Test void a() {}\n@Test(timeout = 5) @Tag(\"x y\") void b() {}\n@TestFactory\nList<Case> c() {}\n";
        let names = ["a", "b", "c"].map(str::to_owned);
        assert_eq!(marked(source), Vec::from_iter(names.into_iter().zip([0..1, 1..2, 2..4])));
    }

    #[test]
    fn a_test_whose_title_cannot_be_read_is_still_a_test() {
        for (source, name) in [
            ("it(TITLE, check)", "…"),
            ("it.each([/a(/])('matches %s', check)", "…"),
            ("it.each<[() => void]>([[f]])('calls %s', check)", "calls …"),
            ("dbTest('saves', ({ db }) => {})", "saves"),
            ("def testNever(self):", "testNever"),
        ] {
            assert_eq!(marked(source), [(name.to_owned(), 0..1)], "{source}");
        }
    }

    #[test]
    fn a_helper_called_test_is_no_test() {
        let source = "#[test]\nfn adds() {\n    test(\"1 + 1\");\n}\n";
        assert_eq!(marked(source), [("adds".to_owned(), 0..3)]);
    }

    #[test]
    fn a_subtest_has_the_names_around_it() {
        let source = "func (s *Suite) TestA() {\n\ts.Run(row.name, func() {\n\t\ts.Run(\"b\", func() {\n\t\t})\n\t})\n}\n";
        assert_eq!(marked(source), [("TestA".to_owned(), 0..5), ("TestA … b".to_owned(), 2..3)]);
    }
}
