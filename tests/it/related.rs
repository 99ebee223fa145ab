//! Related points to the unchanged files that a change bears on.
