//! A page of text for a terminal or a prompt.
//!
//! Everything that is put on it is escaped, and only our own headings start at the margin. So what a
//! user wrote can neither drive the terminal nor pass for a section, a finding or a fence.

use std::fmt::{Display, Write};

use anstyle::{AnsiColor, Style};

use crate::support::next::Next;
use crate::support::text::escaped;

const WIDTH: usize = 100;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
const COMMAND: Style = AnsiColor::Cyan.on_default();

pub struct Page {
    text: String,
    colour: bool,
}

/// Breaks only at spaces, so that a path or an id stays whole.
fn wrapped(text: &str, width: usize) -> Vec<String> {
    let options = textwrap::Options::new(width)
        .break_words(false)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(&escaped(&text.replace('\t', "    ")), options)
        .into_iter()
        .map(Into::into)
        .collect()
}

impl Page {
    pub fn new(colour: bool) -> Page {
        Page { text: String::new(), colour }
    }

    pub fn finish(self) -> String {
        self.text
    }

    fn put(&mut self, style: Style, text: &str) {
        let style = if self.colour && !text.is_empty() { style } else { PLAIN };
        let _ = write!(self.text, "{style}{}{style:#}", escaped(text));
    }

    /// One line that is never wrapped.
    pub fn row(&mut self, parts: &[(Style, &str)]) {
        parts.iter().for_each(|(style, text)| self.put(*style, text));
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
    }

    pub fn blank(&mut self) {
        self.row(&[]);
    }

    /// `label`, and `text` wrapped beside it.
    pub fn labelled(&mut self, style: Style, label: &str, text: impl Display) {
        self.hanging((style, label), PLAIN, text);
    }

    fn hanging(&mut self, label: (Style, &str), style: Style, text: impl Display) {
        let indent = (textwrap::core::display_width(label.1) + 1).min(WIDTH / 3);
        for (index, line) in wrapped(&text.to_string(), WIDTH - indent).iter().enumerate() {
            match index {
                0 => self.row(&[label, (PLAIN, " "), (style, line)]),
                _ => self.row(&[(PLAIN, &" ".repeat(indent.max(4))), (style, line)]),
            }
        }
    }

    pub fn heading(&mut self, title: &str, note: impl Display) {
        self.blank();
        match note.to_string() {
            note if note.is_empty() => self.row(&[(STRONG, title)]),
            note => self.hanging((STRONG, &format!("{title} —")), FAINT, note),
        }
    }

    /// A line of a section.
    pub fn line(&mut self, text: impl Display) {
        self.styled(PLAIN, text);
    }

    pub fn styled(&mut self, style: Style, text: impl Display) {
        for (index, line) in wrapped(&text.to_string(), WIDTH - 4).iter().enumerate() {
            self.row(&[(PLAIN, if index == 0 { "  " } else { "    " }), (style, line)]);
        }
    }

    /// A line under the line before it.
    pub fn detail(&mut self, text: impl Display) {
        self.hanging((PLAIN, "     "), FAINT, text);
    }

    /// Somebody's own words, behind a bar.
    pub fn quote(&mut self, text: &str) {
        for line in text.trim_end().lines().flat_map(|line| wrapped(line, WIDTH - 4)) {
            self.row(&[(FAINT, "  │"), (PLAIN, " "), (PLAIN, &line)]);
        }
    }

    pub fn patch(&mut self, patch: &str) {
        for line in patch.split_terminator('\n') {
            let style = match line.as_bytes() {
                _ if ["diff ", "+++ ", "--- "].iter().any(|start| line.starts_with(start)) => {
                    STRONG
                }
                [b'+', ..] => GOOD,
                [b'-', ..] => BAD,
                [b'@', ..] => COMMAND,
                _ => PLAIN,
            };
            // Spaces at a line's end are part of the patch, and so is the CR of a CRLF file.
            self.put(style, line.strip_suffix('\r').unwrap_or(line));
            self.text += if line.ends_with('\r') { "\r\n" } else { "\n" };
        }
    }

    pub fn command(&mut self, indent: &str, next: &Next) {
        self.row(&[(PLAIN, indent), (COMMAND, &next.command_line())]);
    }

    pub fn next(&mut self, next: &[Next]) {
        if !next.is_empty() {
            self.heading("Next", "");
        }
        for next in next {
            self.styled(FAINT, format_args!("# {}", next.why));
            self.command("  ", next);
        }
    }
}
