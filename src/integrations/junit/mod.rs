//! A JUnit XML report.

pub mod definitions;

use quick_xml::events::{BytesStart, Event};

use crate::support::decode;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TestOutcome {
    Passed,
    Failed,
    /// It could not be loaded or set up.
    Broken,
    Skipped,
}

pub struct TestCase {
    pub name: String,
    /// Its class, module or binary, and its file where the runner gives one.
    pub container: String,
    pub ending: TestOutcome,
}

fn attribute(element: &BytesStart, name: &str) -> String {
    let raw = element
        .try_get_attribute(name)
        .ok()
        .flatten()
        .map(|attribute| decode::lossy(attribute.value.as_ref().as_ref()));
    raw.map(|raw| quick_xml::escape::unescape(&raw).map_or(raw.clone(), |text| text.into_owned()))
        .unwrap_or_default()
}

/// `None` unless `xml` is a whole report: one that is cut short may lack the very test.
pub fn parse(xml: &str) -> Option<Vec<TestCase>> {
    let mut reader = quick_xml::Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let (mut cases, mut depth, mut open): (Vec<TestCase>, usize, Option<TestCase>) =
        (Vec::new(), 0, None);
    loop {
        match reader.read_event().ok()? {
            Event::Start(element) => {
                depth += 1;
                match (decode::lossy(element.name().as_ref().as_ref()).as_str(), &mut open) {
                    ("testcase", _) => {
                        let container = format!(
                            "{} {}",
                            attribute(&element, "classname"),
                            attribute(&element, "file")
                        );
                        open = Some(TestCase {
                            name: attribute(&element, "name"),
                            container,
                            ending: TestOutcome::Passed,
                        });
                    }
                    ("failure", Some(case)) => case.ending = TestOutcome::Failed,
                    ("error", Some(case)) if case.ending != TestOutcome::Failed => {
                        case.ending = TestOutcome::Broken
                    }
                    ("skipped", Some(case)) => case.ending = TestOutcome::Skipped,
                    _ => {}
                }
            }
            Event::End(element) => {
                depth = depth.checked_sub(1)?;
                cases.extend(
                    open.take_if(|_| decode::lossy(element.name().as_ref().as_ref()) == "testcase"),
                );
                if depth == 0 {
                    return Some(cases);
                }
            }
            Event::Eof => return None,
            _ => {}
        }
    }
}
