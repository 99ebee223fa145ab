//! The YAML that opens a file. Each key is read by itself, since the whole is not always valid YAML.

use std::ops::Range;

use serde_json::Value;

use crate::support::{text, yaml};

#[derive(Default)]
pub struct FrontMatter<'a> {
    pub fields: Vec<Field<'a>>,
    /// The lines from the opening `---` through the closing one.
    pub lines: Range<usize>,
}

pub struct Field<'a> {
    pub key: &'a str,
    pub lines: Range<usize>,
    text: String,
}

impl<'a> FrontMatter<'a> {
    pub fn parse(text: &'a str) -> Option<FrontMatter<'a>> {
        let mut lines = text.lines().enumerate().skip_while(|(_, line)| line.trim().is_empty());
        let (first, _) = lines.next().filter(|(_, line)| line.trim() == "---")?;
        let mut fields: Vec<Field> = Vec::new();
        for (number, line) in lines {
            if line.trim_end() == "---" {
                return Some(FrontMatter { fields, lines: first..number + 1 });
            }
            let key = line.split_once(':').map(|(key, _)| key);
            if let Some(key) = key.filter(|key| key.starts_with(char::is_alphabetic)) {
                fields.push(Field { key: key.trim(), lines: number..number, text: String::new() });
            }
            if let Some(field) = fields.last_mut() {
                field.lines.end = number + 1;
                field.text.extend([line, "\n"]);
            } else if !line.trim().is_empty() && !line.starts_with("# ") {
                // Prose between two horizontal rules.
                return None;
            }
        }
        None
    }

    pub fn field(&self, key: &str) -> Option<&Field<'a>> {
        self.fields.iter().find(|field| field.key == key)
    }

    /// A key's one value, or each of a list's.
    pub fn strings(&self, key: &str) -> Vec<String> {
        let values = match self.field(key).map(Field::value) {
            Some(Value::Array(values)) => values,
            value => Vec::from_iter(value),
        };
        let as_text = |value: Value| match value {
            Value::Null => None,
            Value::String(text) => Some(text::one_line(&text)),
            other => Some(other.to_string()),
        };
        values.into_iter().filter_map(as_text).filter(|text| !text.is_empty()).collect()
    }
}

impl Field<'_> {
    /// What is not YAML, such as `title: Fix: ties`, is taken as it is written.
    pub fn value(&self) -> Value {
        match yaml::parse::<Value>(&self.text, self.key) {
            Ok(Value::Object(mut parsed)) => parsed.remove(self.key).unwrap_or_default(),
            _ => self.text.split_once(':').map_or("", |(_, value)| value.trim()).into(),
        }
    }

    /// The entries of the list under one of its own keys. They are read by their indentation, since
    /// a slip in a neighbouring list must not drop them.
    pub fn list(&self, key: &str) -> Vec<String> {
        let indent = |line: &str| line.len() - line.trim_start().len();
        let opens = |line: &&str| {
            line.trim_start().strip_prefix(key).is_some_and(|rest| rest.starts_with(':'))
        };
        let mut lines = self.text.lines().skip_while(|line| !opens(line));
        let Some(opening) = lines.next() else { return Vec::new() };
        let is_inside = |line: &&str| {
            indent(line) > indent(opening) || matches!(line.trim().chars().next(), None | Some('-'))
        };
        let under: Vec<&str> = lines.take_while(is_inside).collect();
        let list = format!("{}\n{}", &opening.trim_start()[key.len() + 1..], under.join("\n"));
        if let Ok(entries) = yaml::parse::<Vec<String>>(&list, key) {
            return entries.iter().map(|entry| text::one_line(entry)).collect();
        }
        let entries = under.chunk_by(|_, next| !next.trim_start().starts_with("- "));
        let entry = |lines: &[&str]| {
            let line = text::one_line(&lines.join(" "));
            Some(line.strip_prefix("- ")?.trim_matches('"').to_owned())
        };
        entries.filter_map(entry).collect()
    }
}
