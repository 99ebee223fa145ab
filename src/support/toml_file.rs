//! TOML, read so that an error names its line and the nearest known key, and so that the readable
//! part of a damaged file can still be had.
//!
//! The `toml` crate has its own deserializer, but that gives an unknown key only as a sentence.

use std::fmt::Display;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, IntoDeserializer, Visitor};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::error::{Error, Result};
use super::text;

/// Reads the file called `name`.
pub fn parse<T: DeserializeOwned>(text: &str, name: &str) -> Result<T> {
    let read = DeTable::parse(text)
        .map_err(|error| Fault {
            message: text::one_line(error.message()),
            at: error.span().map(|span| span.start),
        })
        .and_then(|table| from_table(table.into_inner()));
    read.map_err(|fault| {
        let line = line_at(text, fault.at.unwrap_or(0));
        let has_no_break_space = text.lines().nth(line).is_some_and(|line| line.contains('\u{a0}'));
        let hint = if has_no_break_space { " (the line has a no-break space)" } else { "" };
        Error::new(format!("{name}, line {}: {fault}{hint}", line + 1))
    })
}

/// The top-level keys that can be read, from each text in turn, so that a later text overrides an
/// earlier one. The list names the keys that could not be read.
pub fn salvage<T: DeserializeOwned + Default>(texts: &[&str]) -> (T, Vec<String>) {
    let mut unreadable = Vec::new();
    let texts: Vec<String> =
        texts.iter().map(|text| without_bad_lines(text, &mut unreadable)).collect();
    let mut readable = DeTable::new();
    for (key, value) in
        texts.iter().flat_map(|text| DeTable::parse_recoverable(text).0.into_inner())
    {
        match from_table::<T>(DeTable::from_iter([(key.clone(), value.clone())])) {
            Ok(_) => drop(readable.insert(key, value)),
            Err(_) => unreadable.push(key.into_inner().into_owned()),
        }
    }
    // Each key has been read by itself, so they can be read together.
    (from_table(readable).unwrap_or_default(), unreadable)
}

/// `text` less the lines that are not TOML, since the parser's own recovery can lose the next line
/// too. The key that each such line opens with is added to `keys`.
fn without_bad_lines(text: &str, keys: &mut Vec<String>) -> String {
    const MOST_BAD_LINES: usize = 20;
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    for _ in 0..MOST_BAD_LINES {
        let text = lines.concat();
        let Some(at) = DeTable::parse(&text).err().and_then(|error| error.span()) else { break };
        let bad = lines.remove(line_at(&text, at.start).min(lines.len() - 1));
        keys.extend(
            bad.split('=').next().map(|key| key.trim().trim_matches(['"', '\'']).to_owned()),
        );
    }
    lines.concat()
}

/// The line, from 0, that an offset lies on.
fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count()
}

fn from_table<T: DeserializeOwned>(table: DeTable) -> Result<T, Fault> {
    T::deserialize(Located(Spanned::new(0..0, DeValue::Table(table))))
}

#[derive(Debug)]
struct Fault {
    message: String,
    /// The offset of the innermost key or value that it is about.
    at: Option<usize>,
}

impl Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Fault {}

impl de::Error for Fault {
    fn custom<T: Display>(message: T) -> Fault {
        Fault { message: text::one_line(&message.to_string()), at: None }
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Fault {
        Fault::custom(text::unknown("key", key, known.iter().copied()))
    }

    fn unknown_variant(value: &str, known: &'static [&'static str]) -> Fault {
        Fault::custom(text::unknown("value", value, known.iter().copied()))
    }
}

/// A key or a value, with its place in the text.
struct Located<'a>(Spanned<DeValue<'a>>);

impl<'de> IntoDeserializer<'de, Fault> for Located<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> de::Deserializer<'de> for Located<'_> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let start = self.0.span().start;
        let visited = match self.0.into_inner() {
            DeValue::String(text) => visitor.visit_str(&text),
            DeValue::Boolean(value) => visitor.visit_bool(value),
            DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix())
                .map_err(de::Error::custom)
                .and_then(|number| visitor.visit_i64(number)),
            DeValue::Float(number) => number
                .as_str()
                .parse()
                .map_err(de::Error::custom)
                .and_then(|number| visitor.visit_f64(number)),
            DeValue::Datetime(_) => Err(de::Error::custom("a date is not expected here")),
            DeValue::Array(values) => {
                visitor.visit_seq(SeqDeserializer::new(values.into_iter().map(Located)))
            }
            DeValue::Table(table) => {
                visitor.visit_map(MapDeserializer::new(table.into_iter().map(|(key, value)| {
                    (
                        Located(Spanned::new(key.span(), DeValue::String(key.into_inner()))),
                        Located(value),
                    )
                })))
            }
        };
        visited.map_err(|fault| Fault { at: fault.at.or(Some(start)), ..fault })
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_some(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let Some(word) = self.0.get_ref().as_str() else { return self.deserialize_any(visitor) };
        let visited = visitor.visit_enum(IntoDeserializer::<Fault>::into_deserializer(word));
        visited.map_err(|fault| Fault { at: Some(self.0.span().start), ..fault })
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}
