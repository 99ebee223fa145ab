//! A reply as a program prints it.

use super::Objections;
use crate::model::verdict::Marker;
use crate::support::error::Result;
use crate::support::markdown;

/// The reply itself. The error says why there is none.
pub fn reply_in(printed: &str) -> Result<String, String> {
    Ok(printed.to_owned())
}

/// An accept that also says otherwise somewhere is not one that we can be sure of.
pub fn check_accept_stands(text: &str, is_structured: bool, objections: &mut Objections) {
    let mut later_lines = markdown::lines(text)
        .into_iter()
        .filter(|line| !line.fenced && !line.text.trim().is_empty())
        .skip(usize::from(Marker::opening(text).is_some()));
    if is_structured && later_lines.any(|line| Marker::opening(line.text) == Some(Marker::Issues)) {
        objections.refuse(
            "marker",
            "the review accepts, and a later line opens with REVIEW ISSUES:; make the two agree",
        );
    }
}
