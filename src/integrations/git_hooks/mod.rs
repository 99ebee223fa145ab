//! git's two hooks that we use, and the managers that may own them.

pub mod managers;
pub mod script;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hook {
    PrePush,
    PostCommit,
}

impl Hook {
    pub const ALL: [Hook; 2] = [Hook::PrePush, Hook::PostCommit];

    pub fn name(self) -> &'static str {
        ["pre-push", "post-commit"][self as usize]
    }

    pub fn script(self) -> &'static str {
        [include_str!("../../../hooks/pre-push"), include_str!("../../../hooks/post-commit")]
            [self as usize]
    }
}
