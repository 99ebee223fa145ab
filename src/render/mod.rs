//! How any output is shown: the page, its colours, and the JSON envelope.

mod page;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::Serialize;

pub use page::{BAD, FAINT, GOOD, PLAIN, Page, STRONG, WARN};

use crate::support::error::Exit;
use crate::support::next::Next;
use crate::support::text;

/// What a command has to say. Its text and its JSON are two renderings of this one value.
pub trait View: Serialize + JsonSchema {
    /// Its name under `generate schema`.
    const SCHEMA: &'static str;

    fn write(&self, page: &mut Page);

    /// What comes after the next commands, because it is long.
    fn write_last(&self, _page: &mut Page) {}
}

/// The keys that every JSON output has.
#[derive(Serialize, JsonSchema)]
pub struct Envelope<T> {
    /// 1. Keys may be added without raising it.
    schema_version: u32,
    /// `review-brief/` and the name of the schema that describes this output.
    schema: String,
    #[serde(flatten)]
    body: T,
    exit_code: u8,
    warnings: Vec<String>,
    next: Vec<Next>,
}

/// The output of a command that could not be done.
#[derive(Serialize, JsonSchema)]
pub struct Failure {
    pub error: String,
}

impl View for Failure {
    const SCHEMA: &'static str = "error";

    fn write(&self, page: &mut Page) {
        page.labelled(BAD, "error:", &self.error);
    }
}

/// A [`View`] of any type.
pub trait AnyView {
    fn json(&self, exit: Exit, warnings: Vec<String>, next: Vec<Next>) -> String;

    fn text(&self, next: &[Next], colour: bool) -> String;
}

impl<T: View> AnyView for T {
    fn json(&self, exit: Exit, warnings: Vec<String>, next: Vec<Next>) -> String {
        let schema = format!("review-brief/{}", T::SCHEMA);
        text::pretty_json(&Envelope {
            schema_version: 1,
            schema,
            body: self,
            exit_code: exit.code(),
            warnings,
            next,
        })
    }

    fn text(&self, next: &[Next], colour: bool) -> String {
        let mut page = Page::new(colour);
        self.write(&mut page);
        page.next(next);
        self.write_last(&mut page);
        page.finish()
    }
}

/// A view as text without colour, for a file or a prompt.
pub fn plain(view: &impl View, next: &[Next]) -> String {
    view.text(next, false)
}

/// A JSON Schema, under its name for `generate schema`.
#[derive(Clone, Copy)]
pub struct NamedSchema {
    pub name: &'static str,
    pub generate: fn() -> Schema,
}

impl NamedSchema {
    /// Of a view in its envelope.
    pub const fn of<T: View>() -> NamedSchema {
        let generate = || {
            let generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
            let mut schema = generator.into_root_schema_for::<Envelope<T>>();
            schema.insert("title".to_owned(), format!("review-brief/{}", T::SCHEMA).into());
            schema.remove("description");
            schema
        };
        NamedSchema { name: T::SCHEMA, generate }
    }

    /// Of something that we read.
    pub const fn of_input<T: JsonSchema>(name: &'static str) -> NamedSchema {
        let generate =
            || SchemaSettings::draft2020_12().into_generator().into_root_schema_for::<T>();
        NamedSchema { name, generate }
    }
}
