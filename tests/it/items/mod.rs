//! The file-based work-item formats, criteria, and the item command.
