//! Globs as JavaScript tools read them: with `{a,b}`, which git's globs do not have.

use crate::support::error::{Error, Result};

/// How many globs the braces of one pattern may stand for.
const MOST_GLOBS: usize = 256;
const LONGEST_PATTERN: usize = 4096;

/// `text` cut at each comma that is not within braces.
pub fn split_list(text: &str) -> Vec<&str> {
    let mut depth = 0_usize;
    let is_separator = |c: char| {
        match c {
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        c == ',' && depth == 0
    };
    text.split(is_separator).collect()
}

/// `src/*.{ts,tsx}` as `src/*.ts` and `src/*.tsx`.
pub fn expanded(pattern: &str) -> Result<Vec<String>> {
    let mut globs = Vec::new();
    let mut pending = vec![pattern.trim().trim_start_matches('/').to_owned()];
    while let Some(glob) = pending.pop() {
        if glob.len() > LONGEST_PATTERN || globs.len() + pending.len() >= MOST_GLOBS {
            return Err(Error::new(format!(
                "a glob is over the limit of {LONGEST_PATTERN} bytes or {MOST_GLOBS} alternatives; split it"
            )));
        }
        match first_braces(&glob) {
            Some((before, choices, after)) => pending
                .extend(split_list(choices).iter().map(|one| format!("{before}{one}{after}"))),
            None => globs.push(glob),
        }
    }
    Ok(globs)
}

/// What stands before, within and after the first outermost pair of braces.
fn first_braces(glob: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = glob.split_once('{')?;
    let mut depth = 0;
    for (index, c) in rest.char_indices() {
        match c {
            '{' => depth += 1,
            '}' if depth == 0 => return Some((before, &rest[..index], &rest[index + 1..])),
            '}' => depth -= 1,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn braces_nest_and_are_bounded() {
        assert_eq!(split_list("a/**,*.{b,c}"), ["a/**", "*.{b,c}"]);
        assert_eq!(
            expanded("{a,b{c,d}}.e").ok(),
            Some(["bd.e", "bc.e", "a.e"].map(Into::into).into())
        );
        assert_eq!(expanded("a{b").ok(), Some(vec!["a{b".to_owned()]));
        assert!(expanded(&"{a,b}".repeat(30)).is_err());
    }
}
