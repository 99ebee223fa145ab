//! A JUnit XML report, and the tests in the source that its entries stand for.

pub mod definitions;
mod layout;
pub mod matching;
mod titles;

use quick_xml::events::{BytesStart, Event};

use crate::support::decode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestOutcome {
    Passed,
    Failed,
    /// It could not be loaded or set up. Surefire says the same of a test that throws.
    Broken,
    Skipped,
}

/// One entry of the report.
pub struct TestCase {
    pub name: String,
    /// Its class, module, package or binary. Empty where the runner only repeats the name there.
    class: String,
    /// Empty unless the runner gives it.
    file: String,
    /// The number of its `<testsuite>`.
    suite: usize,
    pub outcome: TestOutcome,
}

impl TestCase {
    fn new(element: &BytesStart, suite: usize) -> TestCase {
        let (name, class) = (attribute(element, "name"), attribute(element, "classname"));
        TestCase {
            class: if class == name { String::new() } else { class },
            name,
            file: attribute(element, "file"),
            suite,
            outcome: TestOutcome::Passed,
        }
    }
}

fn attribute(element: &BytesStart, name: &str) -> String {
    let Ok(Some(attribute)) = element.try_get_attribute(name) else { return String::new() };
    let raw = decode::lossy(attribute.value.as_ref().as_ref());
    quick_xml::escape::unescape(&raw).unwrap_or(raw.as_str().into()).trim().to_owned()
}

/// `None` unless `xml` is a whole report: one that is cut short may lack the very test.
/// Several reports may follow one another, since Surefire writes one for each class.
pub fn parse(xml: &str) -> Option<Vec<TestCase>> {
    let mut reader = quick_xml::Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let (mut cases, mut open): (Vec<TestCase>, Option<TestCase>) = (Vec::new(), None);
    let (mut depth, mut suite, mut is_whole) = (0_usize, 0, false);
    loop {
        match reader.read_event().ok()? {
            Event::Start(element) => {
                (depth, is_whole) = (depth + 1, false);
                match (decode::lossy(element.name().as_ref().as_ref()).as_str(), &mut open) {
                    ("testsuite", _) => suite += 1,
                    ("testcase", _) => open = Some(TestCase::new(&element, suite)),
                    ("failure", Some(case)) => case.outcome = TestOutcome::Failed,
                    ("error", Some(case)) if case.outcome != TestOutcome::Failed => {
                        case.outcome = TestOutcome::Broken
                    }
                    ("skipped", Some(case)) => case.outcome = TestOutcome::Skipped,
                    _ => {}
                }
            }
            Event::End(element) => {
                depth = depth.checked_sub(1)?;
                is_whole = depth == 0;
                cases.extend(
                    open.take_if(|_| decode::lossy(element.name().as_ref().as_ref()) == "testcase"),
                );
            }
            Event::Eof => return is_whole.then_some(cases),
            _ => {}
        }
    }
}
