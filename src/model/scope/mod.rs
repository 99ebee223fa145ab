//! The parts of a project, and the scope that an item declares among them.

mod declaration;
mod map;

pub use declaration::Declaration;
pub use map::{Node, ScopeMap};
