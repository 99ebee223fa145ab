//! The two hooks: what they say, how they are installed, and whether they would run.

mod doctor;
mod install;
mod post_commit;
mod pre_push;
mod script;
mod starter;

pub use doctor::{Diagnosis, diagnose};
pub use install::{Installed, init, uninstall};
pub use post_commit::after_commit;
pub use pre_push::{Carried, MOST_IN_A_PUSH, PushReport, PushedBranch, Update};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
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
        [include_str!("../../hooks/pre-push"), include_str!("../../hooks/post-commit")]
            [self as usize]
    }
}
