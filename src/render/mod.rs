//! Text, JSON, Markdown and SARIF: renderings of values that are already decided.

mod brief;
mod log;
mod page;
pub mod report;
mod setup;
mod status;
mod verdict;

use schemars::JsonSchema;
use serde::Serialize;

pub use brief::{Diff, assignment};
pub use page::{PLAIN, Page, STRONG};
pub use status::gate;

use crate::support::error::Next;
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
        page.labelled(page::BAD, "error:", &self.error);
    }
}

pub fn json<T: View>(view: &T, exit_code: u8, warnings: Vec<String>, next: Vec<Next>) -> String {
    text::pretty_json(&Envelope {
        schema_version: 1,
        schema: format!("review-brief/{}", T::SCHEMA),
        body: view,
        exit_code,
        warnings,
        next,
    })
}

pub fn text(view: &impl View, next: &[Next], colour: bool) -> String {
    let mut page = Page::new(colour);
    view.write(&mut page);
    page.next(next);
    view.write_last(&mut page);
    page.finish()
}

pub fn plain(view: &impl View, next: &[Next]) -> String {
    text(view, next, false)
}
