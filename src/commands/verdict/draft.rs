//! The file that a reviewer edits: a quoted brief, and what they typed between its lines.

use super::finding;
use super::places::{self, Place};
use crate::git::lines;
use crate::model::review::{Answer, ReviewFinding};
use crate::support::text;

/// A brief, as the lines that are quoted in a draft.
pub struct Quoted {
    lines: Vec<String>,
    places: Vec<Place>,
}

/// What the reviewer typed.
#[derive(Debug, Default, PartialEq)]
pub struct Draft {
    /// Above the first quoted line.
    pub top: String,
    /// Each with the index of the quoted line above it, in their order.
    notes: Vec<(usize, String)>,
    /// The numbers of the file's lines that open with `>` and are not ours. They are kept as typed.
    pub misquoted: Vec<usize>,
}

/// What a draft says.
#[derive(Default)]
pub struct Written {
    pub text: String,
    pub findings: Vec<ReviewFinding>,
    pub answers: Vec<Answer>,
}

/// A quoted line less its mark, and less the spaces at its end, which many editors strip.
fn unquoted(line: &str) -> Option<&str> {
    let rest = line.strip_prefix('>')?;
    Some(rest.strip_prefix(' ').unwrap_or(rest).trim_end())
}

impl Quoted {
    pub fn new(brief: &str) -> Quoted {
        let lines: Vec<String> = brief.lines().map(|line| line.trim_end().to_owned()).collect();
        Quoted { places: places::of(lines.iter().map(String::as_str)), lines }
    }

    /// The edits that make these lines of `others`.
    fn edits_from<'a>(&self, others: impl Iterator<Item = &'a str>) -> Vec<lines::Edit> {
        let others: String = others.flat_map(|line| [line, "\n"]).collect();
        lines::diff(others.as_bytes(), (self.lines.join("\n") + "\n").as_bytes())
    }
}

impl Draft {
    /// Reads `file`, from which the reviewer may have deleted any of the quoted lines.
    pub fn read(file: &str, quoted: &Quoted) -> Draft {
        let edits = quoted.edits_from(file.lines().filter_map(unquoted));
        let (mut draft, mut quotes) = (Draft::default(), 0..);
        for (line, number) in file.lines().zip(1..) {
            if line.starts_with('>') {
                match quotes.next().and_then(|index| lines::follow(&edits, index)) {
                    Some(index) => {
                        draft.notes.push((index, String::new()));
                        continue;
                    }
                    // An editor that continues a quote leaves a bare mark on an empty line.
                    None if unquoted(line) == Some("") => continue,
                    // Above the brief, a `>` is the reviewer's own quotation.
                    None if draft.notes.is_empty() => {}
                    None => draft.misquoted.push(number),
                }
            }
            let typed = draft.notes.last_mut().map_or(&mut draft.top, |(_, note)| note);
            typed.extend([line, "\n"]);
        }
        draft.notes.retain(|(_, note)| !note.trim().is_empty());
        for typed in draft.notes.iter_mut().map(|(_, note)| note).chain([&mut draft.top]) {
            *typed = typed.trim_start_matches('\n').trim_end().to_owned();
        }
        draft
    }

    pub fn is_empty(&self) -> bool {
        self.top.is_empty() && self.notes.is_empty()
    }

    pub fn file(&self, quoted: &Quoted) -> String {
        let mut file = format!("{}\n\n", self.top);
        let mut notes = self.notes.iter().peekable();
        for (index, line) in quoted.lines.iter().enumerate() {
            file.extend([if line.is_empty() { ">" } else { "> " }, line, "\n"]);
            while let Some((_, note)) = notes.next_if(|(under, _)| *under == index) {
                file.extend([note, "\n"]);
            }
        }
        file
    }

    /// The same notes under the same lines of another brief. One whose line is gone goes to the top.
    pub fn moved(self, from: &Quoted, to: &Quoted) -> Draft {
        let edits = to.edits_from(from.lines.iter().map(String::as_str));
        let mut moved = Draft { top: self.top, ..Draft::default() };
        for (index, note) in self.notes {
            let is_same = |new: &usize| match (&from.places[index], &to.places[*new]) {
                (Place::Code(then, _), Place::Code(now, _)) => then == now,
                (then, now) => then == now,
            };
            match lines::follow(&edits, index).filter(is_same) {
                Some(new) => moved.notes.push((new, note)),
                None => add_prose(&mut moved.top, &about(from, index), &note),
            }
        }
        moved
    }

    pub fn written(&self, quoted: &Quoted) -> Written {
        let mut written = Written { text: self.top.clone(), ..Written::default() };
        for (index, note) in &self.notes {
            let (place, mut parts) = (&quoted.places[*index], each_finding(note));
            let (file, line) = match place {
                Place::Code(path, line) => (Some(path), *line),
                _ => (None, None),
            };
            // Outside a patch, only what opens with a severity is a finding.
            let is_prose = file.is_none() && finding::split_severity(note).is_none();
            let prose = is_prose.then(|| parts.remove(0));
            written
                .findings
                .extend(parts.iter().map(|text| finding::at(file.cloned(), line, text)));
            let Some(note) = prose.as_deref().map(str::trim_end) else { continue };
            match place {
                Place::Finding(id) => {
                    let answer = answer(id, note);
                    if answer.status == "unresolved" || !answer.note.is_empty() {
                        add_prose(&mut written.text, id, note);
                    }
                    written.answers.push(answer);
                }
                // A verdict that was typed below our instructions still opens the text.
                _ if written.text.is_empty() => written.text = note.to_owned(),
                _ => add_prose(&mut written.text, &about(quoted, *index), note),
            }
        }
        written
    }
}

