//! The specification: the scope map, the scope that an item declares, scenarios and work items.

mod beadloom;
mod map;
mod refs;
mod scenarios;
mod work_items;

pub use beadloom::Beadloom;
pub use map::ScopeMap;
pub use refs::Declaration;
pub use scenarios::{Scenario, Suite};
pub use work_items::{WorkItem, prompts_naming_documents};

pub const DEFAULT_SCENARIOS: &str = "tests/acceptance/features/**/*.feature";
pub const DEFAULT_WORK_ITEMS: &str = ".claude/development/docs/features/*";
pub const DEFAULT_PROMPTS: [&str; 5] = [
    ".beadloom/flow/**/*.md",
    ".claude/agents/*.md",
    ".claude/commands/*.md",
    "AGENTS.md",
    "CLAUDE.md",
];
