//! The Related section of a brief.

use crate::model::related::Related;
use crate::render::Page;

pub fn write(_related: &Related, _page: &mut Page) {}
