//! Editing a story's front matter by splicing its text, so that no other byte moves.

use std::ops::Range;

use serde_json::{Map, Value};

use crate::support::error::{Error, Result};
use crate::support::{markdown, text, yaml};

/// An entry of the `deferred` list.
pub struct Deferred {
    pub summary: String,
    pub evidence: String,
    pub location: String,
    pub severity: String,
}

pub struct FrontMatter {
    pub text: String,
    line_end: &'static str,
    /// What the text has to parse to.
    expected: Map<String, Value>,
}

fn parse(text: &str) -> Result<Map<String, Value>> {
    yaml::parse(text, "its front matter")
}

impl FrontMatter {
    pub fn read(text: &str, line_end: &'static str) -> Result<FrontMatter> {
        Ok(FrontMatter { text: text.to_owned(), line_end, expected: parse(text)? })
    }

    /// The lines of a top-level key and its value, less the blank lines and comments after them.
    fn span_of(&self, key: &str) -> Option<Range<usize>> {
        let lines = markdown::lines(&self.text);
        let first = lines.iter().position(|line| {
            line.text.strip_prefix(key).is_some_and(|rest| rest.trim_start().starts_with(':'))
        })?;
        let value = lines[first + 1..]
            .iter()
            .take_while(|line| line.text.is_empty() || line.text.starts_with([' ', '-', ']', '#']));
        let last = value
            .filter(|line| !line.text.trim().is_empty() && !line.text.starts_with('#'))
            .last()
            .unwrap_or(&lines[first]);
        Some(lines[first].span.start..last.span.end)
    }

    pub fn set(&mut self, key: &str, value: Value) {
        if self.expected.get(key) == Some(&value) {
            return;
        }
        let span = self.span_of(key).unwrap_or(self.text.len()..self.text.len());
        let old = self.text[span.clone()].trim_end();
        let comment = old
            .find(" #")
            .filter(|_| !old.contains('\n'))
            .map_or("", |at| &old[old[..at].trim_end().len()..]);
        let quote = ["'", "\""]
            .into_iter()
            .find(|quote| old[..old.len() - comment.len()].ends_with(quote))
            .unwrap_or_default();
        let written = value
            .as_str()
            .map_or_else(|| value.to_string(), |word| format!("{quote}{word}{quote}"));
        let line = format!("{key}: {written}{comment}{}", self.line_end);
        self.text.replace_range(span, &line);
        self.expected.insert(key.to_owned(), value);
    }

    /// Appends to the one `deferred` list, at the indent that its items already have.
    pub fn defer(&mut self, item: &Deferred) -> Result<()> {
        let mut items = match self.expected.get("deferred") {
            Some(Value::Array(items)) => items.clone(),
            None | Some(Value::Null) => Vec::new(),
            Some(_) => return Err(Error::new("its `deferred` is not a list")),
        };
        let span = self.span_of("deferred").unwrap_or(self.text.len()..self.text.len());
        let old = &self.text[span.clone()];
        let block_indent = old.lines().skip(1).find_map(|line| {
            line.trim_start()
                .starts_with('-')
                .then(|| &line[..line.len() - line.trim_start().len()])
        });
        let indent = block_indent.filter(|_| !items.is_empty()).unwrap_or("  ");
        let mut list = match block_indent.filter(|_| !items.is_empty()) {
            Some(_) => old.to_owned(),
            // `[]`, or a list in brackets. JSON is YAML, so each of its items can go on a line.
            None => {
                let comment = old
                    .trim_end()
                    .find(" #")
                    .filter(|_| items.is_empty())
                    .map_or("", |at| &old.trim_end()[at..]);
                items.iter().fold(format!("deferred:{comment}{}", self.line_end), |list, item| {
                    format!("{list}  - {item}{}", self.line_end)
                })
            }
        };
        let evidence = text::escaped_lines(item.evidence.trim())
            .lines()
            .map(str::trim_end)
            .collect::<Vec<_>>()
            .join("\n");
        let folded = |text: &str| text::escaped(&text::one_line(text)).into_owned();
        let fields = [
            ("summary", ">-", folded(&item.summary)),
            ("evidence", "|-", evidence),
            ("location", ">-", folded(&item.location)),
            ("severity", "", item.severity.clone()),
        ];
        let mut value = Map::new();
        for (key, style, text) in fields.into_iter().filter(|(_, _, text)| !text.is_empty()) {
            list += &format!(
                "{indent}{} {key}: {}{}",
                if value.is_empty() { "-" } else { " " },
                if style.is_empty() { &text } else { style },
                self.line_end
            );
            for line in text.lines().filter(|_| !style.is_empty()) {
                list += &format!("{}{}", format!("{indent}    {line}").trim_end(), self.line_end);
            }
            value.insert(key.to_owned(), text.into());
        }
        self.text.replace_range(span, &list);
        items.push(value.into());
        self.expected.insert("deferred".to_owned(), items.into());
        Ok(())
    }

    /// The text, once it has been parsed again and found to say exactly what was meant.
    pub fn finish(self) -> Result<String> {
        match parse(&self.text).is_ok_and(|parsed| parsed == self.expected) {
            true => Ok(self.text),
            false => Err(Error::new("its front matter has a form that cannot be edited safely")),
        }
    }
}
