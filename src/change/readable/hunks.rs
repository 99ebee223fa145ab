//! One file's patch, as its header and its hunks.

use crate::git::RepoPath;
use crate::git::patch::PatchLine;

pub struct FileText {
    pub path: RepoPath,
    pub header: String,
    pub hunks: Vec<Hunk>,
}

pub struct Hunk {
    /// `@@ -8,6 +9,7 @@`, with its line end.
    pub opening: String,
    /// Each with its sign and its line end.
    pub lines: Vec<String>,
    /// The number of the first line that it adds or removes.
    pub edited_line: Option<usize>,
}

impl FileText {
    pub fn new(path: RepoPath) -> FileText {
        FileText { path, header: String::new(), hunks: Vec::new() }
    }

    pub fn push(&mut self, line: &str, place: &PatchLine) {
        match (place, self.hunks.last_mut()) {
            (PatchLine::Hunk(_), _) => self.hunks.push(Hunk {
                opening: line.to_owned(),
                lines: Vec::new(),
                edited_line: None,
            }),
            (_, None) => self.header += line,
            (_, Some(hunk)) => {
                if !line.starts_with(' ') {
                    hunk.edited_line = hunk.edited_line.or(place.number());
                }
                hunk.lines.push(line.to_owned());
            }
        }
    }

    pub fn text(&self) -> String {
        let hunks =
            self.hunks.iter().flat_map(|hunk| [&hunk.opening].into_iter().chain(&hunk.lines));
        hunks.fold(self.header.clone(), |text, line| text + line)
    }
}
