//! Coding-agent programs as reviewers.
