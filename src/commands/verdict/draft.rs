//! The file that a reviewer edits: a quoted brief, and what they typed between its lines.
//!
//! A patch stands in it as it is, so that editors colour it, and the rest of the brief behind `#`.
//! What was typed has no mark: it is whatever the file has beyond the lines that we wrote.

use std::collections::HashSet;

use super::finding;
use super::places::{self, Place};
use crate::commands::show::view::{BAR, PATCH_SINCE_REVIEW};
use crate::git::lines;
use crate::model::raised::Severity;
use crate::model::review::{Answer, ReviewFinding};
use crate::model::verdict::Marker;
use crate::support::text;

/// A brief, as the lines that are quoted in a draft.
pub struct Quoted {
    /// As the brief has them.
    lines: Vec<String>,
    /// As the file has them. Neither has spaces at a line's end, which many editors strip.
    in_file: Vec<String>,
    places: Vec<Place>,
}

/// What the reviewer typed.
#[derive(Debug, Default, PartialEq)]
pub struct Draft {
    /// Above the first quoted line.
    pub top: String,
    /// Each with the index of the quoted line above it, in their order.
    notes: Vec<(usize, String)>,
    /// The numbers of the file's lines that are ours with something added. They are kept as typed.
    pub misquoted: Vec<usize>,
}

/// What a draft says.
#[derive(Default)]
pub struct Written {
    pub text: String,
    pub findings: Vec<ReviewFinding>,
    pub answers: Vec<Answer>,
}

fn edits<'a>(
    old: impl Iterator<Item = &'a str>,
    new: impl Iterator<Item = &'a str>,
) -> Vec<lines::Edit> {
    let old: String = old.flat_map(|line| [line, "\n"]).collect();
    let new: String = new.flat_map(|line| [line, "\n"]).collect();
    lines::diff(old.as_bytes(), new.as_bytes())
}

fn without_spaces(line: &str) -> String {
    line.split_whitespace().collect()
}

impl Quoted {
    pub fn new(brief: &str) -> Quoted {
        let mut heading = "";
        Quoted::marked(brief, |line, place| {
            if line.starts_with(|c: char| c != ' ') {
                heading = line;
            }
            match place {
                Place::Code(..) if heading == PATCH_SINCE_REVIEW => {
                    line.strip_prefix(BAR).unwrap_or_default().to_owned()
                }
                Place::Code(..) => line.to_owned(),
                _ => format!("# {line}"),
            }
        })
    }

    /// With `>` before every line.
    pub fn as_in_a_mail(brief: &str) -> Quoted {
        Quoted::marked(brief, |line, _| format!("> {line}"))
    }

    fn marked<'a>(brief: &'a str, mut mark: impl FnMut(&'a str, &Place) -> String) -> Quoted {
        let lines = || brief.lines().map(str::trim_end);
        let places = places::of(lines());
        let in_file = lines().zip(&places).map(|(line, it)| mark(line, it).trim_end().to_owned());
        Quoted { lines: lines().map(str::to_owned).collect(), in_file: in_file.collect(), places }
    }

    /// For each line of `file`, which of ours it is, if any. A blank line is never taken for one.
    fn recognize(&self, file: &[&str]) -> Vec<Option<usize>> {
        let ours: Vec<(usize, &str)> = (self.in_file.iter().map(String::as_str).enumerate())
            .filter(|(_, line)| !line.is_empty())
            .collect();
        let known: HashSet<&str> = ours.iter().map(|(_, line)| *line).collect();
        let candidates = file.iter().copied().filter(|line| known.contains(line));
        let edits = edits(candidates, ours.iter().map(|(_, line)| *line));
        let mut counted = 0..;
        let follow = |line: &&str| match known.contains(line) {
            true => Some(ours[lines::follow(&edits, counted.next()?)?].0),
            false => None,
        };
        file.iter().map(follow).collect()
    }

    /// The numbers of the lines of `file` that stand where one of ours is missing, and open as it did.
    fn misquoted(&self, file: &[&str], found: &[Option<usize>]) -> Vec<usize> {
        let (mut numbers, mut typed, mut next_of_ours) = (Vec::new(), Vec::new(), 0);
        for (at, index) in found.iter().chain([&Some(self.in_file.len())]).enumerate() {
            let Some(index) = *index else {
                typed.push((at + 1, without_spaces(file[at])));
                continue;
            };
            // A mark alone, such as `#` or `-`, may open the reviewer's own Markdown.
            let missing = self.in_file[next_of_ours..index].iter().map(|it| without_spaces(it));
            let missing: Vec<String> = missing.filter(|line| line.len() > 1).collect();
            typed.retain(|(_, line)| missing.iter().any(|ours| line.starts_with(ours)));
            numbers.extend(typed.drain(..).map(|(number, _)| number));
            next_of_ours = index + 1;
        }
        numbers
    }
}

