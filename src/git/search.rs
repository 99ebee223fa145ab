//! Searching a tree and its history.
