//! The review rules that teams commit for people and agents.