/// Names a quoted line, for a note that is read without it.
fn about(quoted: &Quoted, index: usize) -> String {
    match &quoted.places[index] {
        Place::Code(path, Some(line)) => format!("{path}:{line}"),
        Place::Code(path, None) => path.to_string(),
        Place::Finding(id) => id.clone(),
        Place::Other => {
            let line = quoted.lines[..=index].iter().rfind(|line| !line.is_empty());
            let words = line.map_or("", |line| line.trim_start_matches([' ', '│']));
            format!("`{}`", text::clipped(&words.replace('`', "'"), 80))
        }
    }
}

fn add_prose(text: &mut String, subject: &str, note: &str) {
    text.extend(["\n\nAbout ", subject, ":\n", note]);
}

/// A note is one finding, except that a line which opens with a severity starts another.
fn each_finding(note: &str) -> Vec<String> {
    let mut findings: Vec<String> = Vec::new();
    for line in note.lines() {
        match findings.last_mut().filter(|_| finding::split_severity(line).is_none()) {
            Some(text) => text.extend(["\n", line]),
            None => findings.push(line.to_owned()),
        }
    }
    findings
}

/// Only the bare word closes a finding, or the word and a colon: "resolved in part" does not.
fn answer(id: &str, note: &str) -> Answer {
    let (word, rest) = note.split_once([':', '\n']).unwrap_or((note, ""));
    let word = word.trim().trim_end_matches('.').to_lowercase();
    let (status, note) = match word.as_str() {
        "resolved" | "refuted" => (word, rest.trim()),
        _ => ("unresolved".to_owned(), note),
    };
    Answer { id: id.to_owned(), status, note: note.to_owned(), ..Answer::default() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn brief(lines: &[&str]) -> Quoted {
        let added: String = lines.iter().map(|line| format!("+{line}\n")).collect();
        let patch = format!("diff --git a/f b/f\n@@ -0,0 +1,{} @@\n{added}", lines.len());
        Quoted::new(&format!("Help\n\nEarlier rounds\n  f-1  NIT\n\nPatch\n{patch}"))
    }

    #[test]
    fn only_the_word_itself_closes_a_finding() {
        for (note, status) in [
            ("Resolved.", "resolved"),
            ("resolved\nthanks", "resolved"),
            ("refuted: it is never null", "refuted"),
            ("resolved in part: see below", "unresolved"),
            ("resolved?", "unresolved"),
        ] {
            assert_eq!(answer("f-1", note).status, status, "{note}");
        }
    }

    #[test]
    fn a_note_follows_its_line_or_goes_to_the_top() {
        let (then, now) = (brief(&["a", "b"]), brief(&["new", "a"]));
        let file = Draft::default().file(&then).replace("+a\n", "+a\nA\n") + "B";
        let written = Draft::read(&file, &then).moved(&then, &now).written(&now);
        assert_eq!(written.findings.iter().map(ReviewFinding::place).collect::<Vec<_>>(), ["f:2"]);
        assert_eq!(written.text.trim(), "About f:2:\nB");
    }

    #[test]
    fn a_note_among_repeated_lines_is_placed_exactly() {
        let mut random = fastrand::Rng::with_seed(13);
        for _ in 0..300 {
            let code: Vec<&str> =
                (0..30).map(|_| ["}", "", "> x ", "é"][random.usize(..4)]).collect();
            let (quoted, line) = (brief(&code), random.usize(1..=30));
            let note = (quoted.lines.len() - 31 + line, "one\n\n  two".to_owned());
            let draft = Draft { top: "top".to_owned(), notes: vec![note], misquoted: Vec::new() };
            assert_eq!(Draft::read(&draft.file(&quoted), &quoted), draft);
            assert_eq!(draft.written(&quoted).findings[0].place(), format!("f:{line}"));
        }
    }

    #[test]
    fn however_the_file_is_mangled_no_typed_word_is_lost() {
        let mut random = fastrand::Rng::with_seed(13);
        let (quoted, other) = (brief(&["a", "}", "b", "}"]), brief(&["}", "c"]));
        for _ in 0..2000 {
            let file = Draft::default().file(&quoted);
            let mut lines: Vec<String> = file.lines().map(str::to_owned).collect();
            lines.retain(|_| random.u8(..5) > 0);
            let words: Vec<String> = (0..3).map(|n| format!("word{n}")).collect();
            for word in &words {
                let opening = ["", "> ", "nit: ", "resolved: ", "\0 "][random.usize(..5)];
                let at = random.usize(..=lines.len());
                match lines.get_mut(at).filter(|_| random.bool()) {
                    Some(line) => *line += word,
                    None => lines.insert(at, format!("{opening}{word}")),
                }
            }
            let draft = Draft::read(&lines.join("\n"), &quoted);
            let Written { text, findings, .. } = draft.written(&quoted);
            let said = text + &findings.iter().map(ReviewFinding::text).collect::<String>();
            let kept = draft.moved(&quoted, &other).file(&other);
            assert!(
                words.iter().all(|word| said.contains(word) && kept.contains(word)),
                "{lines:?}"
            );
        }
    }
}
