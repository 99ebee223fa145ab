//! Finding the unchanged files that a change bears on.

use super::subject::Subject;
use crate::change::Change;
use crate::model::related::Related;
use crate::support::error::Result;

pub fn find(_subject: &Subject, _change: &Change) -> Result<Related> {
    Ok(Related::default())
}
