//! A Jupyter notebook's patch: its cells as they were typed, and its pictures by name.
//!
//! One line stays one line, so that a finding can cite the file.

use super::hunks::Hunk;
use crate::git::RepoPath;
use crate::support::text;

/// A shorter value is no picture, or costs nothing to show.
const SMALLEST_PICTURE: usize = 200;

pub fn is_notebook(path: &RepoPath) -> bool {
    path.name().ends_with(".ipynb")
}

/// `content` is the version whose line numbers the hunks have.
pub fn show_cells(hunks: &mut [Hunk], content: &str) {
    let opens_cell = |line: &str| line.trim_start().starts_with("\"cell_type\":");
    let cells = content.lines().zip(1..).filter(|(line, _)| opens_cell(line));
    let cells: Vec<usize> = cells.map(|(_, number)| number).collect();
    for hunk in hunks {
        if let cell @ 1.. = cells.partition_point(|start| Some(*start) <= hunk.edited_line) {
            hunk.opening = format!("{} cell {cell}\n", hunk.opening.trim_end());
        }
        for line in &mut hunk.lines {
            *line = as_typed(line).unwrap_or_else(|| without_pictures(line));
        }
    }
}

/// A line of a cell or of its output is a JSON string by itself.
fn as_typed(line: &str) -> Option<String> {
    let (sign, json) = line.split_at_checked(1)?;
    let typed: String = serde_json::from_str(json.trim().trim_end_matches(',')).ok()?;
    let typed = typed.strip_suffix('\n').unwrap_or(&typed);
    (!typed.contains(['\n', '\r'])).then(|| format!("{sign}    {typed}\n"))
}

fn without_pictures(line: &str) -> String {
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || "+/=\\".contains(c);
    let mut pieces: Vec<String> = line.split('"').map(str::to_owned).collect();
    for at in 2..pieces.len() {
        let (key, colon, value) = (&pieces[at - 2], &pieces[at - 1], &pieces[at]);
        let is_picture = key.starts_with("image/") && colon.trim() == ":";
        if is_picture && value.len() >= SMALLEST_PICTURE && value.chars().all(is_base64) {
            let kib = (value.len() * 3 / 4).div_ceil(1024);
            pieces[at] = format!("[a picture of {kib} KiB, {}]", text::short_digest(value, 8));
        }
    }
    pieces.join("\"")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_string_cannot_forge_a_line_and_code_cannot_pass_for_a_picture() {
        assert_eq!(as_typed("+  \"say(\\\"a\\\")\\n\",\n").as_deref(), Some("+    say(\"a\")\n"));
        assert_eq!(as_typed("+  \"a\\ndiff --git a/x b/x\"\n"), None);
        let code = format!("+ \"image/png\": \"{}\"\n", "run(x);".repeat(50));
        assert_eq!(without_pictures(&code), code);
    }
}
