//! The answer to a search, where "there is none" must not be mistaken for "could not look".

use super::error::{Error, Result};

#[derive(Clone)]
pub enum Lookup<T> {
    Found(T),
    Absent,
    Unreadable(Error),
}

impl<T> Lookup<T> {
    /// For a caller that reports a failure elsewhere.
    pub fn found(&self) -> Option<&T> {
        match self {
            Lookup::Found(value) => Some(value),
            _ => None,
        }
    }

    /// For a caller that stops at a failure: `lookup.into_result()?`.
    pub fn into_result(self) -> Result<Option<T>> {
        match self {
            Lookup::Found(value) => Ok(Some(value)),
            Lookup::Absent => Ok(None),
            Lookup::Unreadable(error) => Err(error),
        }
    }
}

impl<T> From<Result<Option<T>>> for Lookup<T> {
    fn from(result: Result<Option<T>>) -> Lookup<T> {
        match result {
            Ok(Some(value)) => Lookup::Found(value),
            Ok(None) => Lookup::Absent,
            Err(error) => Lookup::Unreadable(error),
        }
    }
}
