//! How often Related names a file that a real commit also had to edit.

fn main() {}
