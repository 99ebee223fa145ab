//! The `@path` with which one file of rules includes another.

use crate::support::markdown;

/// The words that follow an `@`, outside code. Most of them name people and not files.
pub fn targets(text: &str) -> Vec<&str> {
    let mut found = Vec::new();
    for line in markdown::lines(text).iter().filter(|line| !line.fenced) {
        let outside_code = line.text.split('`').step_by(2);
        for word in outside_code.flat_map(str::split_whitespace) {
            let word = word.trim_start_matches(['(', '*', '_']);
            let target = word.strip_prefix('@').unwrap_or_default();
            let target = target.trim_end_matches(['.', ',', ';', ':', ')', '*', '_']);
            if !target.is_empty() {
                found.push(target);
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_and_addresses_include_nothing() {
        let text = "@a.md\nSee @docs/b.md, not `@c.md` or me@d.md (@e.md).\n```\n@f.md\n```\n";
        assert_eq!(targets(text), ["a.md", "docs/b.md", "e.md"]);
    }
}
