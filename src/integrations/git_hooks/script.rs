//! Adding our section to a hook and taking it out again, as pure functions of the hook's bytes.
//!
//! It goes first in a shell script, since the script may end in `exec` or `exit`. Any other program
//! is set aside under another name, and called from a script of ours.

use std::ops::Range;

use bstr::ByteSlice;

use super::Hook;

const OPENS: &str = "# >>> git review-brief >>>\n";
const CLOSES: &str = "# <<< git review-brief <<<\n";

/// What the name of a hook that is set aside ends with.
pub const ASIDE: &str = ".before-review-brief";

/// A hook that `init` made, less our section.
pub const OWN: &str = "#!/bin/sh\n# Created by `git review-brief init`.\n";

/// Like [`OWN`], for when another hook has been set aside.
pub fn wrapper() -> String {
    format!("{OWN}if [ -x \"$0{ASIDE}\" ]; then \"$0{ASIDE}\" \"$@\" || exit $?; fi\n")
}

fn section_in(script: &[u8]) -> Option<Range<usize>> {
    let start = script.find(OPENS)?;
    Some(start..start + script[start..].find(CLOSES)? + CLOSES.len())
}

pub fn has_section(script: &[u8]) -> bool {
    section_in(script).is_some()
}

/// Whether our section is there, and no line before it ends the script.
pub fn reaches_section(script: &[u8]) -> bool {
    let ends = |line: &[u8]| {
        ["exit", "exec"].iter().any(|word| {
            line.fields().next() == Some(word.as_bytes())
                && line.starts_with_str(word)
                && !line.contains_str(">")
        })
    };
    section_in(script).is_some_and(|section| !script[..section.start].lines().any(ends))
}

/// Where the first line ends, if it names a shell that reads our section.
fn after_shell_line(script: &[u8]) -> Option<usize> {
    let end = script.find_byte(b'\n')?;
    let mut programs = script[..end]
        .strip_prefix(b"#!")?
        .split_str(" ")
        .filter_map(|word| word.rsplit_str("/").next());
    let program =
        programs.find(|name| !name.is_empty() && *name != b"env" && !name.starts_with(b"-"))?;
    ["sh", "bash", "dash", "ksh"].iter().any(|shell| program == shell.as_bytes()).then_some(end + 1)
}

/// `script` with the current section at its top; `None` if it is not a shell script.
pub fn with_section(script: &[u8], hook: Hook) -> Option<Vec<u8>> {
    let ours = hook.script().as_bytes();
    let rest = without_section(script);
    let at = after_shell_line(&rest)?;
    Some([&rest[..at], &ours[section_in(ours)?], &rest[at..]].concat())
}

pub fn without_section(script: &[u8]) -> Vec<u8> {
    section_in(script).map_or(script.to_vec(), |section| {
        [&script[..section.start], &script[section.end..]].concat()
    })
}