impl Draft {
    /// Reads `file`, from which the reviewer may have deleted any of the quoted lines.
    pub fn read(file: &str, quoted: &Quoted) -> Draft {
        let file: Vec<&str> = file.lines().map(str::trim_end).collect();
        let found = quoted.recognize(&file);
        let mut draft = Draft { misquoted: quoted.misquoted(&file, &found), ..Draft::default() };
        let is_blank = |index: usize| quoted.in_file.get(index).is_some_and(String::is_empty);
        for (line, found) in file.into_iter().zip(found) {
            match (found, draft.notes.last_mut()) {
                (Some(index), _) => draft.notes.push((index, String::new())),
                (None, None) => draft.top.extend([line, "\n"]),
                (None, Some((index, note))) if note.is_empty() && line.is_empty() => {
                    *index += usize::from(is_blank(*index + 1));
                }
                (None, Some((_, note))) => note.extend([line, "\n"]),
            }
        }
        draft.notes.retain(|(_, note)| !note.is_empty());
        for typed in draft.notes.iter_mut().map(|(_, note)| note).chain([&mut draft.top]) {
            *typed = typed.trim_matches('\n').to_owned();
        }
        draft
    }

    pub fn is_empty(&self) -> bool {
        self.top.is_empty() && self.notes.is_empty()
    }

    pub fn file(&self, quoted: &Quoted) -> String {
        let mut file = format!("{}\n\n", self.top);
        let mut notes = self.notes.iter().peekable();
        for (index, line) in quoted.in_file.iter().enumerate() {
            file.extend([line, "\n"]);
            while let Some((_, note)) = notes.next_if(|(under, _)| *under == index) {
                file.extend([note, "\n"]);
            }
        }
        file
    }

    /// The same notes under the same lines of another brief. One whose line is gone goes to the top.
    pub fn moved(self, from: &Quoted, to: &Quoted) -> Draft {
        let edits =
            edits(from.lines.iter().map(String::as_str), to.lines.iter().map(String::as_str));
        let mut moved = Draft { top: self.top, ..Draft::default() };
        for (index, note) in self.notes {
            let (line, place) = (&from.lines[index], &from.places[index]);
            let is_same = |new: &usize| match (place, &to.places[*new]) {
                (Place::Code(then, _), Place::Code(now, _)) => then == now,
                (then, now) => then == now,
            };
            // A diff loses the lines of a section that has changed places with another.
            let elsewhere = || {
                (0..to.lines.len()).find(|new| to.lines[*new] == *line && to.places[*new] == *place)
            };
            match lines::follow(&edits, index).filter(is_same).or_else(elsewhere) {
                Some(new) => moved.notes.push((new, note)),
                None => add_prose(&mut moved.top, &about(from, index), &note),
            }
        }
        moved.notes.sort_by_key(|(index, _)| *index);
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
            let is_pass = Marker::opening(&written.text) == Some(Marker::Passed);
            let unlabelled = if is_pass { Severity::Note } else { Severity::Important };
            for text in &parts {
                let (severity, text) = finding::split_severity(text).unwrap_or((unlabelled, text));
                written.findings.push(finding::at(file.cloned(), line, severity, text));
            }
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
    fn a_note_may_look_like_a_patch_or_lie_under_a_blank_line() {
        let quoted = Quoted::new("Help\ndiff --git a/f b/f\n@@ -1,3 +1,4 @@\n+a\n \n b\n c\n");
        let typed = "- one\n\n+a\n# two";
        let file = Draft::default().file(&quoted).replace("+a\n\n", &format!("+a\n{typed}\n\nB\n"));
        let said = |file: &str| {
            let findings = Draft::read(file, &quoted).written(&quoted).findings;
            Vec::from_iter(findings.iter().map(|it| format!("{} {}", it.place(), it.action)))
        };
        assert_eq!(said(&file), [format!("f:1 {typed}\n\nB")]);
        assert_eq!(said(&file.replace(&format!("{typed}\n"), "")), ["f:2 B"]);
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
