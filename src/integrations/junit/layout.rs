//! Where a definition starts and ends, told by indentation alone, in any language.

use super::titles::after_arguments;

/// The marks around a string that may run over several lines.
const LONG_QUOTES: [&str; 3] = ["`", "\"\"\"", "'''"];

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// Not `@Test void adds() {}`, which is a definition of its own.
fn is_attribute(line: &str) -> bool {
    let is_alone = || is_empty_or_comment(after_annotations(line));
    line.trim_start().starts_with("#[") || (line.trim_start().starts_with('@') && is_alone())
}

/// `void adds() {`, of `@Test(timeout = 5) void adds() {`.
pub fn after_annotations(line: &str) -> &str {
    let mut rest = line.trim_start();
    while let Some(annotation) = rest.strip_prefix('@') {
        rest = annotation.trim_start_matches(|c: char| c.is_alphanumeric() || "_.:".contains(c));
        if rest.starts_with('(') {
            rest = after_arguments(rest).unwrap_or_default();
        }
        rest = rest.trim_start();
    }
    rest
}

fn is_empty_or_comment(line: &str) -> bool {
    let text = line.trim();
    text.is_empty() || text.starts_with("//") || (text.starts_with('#') && !text.starts_with("#["))
}

/// The first line of the attributes or decorators above the definition at `start`, or else `start`.
pub fn first_attribute(lines: &[&str], start: usize) -> usize {
    let margin = indent(lines[start]);
    let mut first = start;
    for (index, line) in lines[..start].iter().enumerate().rev() {
        let closes_arguments = [")", "]", "})"].iter().any(|end| line.trim().starts_with(end));
        if indent(line) == margin && is_attribute(line) {
            first = index;
        } else if line.trim().is_empty() || (indent(line) <= margin && !closes_arguments) {
            break;
        }
    }
    first
}

/// The line after the last one that is indented under the definition at `start`.
pub fn end_of_body(lines: &[&str], start: usize) -> usize {
    let margin = indent(lines[start]);
    let mut last = end_of_string(lines, start);
    let mut index = last + 1;
    while let Some(line) = lines.get(index) {
        if !is_empty_or_comment(line) {
            let continues =
                indent(line) == margin && line.trim_start().starts_with([')', ']', '{']);
            if indent(line) <= margin && !continues {
                break;
            }
            index = end_of_string(lines, index);
            last = index;
        }
        index += 1;
    }
    last + 1
}

/// The line that closes a string which the line at `index` leaves open, or else `index`.
/// The text of such a string may stand at the margin.
fn end_of_string(lines: &[&str], index: usize) -> usize {
    let toggles = |line: &str, quote: &str| {
        // In "a ` b" and in a comment, a backtick opens nothing.
        let Some((before, _)) = line.split_once(quote) else { return false };
        let is_code = !before.contains("//") && before.matches(['"', '\'']).count() % 2 == 0;
        is_code && line.matches(quote).count() % 2 == 1
    };
    let Some(quote) = LONG_QUOTES.into_iter().find(|quote| toggles(lines[index], quote)) else {
        return index;
    };
    (index + 1..lines.len()).find(|later| lines[*later].contains(quote)).unwrap_or(index)
}
